"""Sets the cells of an entry's rows in markdown tables."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.export.markdown_text import OFFICIAL, escape, field_text, label_of
from epistemic.export.text_patches import Patch
from epistemic.importers.markdown_rows import Row, columns_in
from epistemic.importers.source_text import Source
from epistemic.model.fields import as_text

_BREAKS_A_LINE = r"[\n|:：]|^\s|\s$|&(?=#)|<(?=!--)|(?<=--)>|\\$"


def columns_of(source: Source, row: Row) -> list[str]:
    """The field that each holds."""
    return [column.name for column in columns_in(source.lines[row.header_line - 1])]


def set_cells(source: Source, row: Row, fields: dict[str, Any]) -> Iterator[Patch]:
    """A cell that holds the id stays, whatever its column is called."""
    line, start = source.lines[row.line - 1], source.line_starts[row.line - 1]
    bars = [bar.start() for bar in re.finditer(r"(?<!\\)\|", line)]
    edges = [-1] * (not line.lstrip().startswith("|")) + bars + [len(line)]
    for name, left, right in zip(columns_of(source, row), edges, edges[1:], strict=False):
        if name in fields and line[left + 1 : right].strip(" *`") != row.id:
            text = "" if fields[name] is None else on_one_line(name, fields[name], bracketed=False)
            yield Patch(start + left + 1, start + right, f" {text} ")


def on_one_line(name: str, value: Any, *, bracketed: bool) -> str:
    prefix = OFFICIAL.label.format(label=label_of(name))
    text = (field_text(name, value, prefix, OFFICIAL._replace(bracketed=bracketed)) or "")[len(prefix) : -1]
    return text if not re.search(r"[\n|]", text) else escape(as_text(value) or "", _BREAKS_A_LINE)
