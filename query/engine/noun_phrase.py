"""The words before a query's clauses: adjectives, then a kind."""

from collections.abc import Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.fields import field_name
from epistemic.model.kinds import KINDS, NODE_TYPES, plural_of
from epistemic.model.status import FALLEN, STANDINGS
from epistemic.query.engine.filters import Filter
from epistemic.query.language import syntax as s
from epistemic.query.language.keywords import CLAUSES, OPENINGS
from epistemic.store.view import View

_FILLERS = ("all", "the", "every")
_ANYTHING = ("entry", "entries", "everything", "anything")
_LONGEST_NOUN = 3


class Noun(NamedTuple):
    singular: str
    plural: str
    kind: str | None = None
    type: str | None = None
    """With a kind as well, either will do: `experiments` are those planned and those run."""

    def counted(self, count: int) -> str:
        return f"{count:,} {self.singular if count == 1 else self.plural}" if count else f"no {self.plural}"


ANY = Noun("entry", "entries")


def _nouns(kinds: Sequence[str], types: Sequence[str]) -> dict[str, Noun]:
    nouns = [Noun(type.replace("_", " "), plural_of(type), None, type) for type in types]
    nouns += [
        Noun(kind.replace("_", " "), plural_of(kind), kind, kind if kind == "experiment" else None)
        for kind in kinds
    ]
    return {
        field_name(word): noun for noun in nouns for word in (noun.singular, noun.plural, f"{noun.singular}s")
    }


_KNOWN = _nouns(list(KINDS), NODE_TYPES) | dict.fromkeys(_ANYTHING, ANY)


def read_subject(words: Sequence[s.Name], filter: Filter) -> tuple[Noun, list[str], list[s.Name]]:
    """The kind, SQL conditions for it, and the adjectives before it."""
    words = [word for word in words if word.text.lower() not in _FILLERS] or words
    if not words:
        return ANY, [], []
    found = _noun_ending(words, _KNOWN) or _noun_ending(words, nouns := nouns_in_use(filter.view))
    if not found:
        raise _unknown_kind(words, nouns, filter)
    noun, length = found
    adjectives = words[:-length]
    conditions = [is_of(noun, filter)]
    if (
        adjectives
        and (narrower := _noun_ending(adjectives, _KNOWN))
        and noun.kind == "node"
        and narrower[0].type
    ):
        conditions.append(is_of(narrower[0], filter))  # `dead end nodes`
        adjectives = adjectives[: -narrower[1]]
    if len(adjectives) > 1 and (
        phrase := " ".join(w.text.lower() for w in adjectives)
    ) in filter.view.values_of("status"):
        return noun, [*conditions, f"e.status = {filter.bind(phrase)}"], []
    return noun, conditions, list(adjectives)


def may_be_of_kind(words: Sequence[s.Name], kind: str) -> bool:
    """False only if the words surely name another kind."""
    noun, _ = _noun_ending(words, _KNOWN) or (ANY, 0)
    return noun == ANY or noun.kind == kind


def is_of(noun: Noun, filter: Filter) -> str:
    tests = [f"e.kind = {filter.bind(noun.kind)}"] if noun.kind else []
    tests += [f"(e.kind = 'node' AND e.type = {filter.bind(noun.type)})"] if noun.type else []
    return f"({' OR '.join(tests)})" if tests else "TRUE"


def in_state(word: s.Name, filter: Filter) -> str:
    """A status, standing or provenance, `stale`, or `live` for a belief that is still held."""
    value = word.text.casefold()
    if value == "there":  # how many claims are there
        return "TRUE"
    if value in STANDINGS:
        return filter.fields.standing.has(value)
    if value == "live":
        return f"coalesce(e.status, '') NOT IN ({', '.join(map(filter.bind, FALLEN))})"
    if value == "stale":
        from epistemic.audit.stale_observations import stale_observations

        return filter.db.among("e.serial", stale_observations(filter.view), filter.bind)
    fields = ("status", "provenance")
    for field in fields:
        if value in filter.choices[field]:
            return f"{filter.field(s.Name(field, True, word.span)).sql} = {filter.bind(value)}"
    in_use = {field: filter.in_use(field) for field in fields}
    for field, values in in_use.items():
        if value in values:
            return f"e.{field} = {filter.bind(value)}"
    if field_name(value) in _KNOWN:
        return is_of(_KNOWN[field_name(value)], filter)
    if filter.view.find(word.text):
        hint: str | None = f"Try: show {word.text}"
    elif value in filter.view.values_of("tags"):
        hint = f"It is a tag. Try: claims tagged {word.text}"
    else:
        choices = [choice for field in fields for choice in filter.choices[field]]
        hint = did_you_mean(
            value,
            [*choices, *STANDINGS, *in_use["status"], "stale", "live", *OPENINGS, "many"],
            "A query starts with a kind, as in `refuted claims`; `help` gives examples.",
        )
    raise EpistemicError("unknown-status", f"`{word.text}` is not a status.", hint, span=word.span)


def nouns_in_use(view: View) -> dict[str, Noun]:
    return _nouns(view.values_of("kind"), view.values_of("type")) | _KNOWN


def _noun_ending(words: Sequence[s.Name], nouns: dict[str, Noun]) -> tuple[Noun, int] | None:
    for length in range(min(len(words), _LONGEST_NOUN), 0, -1):
        if noun := nouns.get(field_name(" ".join(word.text for word in words[-length:]))):
            return noun, length
    return None


def _unknown_kind(words: Sequence[s.Name], nouns: dict[str, Noun], filter: Filter) -> EpistemicError:
    for count in range(1, len(words)):
        if _noun_ending(words[:count], nouns):  # the kind is right, and a keyword after it is not
            word = words[count]
            hint = did_you_mean(word.text, CLAUSES, "Try `where`, `about`, `tagged` or `depend on`.")
            return EpistemicError("syntax", f"did not expect `{word.text}` here.", hint, span=word.span)
    word = words[-1]
    if filter.view.find(word.text):
        return EpistemicError(
            "syntax", f"{word.text} is an id, not a query.", f"Try: show {word.text}", span=word.span
        )
    plurals = list(dict.fromkeys(noun.plural for noun in nouns.values()))
    tail = " ".join(word.text for word in words[-2:])
    hint = did_you_mean(word.text, [*plurals, *OPENINGS]) or did_you_mean(tail, plurals)
    if word.text.casefold() in (*filter.choices["status"], *STANDINGS):
        hint = f"Try: {word.text} claims"
    if word.text.casefold() in OPENINGS:
        hint = f"`{word.text}` must open the query, and something must follow it; `help` gives examples."
    hint = hint or f"There are {', '.join(plurals)}."
    return EpistemicError("unknown-kind", f"`{word.text}` is not a kind of entry.", hint, span=word.span)
