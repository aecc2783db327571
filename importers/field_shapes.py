"""Gives a field's value its shape: a list of ids, of tags or of sources, or a clause."""

import re
from collections.abc import Callable
from typing import Any

from epistemic.importers.id_lists import read_id_list
from epistemic.model.fields import Shape, as_text

_CODE_BLOCK = re.compile(r"(`{3,9}|~{3,9})[\w-]*\n(?P<code>.*)\n\1", re.DOTALL)
_SOURCE_PART = re.compile(
    r"""&\#\d+; | «[^«»]*» | `[^`\n]*`          # never cut: an escape, a quote, code
    | \n[ \t]*(?:[-*+]|\d+\.)\s+                # a bullet
    | [^&«`\[\]();,\n]+ | .""",
    re.DOTALL | re.VERBOSE,
)
_ENDS_A_SOURCE = ("[input]", "[result]")
_WORD_GAP = re.compile(
    r"""[,，；、\n] | \s(?=\#) | `\ +`
    | ;(?<!&\#\d\d;)(?<!&\#\d{3};)(?<!&\#\d{4};)(?<!&\#\d{5};)   # but not the end of an escape""",
    re.VERBOSE,
)
_AROUND_A_WORD = " \t[]`\"'*"
_NO_WORDS = ("", "-", "—", "none")


def shaped(shape: Shape, value: Any) -> Any:
    return _SHAPERS[shape](value) if shape in _SHAPERS else value


def _code(text: str) -> str:
    """What stands between the backticks, if the text is one span or block of code."""
    if block := _CODE_BLOCK.fullmatch(text):
        return block["code"].strip()
    span = text.removesuffix(".")
    ticks = span[: len(span) - len(span.lstrip("`"))]
    code = span[len(ticks) :].removesuffix(ticks)
    return code.strip() if ticks and code.strip() and span.endswith(ticks) and ticks not in code else text


def _ids(value: Any) -> Any:
    if isinstance(value, list | dict):
        return value
    listed = read_id_list(as_text(value) or "")
    return listed.ids if listed.exact else value


def _words(value: Any) -> list[str]:
    if isinstance(value, list):
        return [word for word in map(as_text, value) if word]
    text = (as_text(value) or "").rstrip(".。")
    words = (word.strip(_AROUND_A_WORD) for word in _WORD_GAP.split(text))
    words = (word.removeprefix("- ").removeprefix("+ ").lstrip(f"#{_AROUND_A_WORD}") for word in words)
    return [word for word in words if word not in _NO_WORDS]


def split_sources(text: str) -> list[str]:
    """Sources stand between `;` or bullets, though not those within a quote or brackets."""
    text = text.strip()
    if text.startswith("[") and _closes_at_end(text):
        text = text[1:-1]
    bulleted = re.match(r"([-*+]|\d+\.)\s", text) is not None
    sources: list[list[str]] = [[]]
    depth = 0
    for part in _SOURCE_PART.findall(f"\n{text}"):
        depth = max(0, depth + (part in "[(") - (part in "])"))
        tagged = part == "," and "".join(sources[-1][-3:]) in _ENDS_A_SOURCE
        is_bullet = part[0] == "\n" and len(part) > 1
        if is_bullet or ((part == ";" or tagged) and not depth and not bulleted):
            sources.append([])
            depth = 0
        else:
            sources[-1].append(part)
    return [source for parts in sources if (source := "".join(parts).strip()) not in _NO_WORDS]


def _closes_at_end(text: str) -> bool:
    depth = 0
    for part in _SOURCE_PART.finditer(text):
        depth += (part[0] == "[") - (part[0] == "]")
        if not depth:
            return part.end() == len(text)
    return False


_SHAPERS: dict[Shape, Callable[[Any], Any]] = {
    Shape.CODE: _code,
    Shape.IDS: _ids,
    Shape.WORDS: _words,
    Shape.SOURCES: split_sources,
}
