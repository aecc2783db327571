"""Writes a slice's PAPER.md, which says what the slice holds and how much it leaves out."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from epistemic.export.empty_ara import EVIDENCE_INDEX, LAYER_INDEX, PAPER, front_matter_lines
from epistemic.export.markdown_text import escape, section_text
from epistemic.export.yaml_text import flow
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.kinds import plural_of
from epistemic.model.text import one_line
from epistemic.store.slice_notice import (
    EVIDENCE_LEFT_HEADING,
    LEFT_OUT_HEADING,
    SLICE_SENTENCE,
    left_out_counts,
)
from epistemic.store.view import View

_YEAR = re.compile(r"[0-9]{4}")
_FRONT_MATTER = re.compile(r"---\r?\n(.{0,20000}?)\n---", re.DOTALL)


class SliceContents(NamedTuple):
    query: str
    chosen: Sequence[EntryHeader]
    brought: Sequence[EntryHeader]
    files: Sequence[str]
    """The code and data that come along, and are no entries."""
    left: Sequence[EntryHeader]
    cited: Sequence[EntryHeader]
    """Those that are left, though a kept entry links to them."""
    evidence_left: dict[str, str]
    """Files under `Tested on` that stay behind, each with the reason."""


def slice_paper(view: View, contents: SliceContents, sections: Sequence[Entry]) -> str:
    """`sections` are those of the original PAPER.md that the slice holds."""
    heading, title = f"A slice of {view.only_ara()}", view.title()
    left_counts = Counter(plural_of(head.kind) for head in contents.left) + left_out_counts(view)
    files = [f"- files ({len(contents.files)}): {_joined(contents.files)}\n"] if contents.files else []
    parts = [
        _front_matter(view, heading),
        f"# {escape(heading)}\n",
        f"{SLICE_SENTENCE}{f', “{escape(title)}”' if title else ''}. It was cut with the query\n",
        f"    {escape(one_line(contents.query))}\n",
        "It holds the entries chosen, their premises, the nodes, observations and evidence behind them, and\n"
        "the concepts that they use. An id under `left_out` was a link to an entry that stayed behind.\n"
        f"Unless they are listed here, {EVIDENCE_INDEX} and the empty files were made for the slice.\n",
        _section("## Chosen", _lines_by_kind(contents.chosen)),
        _section("## Brought along", _lines_by_kind(contents.brought) + files),
        _section(LEFT_OUT_HEADING, _left_out_lines(left_counts, contents.cited)),
    ]
    if contents.evidence_left:
        reasons = [f"- {_joined([path])}: {why}.\n" for path, why in contents.evidence_left.items()]
        parts.append(_section(EVIDENCE_LEFT_HEADING, reasons))
    if not any(section.title.lower() == "layer index" for section in sections):
        parts.append(LAYER_INDEX)
    for section in sections:
        parts.append("## From the original\n\n" * (not section.title) + section_text(section, 2))
    return "\n".join(parts)


def _front_matter(view: View, title: str) -> str:
    """The authors and the year are the original's, where it gives them."""
    paper = view.file(PAPER)
    found = _FRONT_MATTER.match(paper.data.decode("utf-8-sig", errors="replace")) if paper else None
    parsed: Any = None
    with suppress(yaml.YAMLError, RecursionError):
        parsed = found and yaml.load(found[1], yaml.BaseLoader)
    original = parsed if isinstance(parsed, dict) else {}
    authors, year = original.get("authors"), original.get("year")
    lines = front_matter_lines(title, int(year) if isinstance(year, str) and _YEAR.fullmatch(year) else None)
    names = [name for name in (authors if isinstance(authors, list) else [authors]) if isinstance(name, str)]
    lines["authors"] = f"authors: {flow(names)}\n"
    return f"---\n{''.join(lines.values())}---\n"


def _section(heading: str, lines: list[str]) -> str:
    return f"{heading}\n\n{''.join(lines) or 'Nothing.'}".rstrip("\n") + "\n"


def _ids_by_kind(heads: Iterable[EntryHeader]) -> dict[str, list[str]]:
    ids = defaultdict(list)
    for head in heads:
        ids[plural_of(head.kind)].append(head.id)
    return ids


def _lines_by_kind(heads: Iterable[EntryHeader]) -> list[str]:
    return [f"- {plural} ({len(ids)}): {_joined(ids)}\n" for plural, ids in _ids_by_kind(heads).items()]


def _left_out_lines(counts: Counter[str], cited: Iterable[EntryHeader]) -> list[str]:
    """An id can itself give something away, so only those that the slice states anyway are named."""
    named = {
        plural: f", of which the slice cites {_joined(ids)}" for plural, ids in _ids_by_kind(cited).items()
    }
    return [f"- {plural} ({count}){named.get(plural, '')}\n" for plural, count in counts.items()]


def _joined(names: Iterable[str]) -> str:
    return escape(one_line(", ".join(names)))
