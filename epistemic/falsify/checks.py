"""What to test: each belief's clauses, from its own fields or from a checks file."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias

from epistemic.importers.evidence.file_discovery import EvidenceFile
from epistemic.importers.tested_on import tested_on_bases, tested_on_patterns
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.entities import Entry
from epistemic.model.fields import field_name
from epistemic.model.ids import match_key
from epistemic.model.kinds import Trait, kinds_with
from epistemic.model.text import joined_with

ChecksSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Mapping[str, Any]]
"""A checks file, or what one holds."""

KEYS = ("holds_when", "falsified_when", "tested_on")
MAX_CHECKS_BYTES = 4 << 20


@dataclass(frozen=True)
class Check:
    belief: Entry
    holds_when: str | None = None
    falsified_when: str | None = None
    tested_on: tuple[str, ...] = ()
    bases: tuple[str, ...] = ("",)
    """The folders in which `tested_on` is looked for."""
    named: bool = False
    """The user picked it out, by a checks file, `only` or `test`."""
    origins: Mapping[str, tuple[str | None, int | None]] = field(default_factory=dict)
    """The file and line of each clause that is not the belief's own."""
    packed: tuple[EvidenceFile, ...] = ()
    """What `tested_on` matches inside a store or an archive."""

    @classmethod
    def of(cls, belief: Entry, folder: str | None = None) -> "Check":
        bases = tested_on_bases(os.path.abspath(folder)) if folder else ("",)
        return cls(
            belief,
            belief.holds_when,
            belief.falsified_when,
            tested_on_patterns(belief.tested_on or ""),
            bases,
        )

    def origin(self, key: str) -> tuple[str | None, int | None]:
        return self.origins.get(key, (self.belief.file, self.belief.line))


def positions_of(
    id: str, checks: Sequence[Check], file: str | None = None, line: int | None = None
) -> list[int]:
    """The positions of the checks that an id names. There are several if an ARA holds that id twice."""
    ara, _, bare = id.strip().rpartition(":")
    if ara and (
        upstream := [n for n, c in enumerate(checks) if match_key(c.belief.id) == match_key(id.strip())]
    ):
        return upstream
    within = [(n, check.belief) for n, check in enumerate(checks) if ara in ("", check.belief.ara)]
    found = [(n, belief) for n, belief in within if belief.id.casefold() == bare.casefold()]
    found = found or [(n, belief) for n, belief in within if match_key(belief.id) == match_key(bare)]
    if not found:
        hint = did_you_mean(bare.upper().replace("O", "0"), (check.belief.id for check in checks))
        message = f"there is no {joined_with(kinds_with(Trait.TESTABLE), 'or')} {id}."
        raise EpistemicError("unknown-id", message, hint, file=file, line=line)
    if len(names := sorted({f"{belief.ara}:{belief.id}" for _, belief in found})) > 1:
        hint = f"Write one of {', '.join(names)}."
        raise EpistemicError("ambiguous-id", f"{id} names several entries.", hint, file=file, line=line)
    return [n for n, _ in found]


def only_these(checks: Sequence[Check], ids: Iterable[str]) -> list[Check]:
    places = {n for id in ids for n in positions_of(id, checks)}
    return [replace(checks[n], named=True) for n in sorted(places)]


class GivenClauses(NamedTuple):
    """What a checks file holds, or a mapping in its place."""

    file: str | None
    items: "list[_Item]"

    @classmethod
    def read(cls, source: ChecksSource | None) -> "GivenClauses":
        if source is None or isinstance(source, Mapping):
            return cls(None, list(_items_of(source or {})))
        return cls(os.fspath(source), list(_read(os.fspath(source))))

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(item[0] for item in self.items))


def overridden(checks: Sequence[Check], given: GivenClauses) -> list[Check]:
    """The checks with the given clauses in place of their own. What is left blank stays as it was."""
    file, items = given
    result, seen = list(checks), set[tuple[int, str]]()
    for id, id_line, label, value, line in items:
        places = positions_of(id, checks, file, id_line)
        if label is None:
            if value is not None:
                hint = f"Write {id}: {{falsified_when: …}}"
                raise EpistemicError(
                    "invalid-checks", f"{id} needs named clauses.", hint, file=file, line=line
                )
            continue
        if (key := field_name(label)) not in KEYS:
            hint = did_you_mean(key, KEYS, f"The keys are {', '.join(KEYS)}.") or ""
            raise EpistemicError("invalid-checks", f"there is no key {label}.", hint, file=file, line=line)
        if (places[0], key) in seen:
            raise EpistemicError("invalid-checks", f"{id} has {key} twice.", file=file, line=line)
        seen.add((places[0], key))
        if value is not None and value != "":
            for n in places:
                result[n] = _with(result[n], key, value, file, line)
    return result


def _with(check: Check, key: str, value: Any, file: str | None, line: int | None) -> Check:
    check = replace(check, named=True, origins={**check.origins, key: (file, line)})
    if key == "tested_on" and not isinstance(value, dict):
        patterns = (
            tuple(map(str, value)) if isinstance(value, list | tuple) else tested_on_patterns(str(value))
        )
        beside = (os.path.dirname(os.path.abspath(file)),) if file else ()
        return replace(check, tested_on=patterns, bases=beside + check.bases)
    if isinstance(value, list | dict):
        hint = "Put the clause between single quotes."
        raise EpistemicError("invalid-checks", f"{key} must be text.", hint, file=file, line=line)
    clause = str(value).strip().strip("`")
    return replace(check, holds_when=clause) if key == "holds_when" else replace(check, falsified_when=clause)


# An id and its line; then a key, its value and its line. The key is None where the id has no keys.
_Item: TypeAlias = tuple[str, int | None, str | None, Any, int | None]


def _items_of(source: Mapping[str, Any]) -> Iterator[_Item]:
    for id, clauses in source.items():
        for key, value in clauses.items() if isinstance(clauses, Mapping) else [(None, clauses)]:
            yield id, None, key, value, None


def _read(file: str) -> Iterator[_Item]:
    from epistemic.importers.yaml_values import load

    try:
        with open(file, "rb") as stream:
            data = stream.read(MAX_CHECKS_BYTES + 1)
    except OSError as error:
        hint = "`epistemic validate EVIDENCE --draft` writes a checks file."
        raise EpistemicError("invalid-checks", f"{error.strerror}.", hint, file=file) from None
    if len(data) > MAX_CHECKS_BYTES:
        raise EpistemicError(
            "too-large", f"a checks file may hold up to {MAX_CHECKS_BYTES >> 20} MB.", file=file
        )
    document, source = load(file, data)
    if document is None or document.data is None:
        return
    if not isinstance(document.data, dict):
        hint = "Write C04: {falsified_when: …}"
        raise EpistemicError("invalid-checks", "this should map ids to clauses.", hint, file=file, line=1)
    for id, clauses in document.data.items():
        id_line = source.line_at(clauses.key_start)
        for key, value in clauses.data.items() if isinstance(clauses.data, dict) else [(None, clauses)]:
            yield id, id_line, key, value.plain(), source.line_at(value.key_start)
