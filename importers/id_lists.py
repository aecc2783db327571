"""Reads lists of ids as people write them: `[C01], [C02]`, `C02 (same kettle)`, `none`."""

import re
from typing import NamedTuple

from epistemic.model.ids import NAMED_ID, NUMBERED_ID, NUMBERED_SLUG, SLUG
from epistemic.model.upstream_names import LOCAL_PREFIX, PIN_NAME

RANGE_WORD = r"(?:[–~-]|\.\.\.?|to|through|至)"
_LONGEST_RANGE = 200
_HALF_WIDTH = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}

# An id stands apart from other Latin text; Chinese runs straight into it.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_])", r"(?![A-Za-z0-9_])"
_SESSION_ID, _WORDED_ID = r"\d{4}-\d\d-\d\d_\d+", r"[A-Za-z]{1,3}_[A-Za-z0-9_]+"
_ID = rf"(?:{NUMBERED_ID}|{NAMED_ID}|{_SESSION_ID}|{_WORDED_ID})"
_PART_OF_AN_ID = re.compile(r"[-_\d`\[](?<!-(?![A-Z]))")  # a quick look that most prose fails
_ID_IN_PROSE = re.compile(rf"{_BEFORE}{_ID}{_AFTER}")
_SLUG_IN_PROSE = re.compile(rf"(?<![A-Za-z0-9_.-]){SLUG}(?!\.\w)")
_NUMBERED_SLUG = re.compile(NUMBERED_SLUG)
_NUMBERED_IN_PROSE = re.compile(rf"{_BEFORE}{NUMBERED_ID}{_AFTER}")
_RANGE = re.compile(
    rf"""{_BEFORE} (?P<prefix>[A-Z]{{1,4}}(?:-[A-Z]{{1,4}})?) (?P<low>\d{{1,9}})
    (?: [–-] | \s?{RANGE_WORD}\s?(?=(?P=prefix)) )
    (?P=prefix)? (?P<high>\d{{1,9}}) {_AFTER} (?!-[a-z])""",
    re.VERBOSE,
)
_LEADING_ID = re.compile(
    rf"""(?:(?P<place>[\w./-]+)[:\#] | \#)?
    (?P<id>{_ID}(?:-v\d+)? | [a-z]{{1,2}}\d+(?:\.\d+)*[a-z]?) {_AFTER}
    (?:[\s/+&|·→]|->)*""",
    re.VERBOSE,
)
# In `C01-style reasoning` the id is C01. With no words after it, `N02-baseline` is one id.
_LEADING_SLUG = re.compile(
    rf"""(?:(?P<place>[\w./-]+)[:\#] | \#)? (?!{NUMBERED_ID}-(?:[a-z]+\s+[a-z]|{NUMBERED_ID}{_AFTER}))
    (?P<id>{NUMBERED_SLUG}(?:(?<=\d)\.\d[A-Za-z0-9_-]*+)*+ | {SLUG}(?=\s*$))
    (?!\.\w|/[a-z]+\b(?!-)) (?:[\s/+&|·→]|->)*""",
    re.VERBOSE,
)
_OFFICIAL_LIST = re.compile(r"\[(?:[A-Z]{1,4}[0-9]+(?:, |(?=\])))*\]")
_ARA_NAME_AT_END = re.compile(rf"(?<![\w./-])(?!{LOCAL_PREFIX}:){PIN_NAME}:\Z", re.IGNORECASE)
_LONGEST_ARA_NAME = 41  # with its colon
_TOKEN = re.compile(r"[\w.#:/-]+")

_LINK = re.compile(r"\[([^\[\]]*)\]\((?=[^\s()]*[#./])[^\s()]*\)")
_MARKUP = re.compile(r"""[\[\]{}*`"'【】]|(?<!\w)_|_(?!\w)""")
_REMARK = re.compile(r"\([^()]*\)|（[^（）]*）|~~[^~]*~~")
_UNCLOSED_REMARK = re.compile(r"[(（].*")
_NOTHING = re.compile(
    r"""(?:none|no|nil|null|n[/.]?a|nothing|independent|standalone|foundational|tbd|nenhuma?|não)\b(?![-_]\w|\d)
    | 暂?[无無没] | [-—–∅?]+\s*(?:$|\() | $""",
    re.IGNORECASE | re.VERBOSE,
)
_EXCEPTION = re.compile(r"\b(?:except|beyond|besides|other than|apart from|but(?= [A-Z])|uses|needs)\b")
_DENIAL = re.compile(r"\b(?:not|no|independent|unlike|cf|see|compare|contrast)\b", re.IGNORECASE)
_INTRODUCTION = re.compile(
    r"""(?: (?: and|e|also|both|plus|claims?|heuristics?|nodes?|experiments?|directly
              | requires?|uses?|needs?|extends?|assumes?|follows\ from
              | (?:depends?|builds?|relies|rests?|based)\ (?:up)?on | depende\ de )\b(?!-\w) :?\s*
          | (?:依赖于?|基于)\s* )*""",
    re.IGNORECASE | re.VERBOSE,
)
_CLAUSE_END = re.compile(rf"[;；\n]|<br ?/?>|\. (?={NUMBERED_ID}(?:[.,]|$))")
_BULLET = re.compile(r"^ ?(?:[-+•]|\d+\.) ", re.MULTILINE)
_ASIDE = re.compile(r"\s[—–-]+\s|—|[:：]\s|：|\.\s|。")
_ID_OF_ANY_ARA = rf"(?:[\w-]++:)?{NUMBERED_ID}"
_LISTED_IN_ASIDE = re.compile(rf"[,.]\s({_ID_OF_ANY_ARA})(?=\s?(?:[,:—–]|$))|^({_ID_OF_ANY_ARA})(?=,|$)")
_SEPARATOR = re.compile(r"[,，、]|\s(?:and|e)\s|[和与及]")


class IdList(NamedTuple):
    ids: list[str]
    exact: bool
    """The text holds nothing but the ids."""
    unclear: list[str]
    """Ids that stand in prose, where they may or may not be meant as members."""


def half_width(text: str) -> str:
    """A Chinese keyboard may give `Ｃ０１` for `C01`."""
    return text if text.isascii() else text.translate(_HALF_WIDTH)


def ids_in_prose(text: str) -> list[tuple[str, int]]:
    """Each word that looks like an id, with its place. `H01–H04` stands for four."""
    if not _PART_OF_AN_ID.search(text):
        return []
    named = [(match[0], match.start()) for match in _ID_IN_PROSE.finditer(text)]
    if "-" in text or "_" in text:
        slugs = filter(_may_be_id, _SLUG_IN_PROSE.finditer(text))
        named = list(dict.fromkeys(named + [(match[0], match.start()) for match in slugs]))
    for match in _RANGE.finditer(text):
        named += ((id, match.start()) for id in _members(match))
    return named


def _may_be_id(slug: re.Match[str]) -> bool:
    """Most hyphenated words are no ids. One with a number, or between backticks or brackets, may be."""
    around = slug.string[slug.start() - 1 : slug.start()] + slug.string[slug.end() : slug.end() + 1]
    return around in ("``", "[]") or _NUMBERED_SLUG.match(slug[0]) is not None


def looks_like_id(word: str) -> bool:
    """Whether a word is surely meant as an id, so that it is an error if no entry has it."""
    return _LEADING_ID.fullmatch(word) is not None


def is_slug(word: str) -> bool:
    return re.fullmatch(SLUG, word) is not None


def read_id_list(text: str) -> IdList:
    if _OFFICIAL_LIST.fullmatch(text):
        return IdList(list(dict.fromkeys(filter(None, text[1:-1].split(", ")))), True, [])
    bare, exact = _without_remarks(text)
    bare = _RANGE.sub(_range_as_list, bare).strip(" .。")
    if nothing := _NOTHING.match(bare):
        excepted = "".join(_EXCEPTION.split(bare, maxsplit=1)[1:])
        return IdList([], exact and nothing.end() == len(bare), _NUMBERED_IN_PROSE.findall(excepted))
    ids: dict[str, None] = {}
    unclear: list[str] = []
    for clause in _CLAUSE_END.split(_BULLET.sub("", bare)):
        listed, *asides = _ASIDE.split(clause, maxsplit=1)
        for aside in asides:
            exact = False
            unclear += map("".join, _LISTED_IN_ASIDE.findall(aside))
        for item in _SEPARATOR.split(listed):
            found, rest = _leading_ids(item.strip(" .。"))
            ids |= dict.fromkeys(found)
            exact &= not rest
            unclear += _NUMBERED_IN_PROSE.findall(_DENIAL.split(rest, maxsplit=1)[0])
    return IdList(list(ids), exact, [id for id in dict.fromkeys(unclear) if id not in ids])


def _range_as_list(match: re.Match[str]) -> str:
    """Every member of `lab:C01–C03` is an entry of `lab`."""
    ara = _ARA_NAME_AT_END.search(match.string, max(0, match.start() - _LONGEST_ARA_NAME), match.start())
    return f", {ara[0] if ara else ''}".join(_members(match)) or match[0]


def _without_remarks(text: str) -> tuple[str, bool]:
    """The text without its markup and what stands in round brackets, and whether nothing did."""
    whole = _MARKUP.sub(" ", _LINK.sub(r"\1", half_width(text)))
    whole = re.sub(r"[^\S\n]+", " ", whole).strip()
    if whole[:1] in "(（" and _REMARK.fullmatch(whole) and not _NOTHING.match(whole[1:]):
        whole = whole[1:-1]
    bare = whole
    for _ in range(3):  # remarks within remarks
        bare = _REMARK.sub(" ", bare)
    bare = _UNCLOSED_REMARK.sub(" ", bare)
    return bare, bare == whole


def _leading_ids(item: str) -> tuple[list[str], str]:
    introduction = _INTRODUCTION.match(item)
    at = introduction.end() if introduction else 0
    found, joined_place = [], None
    while match := _LEADING_SLUG.match(item, at) or _LEADING_ID.match(item, at):
        place, id = match["place"] or joined_place, match["id"]
        in_another_ara = place and not re.search(r"[./]|^trace$", place)  # `resnet:C06`
        found.append(f"{place}{':' if in_another_ara else '#'}{id}" if place else id)
        is_joined = item[match.end("id") : match.end()] in ("/", "+", "&")  # `resnet:C06/C07`
        at, joined_place = match.end(), place if in_another_ara and is_joined else None
    if not found and _TOKEN.fullmatch(item) and not _NOTHING.fullmatch(item):
        return [item], ""
    return found, item[at:]


def _members(match: re.Match[str]) -> list[str]:
    prefix, low, high = match.groups()
    if not 0 < int(high) - int(low) <= _LONGEST_RANGE:
        return []
    return [f"{prefix}{number:0{len(low)}}" for number in range(int(low), int(high) + 1)]
