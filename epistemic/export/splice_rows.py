"""Sets the cells of an entry's rows in markdown tables."""

import re
from collections.abc import Iterator
from typing import Any

from epistemic.export.markdown_text import OFFICIAL, escape, field_text, label_of
from epistemic.export.text_patches import Patch
from epistemic.importers.markdown_rows import Row
from epistemic.importers.markdown_tables import cell_spans
from epistemic.importers.source_text import Source
from epistemic.model.fields import as_text

_BREAKS_A_LINE = r"[\n|:：]|^\s|\s$|&(?=#)|<(?=!--)|(?<=--)>|\\$"


def set_cells(source: Source, row: Row, fields: dict[str, Any]) -> Iterator[Patch]:
    """Patches the row's cells for these fields. The cell that holds the id is never changed."""
    line, start = source.lines[row.line - 1], source.line_starts[row.line - 1]
    for column, (left, right) in zip(row.columns, cell_spans(line), strict=False):
        if column.name in fields and line[left:right].strip(" *`") != row.id:
            value = fields[column.name]
            text = "" if value is None else on_one_line(column.name, value, bracketed=False)
            yield Patch(start + left, start + right, f" {text} ")


def on_one_line(name: str, value: Any, *, bracketed: bool) -> str:
    prefix = OFFICIAL.label.format(label=label_of(name))
    text = (field_text(name, value, prefix, OFFICIAL._replace(bracketed=bracketed)) or "")[len(prefix) : -1]
    return text if not re.search(r"[\n|]", text) else escape(as_text(value) or "", _BREAKS_A_LINE)
