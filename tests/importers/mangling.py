"""Seeded damage to well-formed files."""

PIECES = [
    *"\"'`*_#:-|[](){}<>&!%@\\\t \n\r\0\x1b\x85\u2028\ufeff：；。«»—",
    "\n\n", "\n  ", "\n- ", "\n## ", "\n## C01: ", "\n---\n", "\n```\n", "<!--", "-->", "&#42;", "&#0;",
    "&#55296;", "**", "\\ud800", " &a ", " *a ", "<<: ", "? ", "!!binary ", "!%ff ", "9" * 40, "²", "٣",
    "2026-13-45", "C01–C05", "N01", "null", "id: ", "children:", "\n- **Status**: ", "\n| C77 | x |\n|-|-|\n",
    "- - ", ": |\n", "{a: [", "\n=======\n",
]  # fmt: skip


def mangled(chance, data, edits=4):
    for _ in range(chance.randint(1, edits)):
        at = chance.randrange(len(data) + 1)
        if chance.random() < 0.5:
            at = data.rfind(b"\n", 0, at) + 1
        match chance.randrange(6):
            case 0:
                data = data[:at] + data[at + chance.randint(1, 12) :]
            case 1:
                start = chance.randrange(len(data) + 1)
                data = data[:at] + data[start : start + 60] + data[at:]
            case _:
                data = data[:at] + chance.choice(PIECES).encode() + data[at:]
    return data
