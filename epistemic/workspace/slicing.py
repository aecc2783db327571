"""Makes the files of a slice: a part of an ARA that stands alone, and holds only what its PAPER.md lists."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from urllib.parse import quote

from epistemic.export.empty_ara import EVIDENCE_INDEX, PAPER, required_files
from epistemic.export.partial_files import partial_file, session_stub
from epistemic.importers.id_lists import read_id_list
from epistemic.model.ara_files import REGULAR_MODES, File
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import MARKDOWN_FIELDS, YAML_FIELDS, Shape, as_text
from epistemic.model.ids import index_key, match_key
from epistemic.model.kinds import TREE, LinkType
from epistemic.model.text import some_of
from epistemic.store.view import View
from epistemic.store.where import Where
from epistemic.workspace.slice_evidence import SliceEvidence
from epistemic.workspace.slice_paper import SliceContents, slice_paper
from epistemic.workspace.slice_pins import pinned_files
from epistemic.workspace.slice_selection import entries_needed

_ID_FIELDS = {f.name for f in (*YAML_FIELDS, *MARKDOWN_FIELDS) if f.shape is Shape.IDS} | {"promoted_to"}
_FIELD_FOR = {f.link: f.name for f in reversed(YAML_FIELDS) if f.shape is Shape.IDS and not f.inverse}
_COMMENTS_AFTER_A_BLANK_LINE = re.compile(
    rb"\n[ \t\r]*\n((?:<!--(?:(?!-->).)*+-->[ \t\r]*\n)++)\Z", re.DOTALL
)


def slice_files(
    view: View, query: str, chosen: list[EntryHeader], include_ignored: bool, found: list[Diagnostic]
) -> list[File]:
    """Warnings are added to `found`."""
    edge_lists = {head.serial for head in view.find("#edges") if not head.file.lower().endswith(".md")}
    needed = view.entries([head.serial for head in view.heads(entries_needed(view, chosen) - edge_lists)])
    ara = view.only_ara()
    entries = [entry for entry in needed if entry.ara == ara]
    pinned = {file.path: file for file in pinned_files(view, needed)}
    evidence = SliceEvidence(view, include_ignored)
    entries = [_with_tested_on(entry, evidence.add(entry)) for entry in entries]
    entries = evidence.without_cited_trackers(entries)
    whole = _whole_files(view, entries) | evidence.files
    entries = _with_entries_implied(view, entries, whole)
    kept, picked = {entry.serial for entry in entries}, {head.serial for head in chosen}
    left = [head for head in view.heads_where() if head.serial not in kept]
    absent = {match_key(head.id) for head in left} - {match_key(entry.id) for entry in entries}
    edges = _links_in_edge_lists(view, edge_lists)
    entries = [_without_comments_on_next_entry(view, entry) for entry in entries]
    entries = [_without_links_to(_with_links(entry, edges[entry.serial]), absent) for entry in entries]
    contents = SliceContents(
        query,
        chosen=[entry for entry in entries if entry.serial in picked],
        brought=[entry for entry in entries if entry.serial not in picked],
        files=sorted({*whole, *pinned} - {entry.file for entry in entries}),
        left=left,
        cited=_cited_among(left, entries),
        evidence_left=evidence.left,
    )
    paper = slice_paper(view, contents, [entry for entry in entries if entry.file == PAPER])
    files = [File(PAPER, paper.encode()), *whole.values(), *pinned.values()]
    files += _partial_files(
        [entry for entry in entries if entry.file != PAPER and entry.file not in whole], found
    )
    for default in (_evidence_index(view, entries), *required_files("")):
        if default.path.lower() not in {file.path.lower() for file in files}:
            files.append(default)
    if evidence.left:
        message = f"the slice lacks evidence that its entries are tested on: {some_of(list(evidence.left))}."
        found.append(Diagnostic("evidence-left-out", message, hint=f"Its {PAPER} says why."))
    return files


def _whole_files(view: View, entries: list[Entry]) -> dict[str, File]:
    """The evidence that is kept, and the code that kept entries refer to."""
    paths = {entry.file for entry in entries if entry.kind == "evidence"}
    paths |= {path for entry in entries for path in entry.code_files}
    files = filter(None, map(view.file, sorted(paths)))
    return {file.path: file for file in files if file.mode in REGULAR_MODES}


def _with_entries_implied(view: View, entries: list[Entry], whole: dict[str, File]) -> list[Entry]:
    """Adds what the files would hold anyway: all the entries of a whole file, and a revision's session."""
    by_serial = {entry.serial: entry for entry in entries}
    for path in whole:
        for entry in view.entries_where(Where(file=path)):
            by_serial.setdefault(entry.serial, entry)
    for path in {entry.file for entry in entries if entry.kind == "revision"}:
        for session in view.entries_where(Where("session", file=path)):
            by_serial.setdefault(session.serial, session_stub(session))
    return [by_serial[head.serial] for head in view.heads(by_serial)]


def _partial_files(entries: list[Entry], found: list[Diagnostic]) -> Iterator[File]:
    for path, own in groupby(entries, lambda entry: entry.file):
        file, altered = partial_file(path, list(own))
        if altered:
            message = f"{altered.id} has no official form, so it may read differently in the slice."
            found.append(Diagnostic("not-canonical", message, path, altered.line))
        # The official tools look for the tree under this one name.
        yield file._replace(path=TREE) if path.lower().startswith(TREE.removesuffix("aml")) else file


def _evidence_index(view: View, entries: list[Entry]) -> File:
    """An index of the evidence that is kept, with the kept entries that each file verifies."""
    ids = {entry.serial: entry.id for entry in entries}
    paths = {entry.serial: entry.file for entry in entries if entry.kind == "evidence"}
    verified = defaultdict(list)
    for link in view.links([LinkType.VERIFIES], sources=paths):
        if link.target in ids:
            verified[link.source].append(ids[link.target])
    lines = ["# Evidence\n\n| File | Claims |\n|---|---|\n"]
    for serial, path in paths.items():
        name = (
            quote(path.partition("/")[2]) if "|" in path or not path.isprintable() else path.partition("/")[2]
        )
        lines.append(f"| {name} | {', '.join(dict.fromkeys(verified[serial]))} |\n")
    return File(EVIDENCE_INDEX, "".join(lines).encode())


def _cited_among(left: list[EntryHeader], entries: list[Entry]) -> list[EntryHeader]:
    """The entries left out that a kept one links to. Its references still name them."""
    keys = {
        match_key(name.rpartition("#")[2])
        for entry in entries
        for reference in entry.references
        if reference.type is not LinkType.MENTIONS
        for name in filter(None, (reference.target, reference.source))
    }
    return [head for head in left if match_key(head.id) in keys and head.kind != "section"]


def _links_in_edge_lists(view: View, edge_lists: set[int]) -> dict[int, list[tuple[str, str]]]:
    """A tree's list of `edges` stays behind. This gives, by its source, the field and id for each link."""
    edges = defaultdict(list)
    for link, source, _, target_id, _, _ in view.links_stated_by(edge_lists):
        edges[source].append((_FIELD_FOR.get(LinkType(link), link), target_id))
    return edges


def _without_comments_on_next_entry(view: View, entry: Entry) -> Entry:
    """Comments that stand apart from an entry and directly above the next heading may be about that one."""
    if not (entry.comments and entry.file.lower().endswith(".md")):
        return entry
    found = _COMMENTS_AFTER_A_BLANK_LINE.search(view.chunk(entry.file, entry.position)[0])
    if not found or not view.count(Where(file=entry.file, position=entry.position + 1), up_to=1):
        return entry
    return replace(entry, comments=entry.comments[: -found[1].count(b"-->")])


def _with_tested_on(entry: Entry, patterns: str | None) -> Entry:
    return entry if patterns is None else replace(entry, fields=entry.fields | {"tested_on": patterns})


def _with_links(entry: Entry, links: list[tuple[str, str]]) -> Entry:
    fields = dict(entry.fields)
    for name, id in links:
        ids = fields.get(name) or []
        ids = ids if isinstance(ids, list) else [ids]
        fields[name] = ids if id in ids else [*ids, id]
    return replace(entry, fields=fields)


def _without_links_to(entry: Entry, absent: set[str]) -> Entry:
    """A link to an entry that stays behind would dangle, so its id moves to `left_out`."""
    fields, dropped = dict(entry.fields), []
    for name in fields.keys() & _ID_FIELDS:
        items = fields[name] if isinstance(fields[name], list) else [fields[name]]
        ids = [id for item in items for id in read_id_list(as_text(item) or "").ids]
        if gone := [id for id in ids if match_key(id.rpartition("#")[2]) in absent]:
            dropped += gone
            fields[name] = [id for id in ids if id not in gone]
            if not fields[name]:
                del fields[name]
    if entry.kind == "node" and (evidence := fields.get("evidence")):  # it may list claims beside its prose
        items = evidence if isinstance(evidence, list) else str(evidence).split(", ")
        if gone := [item for item in items if isinstance(item, str) and match_key(item) in absent]:
            dropped += gone
            fields["evidence"] = [item for item in items if item not in gone]
    if entry.status == "promoted" and "promoted_to" not in fields:
        fields.setdefault("promoted", True)
    if dropped:
        dropped += filter(None, (as_text(fields.get("left_out")) or "").split(", "))  # a slice of a slice
        fields["left_out"] = ", ".join(sorted(set(dropped), key=index_key))
    return replace(entry, fields=fields)
