"""Gives a field's value its shape: a list of ids, of tags or of sources, or a clause."""

import re
from typing import Any

from epistemic.importers.id_lists import read_id_list
from epistemic.model.fields import Shape, as_text

_CODE_SPAN = re.compile(r"(`+)\s*((?:(?!\1).)+?)\s*\1\.?", re.DOTALL)
_SOURCE_PART = re.compile(
    r"&#\d+;|«[^«»]*»|`[^`\n]*`|[\[(]|[\])]|;|\n\s*(?:[-*+]|\d+\.)\s+|[^&«`\[\]();\n]+|.", re.DOTALL
)
# Not the `;` that ends an escape.
_WORD_GAP = re.compile(r"[,，；、]|(?<!&#\d\d)(?<!&#\d{3})(?<!&#\d{5});|(?:^|\n)\s*[-*+] |\s(?=#)|`\s+`|\n")


def shaped(shape: Shape, value: Any) -> Any:
    match shape:
        case Shape.CODE:
            span = _CODE_SPAN.fullmatch(value)
            return span[2] if span else value
        case Shape.IDS:
            return _ids(value)
        case Shape.WORDS:
            return _words(value)
        case Shape.SOURCES:
            return split_sources(value)
    return value


def _ids(value: Any) -> Any:
    if isinstance(value, list | dict):
        return value
    listed = read_id_list(as_text(value) or "")
    return listed.ids if listed.exact else value


def _words(value: Any) -> list[str]:
    if isinstance(value, list):
        return [word for word in map(as_text, value) if word]
    text = (as_text(value) or "").rstrip(".。")
    words = (word.strip(" \t[]`\"'#*") for word in _WORD_GAP.split(text))
    return [word for word in words if word not in ("", "-", "—", "none")]


def split_sources(text: str) -> list[str]:
    """Sources stand between `;` or bullets, though not those within a quote or brackets."""
    text = text.strip()
    if text.startswith("[") and _closes_at_end(text):
        text = text[1:-1]
    bulleted = re.match(r"([-*+]|\d+\.)\s", text) is not None
    sources, depth = [""], 0
    for part in _SOURCE_PART.findall(f"\n{text}"):
        depth = max(0, depth + (part in "[(") - (part in "])"))
        if (part == ";" and not depth and not bulleted) or (part[0] == "\n" and len(part) > 1):
            sources.append("")
            depth = 0
        else:
            sources[-1] += part
    return [source.strip() for source in sources if source.strip() not in ("", "none", "—")]


def _closes_at_end(text: str) -> bool:
    depth = 0
    for part in _SOURCE_PART.finditer(text):
        depth += (part[0] == "[") - (part[0] == "]")
        if not depth:
            return part.end() == len(text)
    return False
