"""Makes one edit to a file's bytes, in its own dialect and line ends.

The bytes may be a whole file, or whole chunks of one. Callers read the result back to check it.
"""

from collections.abc import Iterable
from typing import Any

from epistemic.export.splice_markdown import MarkdownEditor
from epistemic.export.splice_yaml import YamlEditor
from epistemic.export.text_patches import Patch, patched
from epistemic.importers.markdown_document import MarkdownDocument
from epistemic.importers.source_text import Source
from epistemic.model.ara_files import File
from epistemic.model.changeset import AddEntry, AddToLog, Edit, ExtendRecord, PutBytes, SetFields
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.kinds import home_of


def set_fields(file: File, entry: Entry, fields: dict[str, Any]) -> File:
    """`entry` is as it was read from these bytes."""
    return spliced(file, SetFields(entry, fields))


def spliced(file: File, edit: Edit) -> File:
    if isinstance(edit, PutBytes):
        return file._replace(data=edit.data)
    source = Source(file.path, file.data)
    try:
        return file._replace(data=patched(source, list(_patches(source, edit))))
    except LookupError:
        raise unwritable(file.path, edit.entry.line if isinstance(edit, SetFields) else None) from None


def unwritable(path: str, line: int | None) -> EpistemicError:
    message = "this change can't be written in the file's layout so that it reads back the same."
    hint = "Edit the file by hand, or work on a copy made with `export --canonical`."
    return EpistemicError("unwritable", message, hint, file=path, line=line)


def _patches(source: Source, edit: AddEntry | SetFields | AddToLog | ExtendRecord) -> Iterable[Patch]:
    home = home_of(source.path)
    kind = home.kind if home else "section"
    is_markdown = source.path.lower().endswith(".md")
    match edit:
        case AddEntry(entry) if is_markdown:
            return [MarkdownEditor(MarkdownDocument(source, kind)).add(entry)]
        case SetFields(entry, fields) if is_markdown:
            return MarkdownEditor(MarkdownDocument(source, kind)).set_fields(entry, fields)
        case AddEntry(entry):
            return YamlEditor.of(source, entry.kind).add_entry(edit)
        case SetFields(entry, fields):
            return YamlEditor.of(source, entry.kind).set_fields(entry, fields)
        case AddToLog(_, root, item):
            return YamlEditor.of(source, "section").add_item(root, item)
        case ExtendRecord(_, head, lists):
            return YamlEditor.of(source, kind, ends_only=True).extend_record(head, lists)
