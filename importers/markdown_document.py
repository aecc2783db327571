"""Where the entries of a markdown file stand: under headings, in table rows and in glossaries.

Reading, editing and merging all start from this model, so they agree on what an entry is.
Lines are counted from 0, and spans are offsets into `Source.text`.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from epistemic.importers.markdown_fields import ParsedField
from epistemic.importers.markdown_headings import BELIEFS, NO_HEADING, Block, blocks_in
from epistemic.importers.markdown_outline import TOP, Heading, outline_of
from epistemic.importers.markdown_rows import Row, rows_in
from epistemic.importers.markdown_terms import GlossaryTerm, glossary
from epistemic.importers.source_text import Source
from epistemic.model.kinds import KINDS

RULES = ("---", "***", "___")
_KINDS_WITH_ROWS = (*BELIEFS, "experiment")


class MarkdownDocument:
    """`kind` is the kind of entry that the file holds."""

    def __init__(self, source: Source, kind: str) -> None:
        self.source, self.kind, self.outline = source, kind, outline_of(source)
        self.blocks = blocks_in(self.outline, kind)
        if not self.blocks or self.blocks[0].start:
            self.blocks.insert(0, Block(self.outline, TOP, "section", None, ""))
        for block, following in pairwise(self.blocks):
            block.stop = following.start
        self.blocks[-1].stop = len(source.lines)
        if kind == "concept":
            terms = glossary(self.outline)
            self.blocks = [part for b in self.blocks for part in self._split(b, terms.get(b.start, []))]

    @cached_property
    def rows(self) -> list[Row]:
        """The rows that have an id, in the tables that stand outside any entry."""
        if self.kind not in KINDS or self.kind == "section" or "|" not in self.source.text:
            return []
        sections = (range(block.start + 1, block.stop) for block in self.blocks if block.kind == "section")
        return [row for lines in sections for row in rows_in(self.outline, KINDS[self.kind].prefix, lines)]

    @property
    def entry_rows(self) -> list[Row]:
        """The rows that are entries, or that sum up an entry which has a heading."""
        return self.rows if self.kind in _KINDS_WITH_ROWS else []

    def span(self, first: int, last: int) -> tuple[int, int]:
        """Of these lines, without the last one's line end."""
        return self.source.line_starts[first], self.source.end_of_line(last + 1)

    def last_line(self, block: Block, skipping: tuple[str, ...] = RULES) -> int:
        """Its last line that is neither blank nor one of these. With none, the line above it."""
        lines, first = self.source.lines, max(block.start, 0)
        written = (n for n in reversed(range(first, block.stop)) if lines[n].strip() not in ("", *skipping))
        return next(written, first - 1)

    def value_span(self, found: ParsedField) -> tuple[int, int]:
        """From the end of a field's label to the end of its value."""
        start, end = self.span(found.first, found.last)
        return start + found.label.end, end if found.stop is None else self.span(found.last, 0)[
            0
        ] + found.stop

    def shares_line(self, found: ParsedField) -> bool:
        """Whether another field stands before or after it on the same line."""
        before = self.outline.lines[found.first][: found.label.end]
        return found.stop is not None or re.search("[:：].*[:：]", before) is not None

    def _split(self, section: Block, terms: list[GlossaryTerm]) -> Iterator[Block]:
        """A section, and then a block for each term that it lists.

        The outline keeps only each definition, as if it stood under a heading.
        """
        yield section
        if section.kind != "section" or not terms:
            return
        lines, stops = self.outline.lines, [*(term.index for term in terms[1:]), section.stop]
        section.stop = terms[0].index
        for term, stop in zip(terms, stops, strict=True):
            below = (line.removeprefix(" " * term.margin) for line in lines[term.index + 1 : stop])
            lines[term.index : stop] = [lines[term.index].removeprefix(term.lead), *below]
            yield Block(
                self.outline, Heading(term.index, NO_HEADING, ""), "concept", None, term.title, stop, term
            )
