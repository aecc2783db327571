"""What a merge leaves on record in the ARA: the ids that it changed, and its conflicts."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeAlias

from epistemic.export.splice_yaml import YamlEditor
from epistemic.export.text_patches import patched
from epistemic.importers.yaml_document import YamlDocument
from epistemic.importers.yaml_values import ParsedYaml, load
from epistemic.merge.ara_version import ALIASES, AraVersion
from epistemic.merge.field_history import ValueHash, value_hash
from epistemic.merge.field_resolution import Conflict
from epistemic.merge.parts import FieldAddress
from epistemic.model.ara_files import CONFLICTS, File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.fields import as_text

Item: TypeAlias = dict[str, Any]

BOTH = "both"

_HEADERS = {
    ALIASES: "format: ara.aliases/v1\naliases: []\n",
    CONFLICTS: "# Both sides of each merge conflict. A later item with `kept` settles an earlier one.\n"
    "conflicts: []\n",
}
_LISTS = {ALIASES: "aliases", CONFLICTS: "conflicts"}


class Alias(NamedTuple):
    source_key: str
    label: str
    original: str
    target: str
    revision: str
    """A fingerprint of the entry as it came in."""


def aliases_in(copy: AraVersion) -> list[Alias]:
    return [
        Alias(*(as_text(item.get(name)) or "" for name in Alias._fields)) for item in _items(copy, ALIASES)
    ]


def conflicts_on_record(copy: AraVersion) -> dict[ValueHash, str | None]:
    """The side last kept for each of their values that was in conflict; None while the conflict is open."""
    return {
        value_hash(_place(item), item.get("theirs")): as_text(item.get("kept"))
        for item in _items(copy, CONFLICTS)
    }


def disputes_with(source_key: str, copy: AraVersion) -> dict[FieldAddress, Item]:
    """The conflicts with this source that are still open."""
    items = (item for item in _items(copy, CONFLICTS) if as_text(item.get("source_key")) == source_key)
    latest = {_place(item): item for item in items}
    return {place: item for place, item in latest.items() if not item.get("kept")}


def conflict_item(conflict: Conflict, source_key: str, label: str) -> Item:
    item = {
        "file": conflict.file,
        **conflict.place._asdict(),
        "ours": conflict.ours,
        "theirs": conflict.theirs,
    }
    item |= {"source": label, "source_key": source_key}
    return item | {"kept": conflict.kept.value} if conflict.kept else item


def joined_rows_item(path: str, digest: str, source_key: str, label: str) -> Item:
    """Tells a later merge that these incoming rows are in the file already."""
    place = FieldAddress(path, "rows")._asdict()
    return {"file": path, **place, "theirs": digest, "source": label, "source_key": source_key, "kept": BOTH}


def with_aliases(file: File | None, aliases: Iterable[Alias]) -> File:
    return _extended(file, ALIASES, [alias._asdict() for alias in aliases])


def with_conflicts(file: File | None, items: list[Item]) -> File:
    return _extended(file, CONFLICTS, items)


def _place(item: Item) -> FieldAddress:
    return FieldAddress(*(as_text(item.get(name)) or "" for name in FieldAddress._fields))


def _items(copy: AraVersion, path: str) -> list[Item]:
    top = load(path, copy.files[path].data)[0] if path in copy.files else None
    listed = top.plain().get(_LISTS[path]) if top and type(top.data) is dict else None
    return [item for item in listed if isinstance(item, dict)] if isinstance(listed, list) else []


def _extended(file: File | None, path: str, items: list[Item]) -> File:
    file = file if file and file.data.strip() else File(path, _HEADERS[path].encode())
    top, source = load(path, file.data)
    if top and type(top.data) is not dict:
        hint = f"List its items one below another, under `{_LISTS[path]}:`."
        raise EpistemicError("unwritable", "the merge can't be recorded in this file.", hint, file=path)
    if top is None:  # only comments so far
        return _extended(file._replace(data=file.data + f"\n{_LISTS[path]}: []\n".encode()), path, items)
    editor = YamlEditor(YamlDocument(source, "section", ParsedYaml([top])))
    return file._replace(data=patched(source, editor.extend(top, {_LISTS[path]: items}, compact=False)))
