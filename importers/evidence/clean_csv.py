"""Lets DuckDB read a CSV file that needs none of the Python reader's care, which is many times faster.

A file is clean if Python would keep every line after the header as one row, with its cells unchanged.
Its bytes are tested first. Its cells are tested as DuckDB reads them, and one that fails stops the query.
"""

import string
from collections.abc import Collection, Sequence

from epistemic.importers.evidence.cell_types import MISSING_VALUES
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.non_data_rows import LABEL_COLUMNS, MAY_BE_A_SUMMARY
from epistemic.importers.evidence.table import select_cells

_BLOCK_BYTES = 1 << 20
# Quotes join lines, # and ~ may mark a row that is not data, and a comma may be a decimal mark.
_HARMLESS = bytes(set(f"{string.ascii_letters}{string.digits}{string.punctuation} ".encode()) - set(b'"#~,'))


def clean_line_end(path: str, separator: str, width: int) -> str | None:
    """The file's line end, if each line after the first has `width` cells of plain ASCII, without padding."""
    between = separator.encode()
    with open(path, "rb") as data:
        header = data.readline(_BLOCK_BYTES)
        end = b"\r\n" if header.endswith(b"\r\n") else b"\n"
        if not header.endswith(end) or b"\r" in header.removesuffix(end):
            return None
        structure = between * (width - 1) + end
        padding = (b" " + between, between + b" ", b" " + end, end + b" ")
        while block := data.read(_BLOCK_BYTES):
            block += data.readline(_BLOCK_BYTES)
            if not block.endswith(b"\n") and not data.peek(1):
                block += end
            left = block.translate(None, _HARMLESS)
            lines = len(left) // len(structure)
            if left != structure * lines or not block.endswith(end):
                return None
            if end != b"\n" and block.count(end) != lines:
                return None
            if b" " in block and (block.startswith(b" ") or any(each in block for each in padding)):
                return None
    return end.decode()


def clean_cells(
    database: DuckDB,
    source: str,
    width: int,
    positions: Sequence[int],
    numeric: Collection[int],
    header_names: Collection[str],
) -> str:
    """SQL as for `Table.cells`, for the columns at these positions of `clean_source`."""
    summary, names = database.text(MAY_BE_A_SUMMARY), database.text(tuple(header_names))
    needs_python = [
        "f0 IS NULL",
        f"lower(f0) IN {names}",
        *(
            f"CASE WHEN f{at} >= 'A' THEN regexp_matches(f{at}, {summary}) END"
            for at in range(min(width, LABEL_COLUMNS))
        ),
        *(
            f"CASE WHEN TRY_CAST(f{at} AS DOUBLE) IS NULL THEN lower(f{at}) NOT IN {MISSING_VALUES} END"
            for at in numeric
        ),
    ]
    test = f"CASE WHEN {' OR '.join(needs_python)} THEN error('not a clean file') ELSE true END"
    return f"{select_cells(f'f{at}' for at in positions)} FROM {source} WHERE {test}"


def clean_source(database: DuckDB, path: str, separator: str, width: int, line_end: str) -> str:
    """SQL for the lines after the first, as the text columns `f0`, `f1`, …."""
    columns = database.text_columns([f"f{at}" for at in range(width)])
    new_line = r"\n" if line_end == "\n" else r"\r\n"
    return (
        f"read_csv({database.path(path)}, columns = {columns}, auto_detect = false, header = false, "
        f"skip = 1, delim = '{separator}', quote = '', escape = '', new_line = '{new_line}', "
        "compression = 'none', hive_partitioning = false)"
    )
