"""What expressions mean, whichever engine runs them.

Each case is an expression and its outcome: it holds (True), fails (False) or is undecided (None).
"""

CASES = [
    # Division is true division.
    ("7 / 2 = 3.5", True),
    ("7 / 2 = 3", False),
    ("-7 / 2 = -3.5", True),
    ("1 / 3 * 3 > 0.99", True),
    # What is not a number is never greater, less, equal or unequal.
    ("1 / 0 > 4", None),
    ("0 / 0 > 4", None),
    ("0 / 0 <= 4", None),
    ("0 / 0 = 0 / 0", None),
    ("0 / 0 != 1", None),
    ("sqrt(-1) > 4", None),
    ("log(0) < 0", None),
    ("log(-1) != 0", None),
    ("0 / 0 is missing", True),
    ("sqrt(-1) is not missing", False),
    ("0 is missing", False),
    # Functions.
    ("log(1) = 0", True),
    ("log(100) between 4.605 and 4.606", True),
    ("log(100) = 2", False),
    ("sqrt(2.25) = 1.5", True),
    ("abs(-2.5) = 2.5", True),
    # A half rounds away from zero.
    ("round(0.5) = 1", True),
    ("round(2.5) = 3", True),
    ("round(-2.5) = -3", True),
    ("round(2.4) = 2", True),
    ("round(0.125, 2) = 0.13", True),
    ("round(1250, -2) = 1300", True),
    # Arithmetic is in doubles, with the usual precedence.
    ("1 + 2 * 3 = 7", True),
    ("(1 + 2) * 3 = 9", True),
    ("8 - 2 - 1 = 5", True),
    ("8 / 2 / 2 = 2", True),
    ("- -2 = 2", True),
    ("1 = 1.0", True),
    ("1e3 == 1000", True),
    ("0.1 + 0.2 = 0.3", False),
    ("3000000000 * 4000000000 > 0", True),
    # Comparisons.
    ("1 < 2 < 3", True),
    ("3 > 2 > 2", False),
    ("2 between 2 and 2", True),
    ("2 not between 1 and 3", False),
    ("2 in (1, 2.0)", True),
    ("-1 not in (1, -1)", False),
    ("0 / 0 in (1, 2)", None),
    ("1 is not 2", True),
    # Text ignores letter case, in any script, and holds no wildcards.
    ('"Wall" = "wALL"', True),
    ('"Wall" != "wall"', False),
    ('"ÉCOLE" = "école"', True),
    ('"ШАГ" = "шаг"', True),
    ('"e" = "é"', False),
    ('"a" < "B"', True),
    ('"EMA" in ("base", "ema")', True),
    ('"Key-Box" contains "y-b"', True),
    ('"abc" contains "a%"', False),
    ('"abc" contains "a_c"', False),
    ("'it\\'s' = \"it's\"", True),
    # Three-valued logic.
    ("0 / 0 > 1 or true", True),
    ("0 / 0 > 1 or false", None),
    ("0 / 0 > 1 and false", False),
    ("0 / 0 > 1 and true", None),
    ("not 0 / 0 > 1", None),
    ("true or false and false", True),
    ("not false and false", False),
]

# One row of evidence, one situation of `hold when`, or the fields of one node.
ROW = {"one": "1", "zero": "0", "switch": "on", "off": "no", "ten": "10", "nine": "9.0", "arm": "EMA",
       "other": "ema", "day": "2026-03-09 14:00", "later": "2026-03-10", "gap": "NaN"}  # fmt: skip
COLUMN_CASES = [
    ("one = true", True),
    ("zero = false", True),
    ("one and switch", True),
    ("switch = true", True),
    ("off or zero", False),
    ("not off", True),
    ("[one] = 1.0", True),
    ("ten > 9.5", True),
    ("ten > [nine]", True),
    ("nine = 9", True),
    ("ten / nine > 1.1", True),
    ("ten / zero > 1", None),
    ("ten in (9, 10)", True),
    ("round(ten / nine, one) = 1.1", True),
    ("sqrt(nine) = 3", True),
    ('arm = "ema"', True),
    ("arm = [other]", True),
    ("arm in (base, ema)", True),
    ('arm contains "m"', True),
    ("ten contains 0", True),
    ("arm is missing", False),
    ("day = 2026-03-09", True),
    ("day > 2026-03-09", False),
    ("2026-03-09T15:00 > day", True),
    ("day < [later]", True),
    ("gap > 1", None),
    ("gap > 1 or one", True),
]

IDS_IN_ORDER = ["N1", "N02", "N07", "N07b", "N9", "N10", "N99", "N100", "RQ2", "RQ11"]
