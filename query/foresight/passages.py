"""Cuts an entry into passages that can be read alone: a few sentences, or a table's row under its header."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from epistemic.model.entities import Entry
from epistemic.model.fields import as_text
from epistemic.model.text import one_line, shortened
from epistemic.query.foresight.tokenizer import EMPTY_WORDS, sentences_in, words_in

_SHORTEST = 140  # characters; a shorter run of sentences is joined with the next sentence
_LONGEST = 600
_MOST_STARTS = 40
_TABLE_RULE = re.compile(r"\|?[ :]*-[-:| ]*")
_HEADING = re.compile(r"#{1,6} ")
_ITEM_START = re.compile(r"(?:[-*+]|\d+[.)]|#+) |\*\*[^*]{1,40}(?:\*\*:|:\*\*)")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


class Passage(NamedTuple):
    entry: Entry
    field: str
    """The field that holds it, or `title`, `body` or `comment`."""
    text: str
    header: str = ""
    """The header of its table, if it is a row."""
    heading: str = ""
    """The last heading above it within its entry."""
    line: int | None = None
    """Its line in the file, if that is known without a search."""

    @property
    def cells(self) -> list[tuple[str, str]]:
        """Each column's name with this row's value; none if it is not a row."""
        names, values = _CELL_BORDER.split(self.header), _CELL_BORDER.split(self.text)
        return list(zip(names, values, strict=False)) if self.header else []

    @property
    def shown(self) -> str:
        return f"{self.header}\n{self.text}" if self.header else self.text


def passages_of(entry: Entry) -> Iterator[Passage]:
    """In the order written. An entry that has only a title gives that."""
    texts = [(name, _lines(value)) for name, value in entry.fields.items()]
    texts += [("body", entry.body), *(("comment", comment) for comment in entry.comments)]
    is_empty = True
    for field, text in texts:
        heading = ""
        for header, block in _blocks(text):
            if not header and _HEADING.match(block):
                heading = block
                continue
            for part in [block] if header else _runs_of_sentences(block):
                is_empty = False
                yield Passage(entry, field, part, header, heading)
    if is_empty:
        yield Passage(entry, "title", entry.title)


def excerpt(text: str, most: int, topic: str = "") -> str:
    """At most this many characters, starting at the sentence that leaves most words of the topic in them."""
    if len(text) <= most or not topic:
        return shortened(text, most, at_word=True)
    wanted = {word[:5] for word in words_in(topic) if word not in EMPTY_WORDS}
    starts = [0]
    for sentence in sentences_in(text)[:_MOST_STARTS][:-1]:
        starts.append(text.index(sentence, starts[-1]) + len(sentence))

    def shared(start: int) -> int:
        return len(wanted.intersection(word[:5] for word in words_in(text[start : start + most])))

    start = max(starts, key=lambda start: (shared(start), start == 0, start))
    return shortened("…" * bool(start) + text[start:].lstrip(), most, at_word=True)


def _lines(value: object) -> str:
    """A list of sentences has a paragraph for each."""
    if isinstance(value, list) and any(" " in (as_text(item) or "") for item in value):
        return "\n\n".join(filter(None, map(as_text, value)))
    return as_text(value) or ""


def _blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each heading, paragraph, list item and table row, with the header of the table that it is in."""
    lines = [line.strip() for line in text.splitlines()]
    header = ""
    paragraph: list[str] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        starts_table = "|" in line and "|" in following and _TABLE_RULE.fullmatch(following)
        if "|" not in line:
            header = ""
        if paragraph and (
            not line or starts_table or _ITEM_START.match(line) or _HEADING.match(paragraph[0])
        ):
            yield "", " ".join(paragraph)
            paragraph = []
        if starts_table:
            header = _cells(line)
        elif header:
            if not _TABLE_RULE.fullmatch(line):
                yield header, _cells(line)
        elif line and not line.startswith("```") and not _TABLE_RULE.fullmatch(line):
            paragraph.append(line)
    if paragraph:
        yield "", " ".join(paragraph)


def _cells(row: str) -> str:
    cells = _CELL_BORDER.split(row.removeprefix("|").removesuffix("|"))
    return " | ".join(map(one_line, cells))


def _runs_of_sentences(paragraph: str) -> Iterator[str]:
    run, left = "", len(paragraph := one_line(paragraph))
    for sentence in sentences_in(paragraph):
        if len(run) >= _SHORTEST and left >= _SHORTEST // 2:  # a short last sentence stays with the rest
            yield run
            run = ""
        run, left = f"{run} {sentence}".strip(), left - len(sentence) - 1
        while len(run) > _LONGEST:
            space = run.rfind(" ", _LONGEST // 2, _LONGEST)
            end = space if space > 0 else _LONGEST
            yield run[:end]
            run = run[end:].lstrip()
    if run:
        yield run
