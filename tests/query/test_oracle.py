"""The compiled SQL against plain Python, on seeded random graphs with cycles."""

import random
from itertools import pairwise

import pytest

from epistemic.audit.standing import standings

STATUSES = ("supported", "supported", "supported", "hypothesis", "refuted", "withdrawn")
TAGS = ("red", "green", "blue")


def random_claims(chance):
    ids = [f"C{number:02}" for number in chance.sample(range(1, 130), chance.randint(4, 18))]
    most = chance.randint(1, 3)
    return {
        id: {
            "status": chance.choice(STATUSES),
            "tags": chance.sample(TAGS, chance.randint(1, 2)),
            "weight": chance.choice([None, 1, 2, 10]),
            "dependencies": chance.sample(ids, chance.randint(0, most)),
            "acknowledged": chance.sample(ids, chance.choice([0, 0, 1, 2])),
        }
        for id in ids
    }


def as_files(claims):
    lines = []
    for id, fields in claims.items():
        lines.append(f"## {id}: A claim\n- **Proof**: see the log")
        texts = {
            name: ", ".join(value) if isinstance(value, list) else value for name, value in fields.items()
        }
        lines += [f"- **{name.title()}**: {text}" for name, text in texts.items() if text]
    return {"logic/claims.md": "\n".join(lines) + "\n"}


def depths_from(start, step):
    depths, frontier = {start: 0}, [start]
    for near in frontier:
        for far in step(near):
            if far not in depths:
                depths[far] = depths[near] + 1
                frontier.append(far)
    del depths[start]
    return depths


def nearest(starts, step):
    each = [depths_from(start, step) for start in starts]
    return {id: min(depths[id] for depths in each if id in depths) for depths in each for id in depths}


@pytest.fixture
def graphs(stored):
    def each():
        for seed in range(25):
            chance = random.Random(seed)
            claims = random_claims(chance)
            yield chance, claims, stored(as_files(claims))

    return each()


def test_walks_from_any_starts(graphs):
    for chance, claims, store in graphs:
        order = list(claims)
        premises = {id: claim["dependencies"] for id, claim in claims.items()}
        dependents = {id: [other for other in claims if id in premises[other]] for id in claims}
        for count in (1, 1, 2, 2, 3, 4):
            starts = chance.sample(order, count)
            forms = (
                ("which claims {}depend on {named}", dependents),
                ("what does {named} {}depend on", premises),
            )
            for form, steps in forms:
                depths = nearest(starts, steps.get)
                wanted = sorted(depths, key=lambda id: (depths[id], order.index(id)))
                rows = store.query(form.format("", named=", ".join(starts))).rows
                assert [(row["id"], row["depth"]) for row in rows] == [(id, depths[id]) for id in wanted]
                for row in (row for row in rows if row["depth"] > 1):
                    before = nearest([start for start in starts if start != row["id"]], steps.get)
                    assert row["id"] in steps[row["via"]]
                    assert before[row["via"]] == row["depth"] - 1
                direct = store.query(form.format("directly ", named=", ".join(starts))).ids
                assert direct == [id for id in wanted if depths[id] == 1]


def test_paths_and_cycles(graphs):
    for chance, claims, store in graphs:
        premises = {id: claim["dependencies"] for id, claim in claims.items()}
        reach = {id: depths_from(id, premises.get) for id in claims}
        for start, end in (chance.sample(list(claims), 2) for _ in range(6)):
            path = store.query(f"path from {start} to {end}").ids
            assert len(path) == reach[start].get(end, -1) + 1
            assert not path or (path[0], path[-1]) == (start, end)
            assert all(later in premises[earlier] for earlier, later in pairwise(path))
        knots = {frozenset([id, *(other for other in reach[id] if id in reach[other])]) for id in claims}
        knots = {knot for knot in knots if len(knot) > 1 or min(knot) in premises[min(knot)]}
        assert {frozenset(row["ids"]) for row in store.query("cycles")} == knots


def test_clauses_compose(graphs):
    for chance, claims, store in graphs:
        tag, other = chance.sample(TAGS, 2)
        dependents = {id: [o for o in claims if id in claims[o]["dependencies"]] for id in claims}
        reached = nearest([id for id in claims if tag in claims[id]["tags"]], dependents.get)
        wanted = [
            id
            for id, claim in claims.items()
            if id in reached and other not in claim["tags"]
            if (claim["weight"] or 0) / 4 > 0.3 or claim["status"] != "supported"
        ]
        question = f"claims depend on (claims tagged {tag}) and not tagged {other}"
        question += " where weight / 4 > 0.3 or status != supported"
        if any(claim["weight"] for claim in claims.values()):
            by_number = sorted(wanted, key=lambda id: -int(id[1:]))
            assert store.query(f"{question} order by id desc limit 4").ids == by_number[:4]
            assert store.query(f"how many {question}").rows == [{"count": len(wanted)}]


def test_what_is_undermined(graphs):
    for chance, claims, store in graphs:
        undermined = set()
        for root in (id for id, claim in claims.items() if claim["status"] in ("refuted", "withdrawn")):
            resting = {
                id: [
                    o
                    for o, c in claims.items()
                    if id in c["dependencies"] and not {id, root} & {*c["acknowledged"]}
                ]
                for id in claims
            }
            undermined |= depths_from(root, resting.get).keys()
        assert set(store.query("undermined claims").ids) == undermined
        assert set(store.query("sound claims").ids) == claims.keys() - undermined
        one = chance.choice(list(claims))
        (row,) = store.query(f"claims where id = {one} with standing")
        assert row["standing"] == ("undermined" if one in undermined else "sound")
        with store.workspace.reading() as view:
            assert {head.id for head in view.heads(standings(view))} == undermined
