"""Works out which entries each reference names, and which ids are duplicates."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Set
from typing import Any, NamedTuple

from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType
from epistemic.model.upstream_names import is_pin_key, split_foreign_id
from epistemic.store.database import Bindings, Database
from epistemic.store.entry_rows import local_reading
from epistemic.store.foreign_links import AraResolver, note_targets

LINK_COLUMNS = ("ara", "owner", "number", "source", "target", "type", "source_id", "target_id")
_BATCH = 10_000  # entries whose references are held at once
_NAMED_BY_PATH = ("section", "evidence")


class Candidate(NamedTuple):
    serial: int
    id: str
    kind: str
    file: str


def resolve(reference: str, link: str, owner_kind: str, candidates: list[Candidate]) -> list[Candidate]:
    """Among the entries whose ids differ at most in case and padding, those that a reference means."""
    if len(candidates) == 1 and candidates[0].id == reference and candidates[0].kind not in _NAMED_BY_PATH:
        return candidates
    place, _, name = reference.rpartition("#")
    if place:
        fitting = [c for c in candidates if same_place(place, c.file)]
    else:
        fitting = [c for c in candidates if c.kind not in _NAMED_BY_PATH or _names_file(name, c)]
    exact = [c for c in fitting if c.id == name or c.kind in _NAMED_BY_PATH]
    if not exact and link != LinkType.MENTIONS and len({c.id for c in fitting}) == 1:
        exact = fitting  # in prose, H1 is seldom H01
    if len(exact) < 2:
        return exact
    likely = {LinkType.CHILD_OF: "node", LinkType.BOUND_TO: "node", LinkType.DEPENDS_ON: owner_kind}
    return [c for c in exact if c.kind == likely.get(LinkType(link))] or exact


def same_place(place: str, file: str) -> bool:
    """People cite a file from wherever they stand: `claims.md`, `ara/logic/claims.md`, or just `trace`."""
    place, file = f"/{place.lower()}", f"/{file.lower()}"
    return file.endswith(place) or place.endswith(file) or file.startswith(f"{place}/")


def _names_file(name: str, candidate: Candidate) -> bool:
    return candidate.kind == "evidence" and name.lower() != "readme.md" and same_place(name, candidate.file)


def relink(db: Database, ara: str, owners: Set[int], keys: Collection[str], *, older_too: bool) -> None:
    """Links these new entries and, with `older_too`, all that name a key whose entries have come or gone."""
    in_order, candidates, flagged = sorted(owners), dict[str, list[Candidate]](), set[int]()
    for start in range(0, len(owners) or 1, _BATCH):
        named = () if start else keys  # the first batch also sees to the keys
        references = _references(
            db, ara, in_order[start : start + _BATCH], named if older_too else (), owners
        )
        db.run_many(
            "DELETE FROM link WHERE ara = ? AND owner = ? AND number = ?",
            ((ara, row[0], row[3]) for row in references if row[0] not in owners),
        )
        wanted = {key for row in references for key in (row[6], row[8]) if key and key not in candidates}
        found, duplicates = _candidates(db, ara, wanted.union(named))
        candidates |= found
        flagged |= duplicates
        foreign = {} if db.is_outdated else _foreign_candidates(db, ara, references)
        db.insert("link", LINK_COLUMNS, _links(ara, references, candidates, foreign))
    db.run_many(
        "UPDATE entry SET duplicate = ? WHERE ara = ? AND serial = ?",
        [(now, ara, serial) for serial, now in _duplicates(candidates, keys) if now != (serial in flagged)],
    )


def link_again(db: Database, ara: str, owners: Collection[int]) -> None:
    """Makes the links of these entries afresh, after a change to another ARA that they name."""
    if owners:
        bind = Bindings()
        db.run(f"DELETE FROM link WHERE ara = {bind(ara)} AND {db.among('owner', owners, bind)}", bind)
        relink(db, ara, set(owners), (), older_too=False)


def _foreign_candidates(db: Database, ara: str, references: list[Any]) -> dict[str, list[list[Candidate]]]:
    """For each id such as `lab:C05` whose ARA is there, the candidates in each copy of that ARA."""
    ends = [
        (text, *split, row[0], row[3])
        for row in references
        for text in (row[5], row[7])
        if (split := split_foreign_id(text))
    ]
    if not ends:
        return {}
    resolver = AraResolver(db)
    aras = {name: resolver.aras_named(ara, name) for name in {end[1] for end in ends}}
    note_targets(db, ((aras[name][0], index_key(id), ara, owner, n) for _, name, id, owner, n in ends))
    keys = defaultdict(set)
    for _, name, id, _, _ in ends:
        for other in filter(resolver.exists, aras[name]):
            keys[other].add(index_key(id))
    found = {}
    for other in sorted(keys):
        if other != ara and not is_pin_key(other):  # so that its writer can't add or drop an entry unseen
            db.lock_ara(other)
        found[other] = _candidates(db, other, keys[other])[0]
    return {
        text: [found[other].get(index_key(id), []) for other in aras[name] if other in found]
        for text, name, id, _, _ in ends
        if aras[name][0] in found
    }


def _references(
    db: Database, ara: str, owners: Collection[int], keys: Collection[str], new: Collection[int]
) -> list[Any]:
    """Those that the owners state, and those of any entry but the `new` that name one of these keys."""
    bind = Bindings()
    select = (
        "SELECT r.owner, e.id, e.kind, r.number, r.type, r.source, r.source_key, r.target, r.target_key"
        f" FROM reference AS r CROSS JOIN entry AS e WHERE r.ara = {bind(ara)}"
        " AND e.ara = r.ara AND e.serial = r.owner"
    )
    owned = db.among("r.owner", owners, bind)
    naming = (
        f"{db.among(end, keys, bind)} AND {end} IS NOT NULL AND NOT {db.among('r.owner', new, bind)}"
        for end in (("r.target_key", "r.source_key") if keys else ())
    )
    rows = db.rows(" UNION ALL ".join(f"{select} AND {condition}" for condition in (owned, *naming)), bind)
    return list(dict.fromkeys(rows)) if keys else rows


def _candidates(db: Database, ara: str, keys: Collection[str]) -> tuple[dict[str, list[Candidate]], set[int]]:
    bind = Bindings()
    sql = f"SELECT key, duplicate, serial, id, kind, file FROM entry WHERE ara = {bind(ara)}"
    by_key: dict[str, list[Candidate]] = defaultdict(list)
    flagged = set()
    for key, duplicate, serial, id, kind, file in db.rows(f"{sql} AND {db.among('key', keys, bind)}", bind):
        by_key[key].append(Candidate(serial, id, kind, file))
        if duplicate:
            flagged.add(serial)
    return by_key, flagged


def _links(
    ara: str,
    references: Iterable[Any],
    candidates: dict[str, list[Candidate]],
    foreign: dict[str, list[list[Candidate]]],
) -> Iterator[tuple[Any, ...]]:
    def named(text: str, key: str, link: str, kind: str) -> list[Candidate]:
        if ":" not in text:
            return resolve(text, link, kind, candidates.get(key, []))
        if text in foreign:
            return [c for copy in foreign[text] for c in resolve(text.partition(":")[2], link, kind, copy)]
        return resolve(local_reading(link, text), link, kind, candidates.get(key, []))

    for owner, id, kind, number, link, source, source_key, target, target_key in references:
        own = [(owner, id, kind, "")]
        for start, start_id, _, _ in named(source, source_key, link, kind) if source else own:
            for end, end_id, _, _ in named(target, target_key, link, kind) if target else own:
                if start != end or link == LinkType.DEPENDS_ON:
                    yield ara, owner, number, start, end, link, start_id, end_id


def _duplicates(candidates: dict[str, list[Candidate]], keys: Iterable[str]) -> Iterator[tuple[int, bool]]:
    """A node and an observation may both be O01; two claims may not both be C17."""
    for key in keys:
        alike = candidates.get(key, [])
        counts = Counter((c.kind, c.id) for c in alike) if len(alike) > 1 else None
        for c in alike:
            yield c.serial, counts is not None and c.kind != "section" and counts[c.kind, c.id] > 1
