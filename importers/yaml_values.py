"""Parses YAML into values with their offsets, within limits of nesting and size.

Scalars are read as people mean them: `no`, `010` and `1.10` are text. Only `true`, `false`, `null`
and numbers that would be written back the same way are anything else.
"""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import yaml

from epistemic.importers.source_text import Source
from epistemic.model.diagnostics import EpistemicError

MAX_NESTING = 900  # two levels for each generation of children
MAX_FIELD_NESTING = 40
MAX_ALIASED = 1_000_000  # values and characters that aliases may repeat

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WORDS |= {spell(word): value for word, value in _WORDS.items() for spell in (str.upper, str.title)}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")
_ENTRY_START = re.compile(r"\n *- +id *:")
_LINE_START = re.compile(r"^[-\xa0 ]*+(?:[\w-]++:\xa0*)?", re.MULTILINE)
_REPORT_EVERY = 2**16  # characters


@dataclass(slots=True)
class Value:
    """`data` is a scalar, a list of values or a dict of values. Places count characters."""

    data: Any
    start: int
    end: int
    style: str = ""
    """`[` or `{` for a flow collection; a scalar's quote or block indicator."""
    key_start: int = -1
    """Where its key stands, if it is in a mapping."""
    size: int = 1
    key: str | None = None
    in_flow: bool = False
    """It stands between the brackets of a flow collection."""

    def plain(self, depth: int = 0) -> Any:
        """As ordinary lists, dicts and scalars."""
        if depth > MAX_FIELD_NESTING:
            raise _past_limit(f"a value nests deeper than the limit of {MAX_FIELD_NESTING}.")
        if type(self.data) is list:
            return [item.plain(depth + 1) for item in self.data]
        if type(self.data) is dict:
            return {key: item.plain(depth + 1) for key, item in self.data.items()}
        return self.data


@dataclass
class ParsedYaml:
    documents: list[Value] = field(default_factory=list)
    scalars_with_hash: list[tuple[int, int]] = field(default_factory=list)
    """The spans of the scalars that contain a `#`, which starts no comment there."""
    swallows_entries: bool = False
    """A quote runs over what looks like an entry, as when two stray quotes pair up."""
    warnings: list[tuple[str, str, int]] = field(default_factory=list)
    """The code, message and offset of each thing that is valid YAML but surely a mistake."""
    fault: tuple[str, int] | None = None
    """What stopped the parser, and where. `documents` then holds what came before."""


def load(path: str, data: bytes) -> tuple[Value | None, Source]:
    """One YAML document that must be faultless. `source.line_at(value.start)` gives a value's line."""
    source = Source(path, data)
    for problem in source.diagnostics:
        raise EpistemicError(problem.code, problem.message, problem.hint, file=path, line=problem.line)
    parsed = parse(source.text, source)
    if parsed.fault:
        problem_text, at = parsed.fault
        hint = "Put text that holds `: `, `#`, brackets or quotes between single quotes."
        raise EpistemicError("invalid-yaml", f"{problem_text}.", hint, file=path, line=source.line_at(at))
    for code, message, at in parsed.warnings:
        raise EpistemicError(code, message, file=path, line=source.line_at(at))
    for extra in parsed.documents[1:]:
        message = "a second document starts here."
        raise EpistemicError(
            "invalid-yaml", message, "Remove the `---`.", file=path, line=source.line_at(extra.start)
        )
    return (parsed.documents[0] if parsed.documents else None), source


def parse(text: str, source: Source, offset: int = 0) -> ParsedYaml:
    """`text` is the source's own, or a piece that starts `offset` characters in. Raises only past a limit."""
    if "\xa0" in text:  # copied from a web page; YAML would not take these for spaces
        text = _LINE_START.sub(lambda start: start[0].replace("\xa0", " "), text)
    composer = _Composer(text, source, offset)
    try:
        composer.run()
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        composer.parsed.fault = (str(error.problem), offset + at)
    except yaml.reader.ReaderError as error:
        at = len(text.encode()[: error.position].decode(errors="ignore"))
        composer.parsed.fault = (error.reason, offset + at)
    except UnicodeDecodeError:  # a tag's %-escapes
        composer.parsed.fault = ("a tag is not UTF-8", composer.at)
    except EpistemicError as error:
        error.file, error.line = source.path, source.line_at(composer.at)
        raise
    return composer.parsed


def _past_limit(message: str) -> EpistemicError:
    return EpistemicError("past-limit", message, "Nothing in this file was read; it is kept as it is.")


@lru_cache(maxsize=256)  # so that the keys and words that every entry repeats are held once
def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if _NUMBER.fullmatch(text):
        number = float(text) if "." in text else int(text)
        return number if repr(number) == text else text
    return text


class _Composer:
    """Builds values from the C parser's events, without recursion."""

    def __init__(self, text: str, source: Source, offset: int) -> None:
        self.parsed = ParsedYaml()
        self.at = self._offset = self._reported = offset
        self._text, self._source = text, source
        self._open: list[Value] = []
        self._keys: list[Value | None] = []
        self._anchor_names: list[str | None] = []
        self._anchors: dict[str, Value] = {}
        self._aliased = 0

    def run(self) -> None:
        next_event: Callable[[], Any] = yaml.CSafeLoader(self._text).get_event
        while (event := next_event()) is not None:
            sort = type(event)
            if sort is yaml.ScalarEvent:
                self._scalar(event)
            elif sort is yaml.MappingStartEvent or sort is yaml.SequenceStartEvent:
                self._begin(event, {} if sort is yaml.MappingStartEvent else [])
            elif sort is yaml.MappingEndEvent or sort is yaml.SequenceEndEvent:
                self._finish(self._offset + event.end_mark.index)
            elif sort is yaml.AliasEvent:
                self._alias(event)

    def _scalar(self, event: Any) -> None:
        start, end, text, style = event.start_mark.index, event.end_mark.index, event.value, event.style
        if not style:
            data = _scalar(text)
        elif style in "|>":
            data = text.rstrip()
        else:
            data = text.replace("\0", "\ufffd")
            if _ENTRY_START.search(self._text, start, end):
                self.parsed.swallows_entries = True
        value = Value(data, self._offset + start, self._offset + end, style or "", -1, len(text) + 1)
        if "#" in text:
            self.parsed.scalars_with_hash.append((value.start, value.end))
        if event.anchor:
            self._anchors[event.anchor] = value
        self._add(value)

    def _begin(self, event: Any, data: Any) -> None:
        self.at = self._offset + event.start_mark.index
        if self.at > self._reported + _REPORT_EVERY:
            self._reported = self.at
            self._source.report(self.at / len(self._source.text) / 2)  # making the entries is the other half
        if len(self._open) >= MAX_NESTING:
            raise _past_limit(f"this nests deeper than the limit of {MAX_NESTING} levels.")
        style = "" if not event.flow_style else "[" if data == [] else "{"
        self._push(Value(data, self.at, self.at, style), event.anchor)

    def _push(self, value: Value, anchor: str | None) -> None:
        self._add(value)
        self._open.append(value)
        self._keys.append(None)
        self._anchor_names.append(anchor)

    def _finish(self, end: int) -> None:
        value = self._open.pop()
        self._keys.pop()
        if value.style:  # a block's own end mark would swallow the comments that follow it
            value.end = end
        if type(value.data) is dict and "<<" in value.data:
            self._merge(value.data)
        if anchor := self._anchor_names.pop():
            self._anchors[anchor] = value
        if self._open:
            self._open[-1].end = value.end
            self._open[-1].size += value.size

    def _merge(self, mapping: dict[str, Value]) -> None:
        merged = mapping.pop("<<")
        for other in merged.data if type(merged.data) is list else [merged]:
            if type(other.data) is dict:
                mapping.update({key: item for key, item in other.data.items() if key not in mapping})

    def _alias(self, event: Any) -> None:
        self.at = self._offset + event.start_mark.index
        original = self._anchors.get(event.anchor)
        if original is None:
            self.parsed.warnings.append(("invalid-yaml", f"*{event.anchor} names no anchor.", self.at))
            original = Value(f"*{event.anchor}", 0, 0)
        self._aliased += original.size
        if self._aliased > MAX_ALIASED:
            raise _past_limit(f"aliases repeat more than the limit of {MAX_ALIASED:,} values and characters.")
        self._add(Value(original.data, self.at, self._offset + event.end_mark.index, "*", size=original.size))

    def _add(self, value: Value) -> None:
        if not self._open:
            self.parsed.documents.append(value)
            return
        parent, key = self._open[-1], self._keys[-1]
        value.in_flow = bool(parent.style)
        if type(parent.data) is list:
            parent.data.append(value)
        elif key is None:
            self._keys[-1] = value
            return
        else:
            parent = self._set(parent, key, value)
        parent.end = value.end
        parent.size += value.size

    def _set(self, mapping: Value, key: Value, value: Value) -> Value:
        self._keys[-1] = None
        value.key_start = key.start
        name = key.data if type(key.data) is str else "?" if key.style in ("[", "{") else str(key.data)
        value.key = name
        if name not in mapping.data:
            mapping.data[name] = value
        elif name == "id" and len(self._open) > 1 and type(self._open[-2].data) is list:
            self.parsed.warnings.append(
                ("duplicate-key", "a second `id`: is a `- ` missing here?", key.start)
            )
            self._finish(mapping.end)
            mapping = Value({name: value}, key.start, value.end)
            self._push(mapping, None)
        else:
            self.parsed.warnings.append(keep_repeated(mapping, name, value))
        return mapping


def free_name(name: str, taken: Collection[str]) -> str:
    """The name itself or, if it is taken, one made from it."""
    while name in taken:
        name = f"{name}_{len(taken)}"
    return name


def keep_repeated(mapping: Value, name: str, value: Value) -> tuple[str, str, int]:
    """Keeps the value of a key that is given again, and returns the warning for it."""
    mapping.data[free_name(name, mapping.data)] = value
    return (
        "duplicate-key",
        f"`{name}` is given twice; the second is kept under another name.",
        value.key_start,
    )
