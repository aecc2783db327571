"""`as of` and `changed since` read only what is recent. They must answer as if they had read it all."""

import json
import random

import pytest

from epistemic.query.engine.history import events

CLAIMS = ("C01", "C02", "C03", "C4b", "C5.1", "C06")
OBSERVATIONS = ("O01", "O02", "O03")
NAMES = (*CLAIMS, *OBSERVATIONS, "c1", "C002", "C04b", "C05.01", "logic/claims.md:C03", "C01, C06", "N1",
         "N02", "Lid (of a cup)", "logic/concepts.md:Steam", "Café", "2026-01-03_001", "C99")  # fmt: skip
STATUSES = ("hypothesis", "testing", "supported", "refuted")


def random_time(chance):
    day = chance.randint(1, 5)
    forms = "2026-01-0{}", "2026-01-0{}T09:30", "2026/1/{} 14:00:05", "about 2026.01.0{}", "some day"
    return chance.choice(forms).format(day)


def random_record(chance, day):
    def stamp():
        return {"timestamp": random_time(chance)} if chance.random() < 0.2 else {}

    def revision():
        field, values = chance.choice(
            [("Status", STATUSES), ("Dependencies", [[id] for id in CLAIMS]), ("created", [None])]
        )
        change = {"field": field, "before": chance.choice(values), "after": chance.choice(values)}
        return {"entry": chance.choice(NAMES), "turn": chance.randint(1, 2)} | change | stamp()

    def touch():
        return {"id": chance.choice(NAMES), "action": chance.choice(["created", "advanced"])} | stamp()

    return {
        "session": {"date": day} if day[0].isdigit() else {"summary": "No date."},
        "logic_revisions": [revision() for _ in range(chance.randint(0, 9))],
        chance.choice(["claims_touched", "turn2_events_logged"]): [
            touch() for _ in range(chance.randint(0, 4))
        ],
    }


def random_ara(chance):
    def sometimes(text):
        return text if chance.random() < 0.25 else ""

    claims = "".join(
        f"## {id}: Claim\n- **Status**: {chance.choice(STATUSES)}\n"
        f"- **Dependencies**: [{chance.choice(CLAIMS)}]\n"
        + sometimes(f"- **Last revised**: {random_time(chance)}\n")
        + sometimes(f"<!-- {random_time(chance)}: seen again -->\n")
        for id in CLAIMS
    )
    observations = [
        {"id": id, "content": "Seen.", "timestamp": random_time(chance), "promoted": chance.random() < 0.7}
        | {"promoted_to": chance.choice([*CLAIMS, None]), "contradicts": sometimes([chance.choice(CLAIMS)])}
        for id in OBSERVATIONS
    ]
    nodes = [{"id": id, "type": "experiment", "timestamp": random_time(chance)} for id in ("N01", "N02")]
    days = [
        "2026-01-01",
        *(day for day in (*(f"2026-01-0{n}" for n in (2, 3, 4)), "x") if chance.random() < 0.6),
    ]
    return {
        "logic/claims.md": claims,
        "logic/concepts.md": "".join(
            f"## {term}\n- **Definition**: A thing.\n" for term in ("Lid (of a cup)", "Steam", "Café")
        ),
        "staging/observations.yaml": json.dumps({"observations": observations}, indent=1),
        "trace/exploration_tree.yaml": json.dumps({"tree": nodes}, indent=1),
    } | {f"trace/sessions/{day}_001.yaml": json.dumps(random_record(chance, day), indent=1) for day in days}


def random_questions(chance):
    for _ in range(2):
        when = chance.choice(
            [f"2026-01-0{chance.randint(1, 5)}{hour}" for hour in ("", "", "T12:00")] + ["2026-01-01_001"]
        )
        yield f"what changed since {when}"
        yield f"entries as of {when}"
        yield f"claims with standing as of {when}"
        yield f"show {chance.choice(CLAIMS)}, {chance.choice(OBSERVATIONS)} as of {when}"
    yield f"claims changed since 2026-01-02 as of {when}"
    yield f"history of {chance.choice([*CLAIMS, *OBSERVATIONS, 'steam', 'lid-of-a-cup', 'café'])}"


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_the_indexes_change_no_answer(stored, monkeypatch, seed):
    chance = random.Random(seed)
    store = stored(random_ara(chance))
    answers = {question: store.query(question) for question in random_questions(chance)}
    monkeypatch.setattr(store.workspace.db, "is_outdated", True)  # so every entry counts as recent
    monkeypatch.setattr(events, "records_naming", lambda view, heads: None)
    assert answers == {question: store.query(question) for question in answers}
