"""Adds and changes the concepts of a glossary: `- **term**: definition`."""

from textwrap import indent

from epistemic.export.markdown_text import entry_text, escape
from epistemic.export.text_patches import Patch, after_line
from epistemic.importers.markdown_document import MarkdownDocument
from epistemic.importers.markdown_headings import Block
from epistemic.importers.markdown_terms import GlossaryTerm
from epistemic.model.entities import Entry

_BREAKS_A_TERM = r"[*\n]|[:：.]$|&(?=#)|<(?=!--)"


def add_term(document: MarkdownDocument, terms: list[Block], entry: Entry) -> Patch:
    """Below the last of these terms, and in its style."""
    last = terms[-1]
    assert last.term
    is_spaced = not last.term.margin or (len(terms) > 1 and not document.source.lines[last.start - 1])
    return after_line(
        document.source, document.last_line(last) + 1, "\n" * is_spaced + _text(entry, last.term)
    )


def replace_term(document: MarkdownDocument, block: Block, entry: Entry) -> Patch:
    assert block.term
    return Patch(*document.span(block.start, document.last_line(block)), _text(entry, block.term))


def _text(entry: Entry, model: GlossaryTerm) -> str:
    before, _, after = model.lead.partition(f"**{model.title}")
    start = f"{before}**{escape(entry.title, _BREAKS_A_TERM)}{after.rstrip()}"
    below = indent(entry_text(entry).partition("\n")[2], " " * model.margin)
    start += ":" * (start.endswith("**") and after.startswith("**"))
    return (f"{start} {below.lstrip(' ')}" if entry.body else f"{start}\n{below}").rstrip("\n")
