"""Finds the entries that an operation names. A write never guesses."""

from collections.abc import Container
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.model.fields import field_name
from epistemic.model.ids import index_key
from epistemic.model.vocabulary import KINDS, home_of, plural_of
from epistemic.query.engine.entry_names import suggest_id
from epistemic.store.database import Bindings
from epistemic.store.rows import READ_COLUMNS, entry_from
from epistemic.store.view import Head, View

_ENTRY_COLUMNS = ", ".join(f"e.{name}" for name in READ_COLUMNS)


def head_named(view: View, id: str, preferred: Container[str] = (), code: str = "dangling-ref") -> Head:
    """Where a node and an observation share the id, `preferred` kinds decide."""
    alike = view.find(id)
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


def entry_named(view: View, id: str, kind: str) -> Entry:
    head = head_named(view, id, (kind,), "unknown-id")
    if head.kind != kind:
        raise EpistemicError(
            "wrong-kind", f"{id} is among the {plural_of(head.kind)}, and not the {plural_of(kind)}."
        )
    return view.entries([head.serial])[0]


def serial_of(view: View, entry: Entry) -> int:
    return head_named(view, entry.id, (entry.kind,)).serial


def belief_named(view: View, id: str) -> Entry:
    """An entry under logic/: only those may change."""
    head = head_named(view, id, {found.kind for found in view.find(id) if is_belief(found)}, "unknown-id")
    if not is_belief(head):
        hint = "Log a new node that corrects it." if head.kind == "node" else "Add to it with a new entry."
        raise EpistemicError("append-only", f"{id} is part of the journey, which is never rewritten.", hint)
    return view.entries([head.serial])[0]


class Placed(NamedTuple):
    """An entry without its references, and the chunk that holds it."""

    entry: Entry
    serial: int
    position: int


def placed_in(view: View, path: str, *, id: str | None = None, position: int | None = None) -> list[Placed]:
    """The entries of a file, in order: all, those with this id, or those of one chunk."""
    bind = Bindings()
    if id is not None:  # by its key alone, so that the file is not gone through
        alike = _placed(view, f"e.key = {bind(index_key(id))}", bind)
        return [found for found in alike if (found.entry.id, found.entry.file) == (id, path)]
    within = "" if position is None else f" AND e.position = {bind(position)}"
    return _placed(view, f"e.file = {bind(path)}{within}", bind)


def last_in(view: View, path: str, *, but: str = "") -> Placed | None:
    """The last entry of a file that is not of that kind."""
    bind = Bindings()
    condition = f"e.file = {bind(path)} AND e.kind <> {bind(but)}"
    return next(iter(_placed(view, condition, bind, "ORDER BY e.position DESC, e.line DESC LIMIT 1")), None)


def _placed(view: View, condition: str, bind: Bindings, rest: str = "") -> list[Placed]:
    rows = view.select(f"e.position, {view.line()}, e.serial, {_ENTRY_COLUMNS}", condition, bind, rest)
    return [Placed(entry_from(row, line, ()), serial, at) for at, line, serial, *row in sorted(rows)]


def is_belief(entry: Head | Entry) -> bool:
    return entry.file.lower().startswith("logic/") and entry.kind != "section"


def kind_named(view: View, word: str) -> str:
    """A kind that lives under logic/, in every ARA or in this one."""
    known = {kind.name for kind in KINDS.values() if kind.home.startswith("logic/")}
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
    if fault := view.fault_in(path):
        hint = "Mend the file first: one that does not parse is not written to."
        raise EpistemicError(fault.code, fault.message, hint, file=path, line=fault.line)


def home_for(view: View, kind: str) -> str:
    """The official file or, where this ARA keeps the kind in another, that one."""
    official = KINDS[kind].home if kind in KINDS else ""
    if official and view.mode_of(official):
        return official
    bind = Bindings()
    held = view.select("e.file", f"e.kind = {bind(kind)}", bind, "LIMIT 1")
    others = (path for path in view.paths() if (home := home_of(path)) and home.kind == kind)
    return held[0][0] if held else next(others, official)
