"""Finds the entries and files that an operation names. A write needs exact ids, and never guesses."""

from collections.abc import Container
from dataclasses import replace

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry, EntryHeader
from epistemic.model.fields import field_name
from epistemic.model.ids import index_key
from epistemic.model.kinds import LOGIC_KINDS, home_of, kind_of, plural_of
from epistemic.model.upstream_names import shown_name, split_foreign_id
from epistemic.query.engine.entry_names import suggest_id
from epistemic.store.view import View
from epistemic.store.where import Not, Where


def head_named(
    view: View, id: str, preferred: Container[str] = (), code: str = "dangling-ref"
) -> EntryHeader:
    """The one entry with exactly this id. Where two kinds share the id, the `preferred` kinds decide.

    An entry of another ARA is given with its whole name, such as `lab:C05`, as its id.
    """
    alike = view.find(id)
    if not alike and (foreign := split_foreign_id(id)):
        alike = _foreign_heads(view, *foreign, code)
    exact = [head for head in alike if head.id == id]
    if not exact:
        meant = alike[0].id if alike else suggest_id(view, id)
        hint = f"Did you mean {meant}? A write needs the exact id." if meant else "Record that entry first."
        raise EpistemicError(code, f"there is no {id}.", hint)
    exact = [head for head in exact if head.kind in preferred] or exact
    if exact[0].duplicate:
        places = ", ".join(f"{head.file}:{head.line}" for head in exact)
        raise EpistemicError(
            "duplicate-id", f"{id} names the entries at {places}.", "Give one a new id first."
        )
    return exact[0]


def _foreign_heads(view: View, name: str, id: str, code: str) -> list[EntryHeader]:
    if not (aras := view.aras_named(name)):
        hint = did_you_mean(name, view.pin_names(), f"Pin it first: epistemic use SOURCE --as {name}")
        raise EpistemicError(code, f"{name} is neither pinned nor in the store.", hint)
    theirs, name = view.within(*aras), shown_name(aras[0])
    if not (heads := theirs.find(id)):
        meant = suggest_id(theirs, id)
        hint = f"Did you mean {name}:{meant}?" if meant else "If it is new there, run `epistemic update`."
        raise EpistemicError(code, f"there is no {id} in {name}.", hint)
    return [replace(head, id=f"{name}:{head.id}") for head in heads]


def refuse_foreign(view: View, head: EntryHeader) -> None:
    if head.ara and head.ara not in view.aras:
        hint = "To dispute it, use `contradict`, or `validate --only` with --record."
        raise EpistemicError(
            "read-only", f"{head.id} is an entry of {shown_name(head.ara)}, and read-only here.", hint
        )


def entry_named(view: View, id: str, kind: str) -> Entry:
    """The whole entry with this id, which must be of this kind."""
    head = head_named(view, id, (kind,), "unknown-id")
    refuse_foreign(view, head)
    if head.kind != kind:
        raise EpistemicError(
            "wrong-kind", f"{id} is among the {plural_of(head.kind)}, and not the {plural_of(kind)}."
        )
    return view.entry(head.serial)


def belief_named(view: View, id: str) -> Entry:
    """The entry under logic/ with this id. Only those may be revised."""
    head = head_named(view, id, {found.kind for found in view.find(id) if found.is_revisable}, "unknown-id")
    refuse_foreign(view, head)
    if not head.is_revisable:
        hint = "Log a new node that corrects it." if head.kind == "node" else "Add to it with a new entry."
        raise EpistemicError("append-only", f"{id} is part of the journey, which is never rewritten.", hint)
    return view.entry(head.serial)


def entries_with_id(view: View, path: str, id: str) -> list[Entry]:
    """The entries of one file that have exactly this id, in order and without their references."""
    alike = view.read(Where(key=[index_key(id)]))  # by key alone, or the whole file would be scanned
    found = (entry for entry in alike if (entry.id, entry.file) == (id, path))
    return sorted(found, key=lambda entry: entry.line)


def last_entry_in(view: View, path: str, *, except_kind: str = "") -> Entry | None:
    """The last entry of a file, without its references."""
    return next(iter(view.read(Where(kind=Not(except_kind), file=path), "last in file", 1)), None)


def kind_named(view: View, word: str) -> str:
    """The kind that this word names, among those that live under logic/ in every ARA or in this one."""
    known = set(LOGIC_KINDS)
    if field_name(word) not in known:
        homes = filter(None, map(home_of, view.paths_from("logic/")))
        known |= {home.kind for home in homes} - {"section"}
    for kind in known:
        if field_name(word) in (kind, field_name(plural_of(kind))):
            return kind
    listing = f"There are dead_end, {', '.join(sorted(known))}."
    raise EpistemicError(
        "unknown-kind", f"this ARA keeps no `{word}` under logic/.", did_you_mean(word, known, listing)
    )


def refuse_unparsed(view: View, path: str) -> None:
    """Refuses a write to a file that did not parse."""
    if fault := view.fault_in(path):
        hint = "Mend the file first: one that does not parse is not written to."
        raise EpistemicError(fault.code, fault.message, hint, file=path, line=fault.line)


def file_for_kind(view: View, kind: str) -> str:
    """Where a new entry goes: the official file or, if this ARA keeps the kind in another, that one."""
    official = kind_of(kind).home
    if official and view.mode_of(official):
        return official
    held: list[str] = view.column("file", Where(kind=kind), limit=1)
    others = (path for path in view.paths() if (home := home_of(path)) and home.kind == kind)
    return held[0] if held else next(others, official)
