"""Finds the entries that an id or a quoted title names."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable

from epistemic.model.diagnostics import EpistemicError, Span, nearest
from epistemic.model.entities import EntryHeader
from epistemic.model.ids import LONGEST_UNCUT_SLUG, index_key, slug
from epistemic.model.text import some_of
from epistemic.model.upstream_names import is_pin_key, owner_of, shown_name
from epistemic.query.language import syntax as s
from epistemic.store.database import Bindings
from epistemic.store.text_index import MOST_TERMS, searchable, words_of
from epistemic.store.view import View

_LOOKALIKES = str.maketrans("OoIl", "0011")
_NEIGHBOURS = 200
_INNER_WORD = re.compile(r"(?<=[ -/:-@])[a-z0-9]+(?=[ -/:-@])")  # between ASCII spaces or punctuation


class EarlierView(View, ABC):
    """A view of the past, in which an id of today may name nothing yet."""

    present: View

    @abstractmethod
    def caveats(self, serials: Iterable[int], kinds: Collection[str] = ()) -> list[str]:
        """What the records can't tell about these entries, or about others of these kinds."""


def caveats_of(view: View, serials: Iterable[int], kinds: Collection[str] = ()) -> list[str]:
    return view.caveats(serials, kinds) if isinstance(view, EarlierView) else []


def entries_named(view: View, name: s.Name | s.Constant, *, in_one_ara: bool = True) -> list[EntryHeader]:
    """The entries with this id or title: several if the id is a duplicate, and none only under `as of`."""
    if isinstance(view, EarlierView):
        return view.heads(head.serial for head in entries_named(view.present, name, in_one_ara=in_one_ara))
    ara, colon, id = name.text.rpartition(":")
    chosen = [held for held in view.aras if held == ara] or [
        held for held in view.aras if held.lower() == ara.lower()
    ]
    quoted = isinstance(name, s.Constant)
    if colon and " " not in ara and (len(view.aras) == 1 or not chosen):
        chosen = view.aras_named(ara, at_any_depth=True) or chosen
        if len(chosen) > 1 and is_pin_key(chosen[0]):
            raise _ambiguous_pin(view, name, chosen, id)
    if colon and chosen:
        view = view.within(*chosen)
    else:
        id = name.text
    found = view.find(id) or (_titled(view, id) if quoted else [])
    if not found:
        raise _unknown(view, id, name.span)
    places = list(dict.fromkeys(map(view.name_of, found)))
    distinct_ids = len({(head.ara, head.id) for head in found}) > len({head.ara for head in found})
    if distinct_ids or (in_one_ara and len(places) > 1):
        listed = ", ".join(places[:8]) + (", …" if len(places) > 8 else "")
        raise EpistemicError(
            "ambiguous-id", f"{name.text} could be {listed}.", "Name one of them.", span=name.span
        )
    return found


def _ambiguous_pin(view: View, name: s.Name | s.Constant, keys: list[str], id: str) -> EpistemicError:
    owned = (f"{owner_of(key)}:" * (len(view.aras) > 1) + f"{shown_name(key)}:{id}" for key in keys)
    message = f"{name.text} could be {some_of(list(owned), 8)}."
    return EpistemicError("ambiguous-id", message, "Name one of them.", span=name.span)


def _titled(view: View, text: str) -> list[EntryHeader]:
    """The closest fit wins: a whole title, then a term's name, then part of a title."""
    if len(slug(text)) < LONGEST_UNCUT_SLUG:
        alike = (head for head in _with_in_title(view, text, text) if slug(head.title) == slug(text))
        if exact := [head for head in alike if head.kind != "section"]:
            return exact
    # The first and last words may be parts of words, which the text index does not hold.
    holding = _with_in_title(view, text, *_INNER_WORD.findall(text.lower()))
    whole = [head for head in holding if slug(head.title) == slug(text)]
    terms = [head for head in holding if head.kind == "concept"]
    leading = [head for head in terms if slug(head.title.partition("(")[0]) == slug(text)]
    entries = [head for head in holding if head.kind != "section"]
    return (
        [head for head in whole if head.kind != "section"] or leading or terms or whole or entries or holding
    )


def _with_in_title(view: View, text: str, *phrases: str) -> list[EntryHeader]:
    """The entries whose titles hold this text, among those that have all the phrases."""
    bind, db = Bindings(), view.db
    condition = db.call("contains", db.call("fold", "e.title"), db.call("fold", bind(text)))
    if words := list(filter(None, (words_of(searchable(phrase)) for phrase in phrases[:MOST_TERMS]))):
        condition += (
            f" AND e.serial IN (SELECT serial FROM ({db.matching(words, [], bind, every=True)}) AS found)"
        )
    return view.heads(serial for (serial,) in view.select("e.serial", condition, bind))


def _unknown(view: View, id: str, span: Span) -> EpistemicError:
    where = shown_name(view.aras[0]) if len(view.aras) == 1 else "this store"
    ara, colon, _ = id.rpartition(":")
    if colon and " " not in id:
        names = list(map(shown_name, view.with_upstream().searched))
        meant = nearest(ara, names)
        hint = f"Did you mean {meant}?" if meant else f"There is {some_of(names, 20)}."
        return EpistemicError("unknown-ara", f"there is no ARA named {ara} here.", hint, span=span)
    meant = suggest_id(view, id)
    hint = f"Did you mean {meant}?" if meant else f'To search the text, ask: entries about "{id}"'
    return EpistemicError("unknown-id", f"there is no {id} in {where}.", hint, span=span)


def suggest_id(view: View, id: str) -> str | None:
    """Tries typing errors that string similarity would miss, then the ids that sort nearby."""
    head, tail = id[:1], id[1:]
    digits = tail.translate(_LOOKALIKES)
    for guess in (
        head + digits,
        head + digits.strip("0"),
        head + digits[::-1],
        id.replace("-", ""),
        "O" + digits,
    ):
        if (guess[0] == head or head == "0") and (found := view.find(guess)):
            return found[0].id
    nearby: list[str] = []
    for comparison, direction in (("<=", "DESC"), (">", "ASC")):
        bind = Bindings()
        condition = f"e.key {comparison} {bind(index_key(id))} AND e.kind <> 'section'"
        nearby += [
            row[0]
            for row in view.select("e.id", condition, bind, f"ORDER BY e.key {direction} LIMIT {_NEIGHBOURS}")
        ]
    return nearest(id, nearby)
