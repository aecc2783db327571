"""Finds the ids that a text refers to, and the passages in which an id is only quoted."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from epistemic.model.ids import NUMBERED_ID
from epistemic.model.kinds import KINDS

Span: TypeAlias = tuple[int, int]

_BEFORE, _AFTER = r"(?:(?<![A-Za-z0-9_])|(?<=\\[nt]))", r"(?![A-Za-z0-9_])"
ID = re.compile(rf"(?=[A-Z]){_BEFORE}{NUMBERED_ID}{_AFTER}")  # the look-ahead only makes it faster
_OWN_PLACES = "|".join((*KINDS, "trace", "tree", "logic", "staging", "dead_end", "id", "see"))
_MENTION = re.compile(
    # A file's name stays, since the file keeps it; so does an id in another ARA, as in `resnet:C16`.
    r"(?P<file>(?<![\w./-])(?:[\w./-]*\w\.[a-z]\w{0,7}|(?:evidence|src)/[\w./-]+)(?![\w]))"
    rf"|(?P<folder>(?<![\w./-])(?:\.{{0,2}}/)?(?!(?:{_OWN_PLACES})s?/|[a-z]{{1,2}}\d+/)"
    r"(?:(?:run|result|output|log|checkpoint)s?/|data/|[a-z][a-z0-9_-]*/(?=[\w-]+/(?![A-Z]+\d)))[\w./-]+)"
    rf"|(?P<foreign>(?<![\w./-])(?!(?:{_OWN_PLACES})s?:)[a-z][\w-]*:{NUMBERED_ID}{_AFTER})"
    rf"|{_BEFORE}(?P<prefix>[A-Z]+)(?P<low>\d{{1,9}})(?P<dash>[–-]|\s*(?:[–~]|\.\.\.?)\s*(?=(?P=prefix)))"
    rf"(?P<again>(?P=prefix))?(?P<high>\d{{1,9}}){_AFTER}"
    rf"|{_BEFORE}(?P<id>{NUMBERED_ID}|[a-z]{{1,2}}\d+){_AFTER}"
)
_LONGEST_RANGE = 200
_LONGEST_PLACE = 300  # characters between a source's arrow and its quote

# A mark that is never closed must not hide the entries below it.
_SAME_ENTRY = rf"\n(?![ \t-]*\"?id\"?:|\#+[ ]+\W*{NUMBERED_ID})"
_SAME_PARAGRAPH = r"\n(?![ \t]*(?:\n|[-*+][ ]|\#|\||\*\*|\"?\w+\"?:(?:\s|$)))"
_OPEN, _CLOSE = r"(?:«|\\u00[aA][bB]|\\xAB)", r"(?:»|\\u00[bB]{2}|\\xBB)"
_QUOTED = rf"(?:(?!{_OPEN}|{_CLOSE}).|{_SAME_ENTRY})"
_VERBATIM = re.compile(
    rf"""(?<![`~])(?P<fence>(?P<marks>```++|~~~++)(?!markdown|md)[^`\n]*+
        (?:{_SAME_ENTRY}.*+)*?\n[ \t>]*+(?P=marks))
    | {_OPEN}(?P<quote>(?:{_QUOTED}|{_OPEN}{_QUOTED}*+{_CLOSE})*+){_CLOSE}
    | (?<!`)(?P<ticks>``?)(?!`)(?P<code>(?:.|{_SAME_PARAGRAPH}){{1,1000}}?)(?<!`)(?P=ticks)(?!`)
    | (?P<url>(?:://|(?<=www)\.|(?<=doi):)[^\s<>"'`«»)\]}}]+)
    | (?<=[^\s,:\[-][ ])["“](?P<plain_quote>[^"“”\n←]++)["”]""",
    re.VERBOSE,
)
_MAY_START_VERBATIM = re.compile(r'[`~«"“\\:.](?<![:.](?!\S))')  # much quicker to search for
# People set references in code type too: `C02`, `[C01, C02]`, `logic/claims.md#C02`, `N02.result`.
_ONLY_IDS = re.compile(
    rf"(?:[\w./-]+[:#] ?)?(?:[\s,;/\[\]–~.-]*+(?>{NUMBERED_ID}))+(?:\.[a-z_]+|[–-]\d+|\])?"
)


def verbatim_passages(text: str) -> Iterator[re.Match[str]]:
    """Quotes, URLs, inline code and fenced blocks. A "plain quote" counts only within a source."""
    at = 0
    while start := _MAY_START_VERBATIM.search(text, at):
        at, match = start.end(), _VERBATIM.match(text, start.start())
        if match is None or (match["plain_quote"] and not _follows_arrow(text, match.start())):
            continue
        at = match.end()
        if not (match["code"] and _ONLY_IDS.fullmatch(match["code"])):
            yield match


def _follows_arrow(text: str, offset: int) -> bool:
    line = text[max(offset - _LONGEST_PLACE, 0) : offset].rpartition("\n")[2]
    return "←" in line or "<-" in line


def masked(text: str, spans: Iterable[Span]) -> str:
    """The text with these passages blanked out. Its length and line breaks stay."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            pieces += [text[done:start], re.sub(r"\S", " ", text[max(start, done) : end])]
            done = end
    return "".join([*pieces, text[done:]])


def with_ids_replaced(text: str, visible: str, new_id: Callable[[str, int], str]) -> str:
    """Replaces the ids that `visible`, a masked copy of the text, shows. `new_id` is also told the offset.

    A range is spelt out if one of its members changes.
    """

    def replacement(match: re.Match[str]) -> str:
        if match["id"]:
            return new_id(match["id"], match.start())
        prefix, low, high = match.group("prefix", "low", "high")
        if not 0 < int(high) - int(low) <= _LONGEST_RANGE:
            last = new_id(prefix + high, match.start()) if match["again"] else high
            return new_id(prefix + low, match.start()) + text[slice(*match.span("dash"))] + last
        members = [f"{prefix}{n:0{len(low)}}" for n in range(int(low), int(high) + 1)]
        now = [new_id(id, match.start()) for id in members]
        # Not commas, which would end a YAML value.
        return text[slice(*match.span())] if now == members else " / ".join(now)

    pieces, done = [], 0
    for match in _MENTION.finditer(visible):
        if match["id"] or match["prefix"]:
            pieces += [text[done : match.start()], replacement(match)]
            done = match.end()
    return "".join([*pieces, text[done:]])


def references_in(text: str) -> list[str]:
    """The ids that renumbering would look at, in order, with the members of each range."""
    found: list[str] = []

    def note(id: str, _: int) -> str:
        found.append(id)
        return id

    with_ids_replaced(text, masked(text, (match.span() for match in verbatim_passages(text))), note)
    return found


def without_ids(text: str, is_unstable: Callable[[str], bool]) -> str:
    """The same string before and after a merge has changed these ids, and the line numbers in sources."""
    text = with_ids_replaced(text, text, lambda id, _: "\0" if is_unstable(id) else id)
    return re.sub(r"(\.\w{1,8} ?[:#] ?)L?\d+(?:[-–, ]+L?\d+)*", r"\1", text)
