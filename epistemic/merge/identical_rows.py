"""Warns where both sides added exactly the same rows to a table, which the merge then holds once.

Nothing in the files tells one measurement, copied to both sides, from two that came out the same.
"""

from collections import Counter
from collections.abc import Iterator, Set

from epistemic.merge.ara_version import AraVersion, is_text
from epistemic.merge.data_rows import has_data_tables, is_data
from epistemic.merge.field_history import ValueHash, file_value, value_hash
from epistemic.merge.parts import FieldAddress
from epistemic.merge.text_merge import table_spans
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.kinds import holds_entries
from epistemic.model.text import counted

_HINT = "If each side measured them separately, add them to the file once more."


def like_row_warnings(
    base: AraVersion, ours: AraVersion, theirs: AraVersion, merged_in: Set[ValueHash]
) -> Iterator[Diagnostic]:
    """There is no warning if an earlier merge took this version of their file, and the rows with it."""
    for path, their in theirs.files.items():
        old, our = base.files.get(path), ours.files.get(path)
        if old is None or our is None or old in (our, their) or not all(map(is_text, (old, our, their))):
            continue
        if value_hash(FieldAddress(path), file_value(their)) in merged_in:
            continue
        old_rows, our_rows, their_rows = map(_tables_in, (old, our, their))
        gains = (
            rows - old_rows[header]
            for header, rows in their_rows.items()
            if header in old_rows and our_rows.get(header) == rows and old_rows[header] <= rows
        )
        if count := sum(gained.total() for gained in gains):
            message = f"both sides added the same {counted(count, 'row')}, and only one copy is kept."
            yield Diagnostic("like-rows", message, path, 1, hint=_HINT)


def _tables_in(file: File) -> dict[tuple[str, int], Counter[str]]:
    """The rows of each table, by its header and the number of earlier tables that have that header."""
    text = file.data.decode().replace("\r\n", "\n")
    if file.path.lower().endswith((".md", ".markdown")):
        tables = [text[start:end] for start, end in table_spans(text)] if has_data_tables(file.path) else []
    else:
        tables = [text] if is_data(file) and not holds_entries(file.path) else []
    found, headers = {}, Counter[str]()
    for table in tables:
        header, *rows = (line.strip() for line in table.split("\n"))
        found[header, headers[header]] = Counter(filter(None, rows))
        headers[header] += 1
    return found
