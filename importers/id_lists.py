"""Reads lists of ids as people write them: `[C01], [C02]`, `C02 (same kettle)`, `none`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.model.ids import NAMED_ID, NUMBERED_ID

_LONGEST_RANGE = 200
# An id stands apart from other Latin text; Chinese runs straight into it.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9_])", r"(?![A-Za-z0-9_])"
_ID = rf"(?:{NUMBERED_ID}|{NAMED_ID}|\d{{4}}-\d\d-\d\d_\d+|[A-Za-z]{{1,3}}_[A-Za-z0-9_]+)"
_ID_IN_PROSE = re.compile(rf"{_BEFORE}{_ID}{_AFTER}")
_RANGE = re.compile(
    rf"{_BEFORE}([A-Z]+(?:-[A-Z]+)?)(\d{{1,9}})(?:[–-]|\s*(?:[–~]|\.\.\.?|to|through)\s*(?=\1))\1?(\d{{1,9}}){_AFTER}"
)
_LEADING_ID = re.compile(rf"(?:([\w./-]+)[:#])?({_ID}|[a-z]{{1,2}}\d+[a-z]?){_AFTER}[\s/+&]*")
_TOKEN = re.compile(r"[\w.#:/-]+")

_NOTHING = re.compile(
    r"(none|no|nil|null|n/?a|nothing|independent|standalone|tbd|nenhuma?|não)\b|[无無没]|[-—–∅]+\s*($|\()|$",
    re.I,
)
_INTRODUCTION = re.compile(
    r"((and|e|also|both|plus|claims?|heuristics?|nodes?|experiments?|directly|requires?|uses?|needs?|extends?"
    r"|assumes?|(depends?|builds?|relies|rests?|based)\s+(up)?on|follows\s+from)\b:?\s*)*",
    re.I,
)
_SEPARATOR = re.compile(r"[,，、]|\s(?:and|e)\s|[和与及]")
_REMARK = re.compile(r"\([^()]*\)|（[^（）]*）")
_ASIDE = re.compile(r"\s[—–-]+\s|—|[:：]\s|：|\.\s|。")


class IdList(NamedTuple):
    ids: list[str]
    exact: bool
    """The text holds nothing but the ids."""
    unclear: list[str]
    """Ids that stand in prose, where they may or may not be meant as members."""


def ids_in_prose(text: str) -> Iterator[tuple[str, int]]:
    """Each word that looks like an id, with its place. `H01–H04` stands for four."""
    for match in _ID_IN_PROSE.finditer(text):
        yield match[0], match.start()
    for match in _RANGE.finditer(text):
        yield from ((id, match.start()) for id in _members(match))


def looks_like_id(word: str) -> bool:
    return _LEADING_ID.fullmatch(word) is not None


def read_id_list(text: str) -> IdList:
    bare = re.sub(r"\[([^\[\]]*)\]\([^\s()]*[#./][^\s()]*\)", r"\1", text)
    bare = re.sub(r"""[\[\]*`"'【】]""", " ", bare).strip()
    if _REMARK.fullmatch(bare) and not _NOTHING.match(bare[1:]):
        bare = bare[1:-1]
    exact = True
    for _ in range(3):  # remarks within remarks
        bare, removed = _REMARK.subn(" ", bare)
        exact &= not removed
    bare = _RANGE.sub(lambda match: ", ".join(_members(match)) or match[0], bare).strip(" _.。")
    if nothing := _NOTHING.match(bare):
        return IdList([], exact and nothing.end() == len(bare), [])
    ids: list[str] = []
    unclear: list[str] = []
    for clause in re.split(r"[;；\n]", bare):
        listed, *asides = _ASIDE.split(re.sub(r"^\s*([-+•]|\d+\.)\s", "", clause), maxsplit=1)
        for aside in asides:
            exact = False
            unclear += re.findall(rf"(?:^(?=.*,)|[,.]\s+)({NUMBERED_ID})(?=\s*(?:[,:—–]|$))", aside)
        for item in _SEPARATOR.split(listed):
            found, rest = _leading_ids(item.strip(" .。"))
            ids += found
            exact &= not rest
            if not found:
                unclear += re.findall(rf"{_BEFORE}{NUMBERED_ID}{_AFTER}", rest)
    return IdList(list(dict.fromkeys(ids)), exact, [id for id in unclear if id not in ids])


def _leading_ids(item: str) -> tuple[list[str], str]:
    introduction = _INTRODUCTION.match(item)
    at = introduction.end() if introduction else 0
    found = []
    while match := _LEADING_ID.match(item, at):
        place, id = match.groups()
        if place and not re.search(r"[./]|^trace$", place):  # `resnet:C06` is in another ARA
            found.append(f"{place}:{id}")
        else:
            found.append(f"{place}#{id}" if place else id)
        at = match.end()
    if not found and _TOKEN.fullmatch(item) and not _NOTHING.fullmatch(item):
        return [item], ""
    return found, item[at:]


def _members(match: re.Match[str]) -> list[str]:
    prefix, low, high = match.groups()
    if not 0 < int(high) - int(low) <= _LONGEST_RANGE:
        return []
    return [f"{prefix}{number:0{len(low)}}" for number in range(int(low), int(high) + 1)]
