"""Adds and changes the concepts of a glossary: `- **term**: definition`."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from epistemic.export.markdown_text import entry_text, escape
from epistemic.export.text_patches import Patch, after_line, end_of_line
from epistemic.importers.markdown_outline import Outline
from epistemic.importers.markdown_terms import Term, glossary
from epistemic.importers.source_text import Source
from epistemic.model.entities import Entry

_BREAKS_A_TERM = r"[*\n]|[:：.]$|&(?=#)|<(?=!--)"


class Glossary:
    def __init__(self, source: Source, outline: Outline) -> None:
        self._source, self._outline = source, outline
        self.terms = {term.index + 1: term for terms in glossary(outline).values() for term in terms}
        """By line."""

    def add(self, entry: Entry) -> Iterator[Patch]:
        model = self.terms[max(self.terms)]
        gap = "\n" * (not model.margin or (len(self.terms) > 1 and not self._source.lines[model.index - 1]))
        yield after_line(self._source, self._last_line(model), gap + self._text(entry, model))

    def set_fields(self, entry: Entry, fields: dict[str, Any]) -> Iterator[Patch]:
        term = self.terms[entry.line]
        merged = {name: value for name, value in (entry.fields | fields).items() if value is not None}
        own = {"title": merged.pop("title", entry.title), "body": merged.pop("body", entry.body)}
        text = self._text(entry.model_copy(update={"fields": merged, **own}), term)
        end = end_of_line(self._source, self._last_line(term))
        yield Patch(self._source.line_starts[term.index], end, text)

    def _text(self, entry: Entry, model: Term) -> str:
        before, _, after = self._outline.lines[model.index][: model.end].partition(f"**{model.title}")
        start = f"{before}**{escape(entry.title, _BREAKS_A_TERM)}{after.rstrip()}"
        below = indent(entry_text(entry).partition("\n")[2], " " * model.margin)
        start += ":" * (start.endswith("**") and after.startswith("**"))
        return (f"{start} {below.lstrip(' ')}" if entry.body else f"{start}\n{below}").rstrip("\n")

    def _last_line(self, term: Term) -> int:
        following = [*(line - 1 for line in self.terms), *(h.index for h in self._outline.headings)]
        line = min((index for index in following if index > term.index), default=len(self._source.lines))
        while self._source.lines[line - 1].strip() in ("", "---", "***", "___"):
            line -= 1
        return line
