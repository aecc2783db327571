"""What the writer records is enough to give each earlier day's answers back."""

from datetime import datetime

import epistemic
from epistemic.audit.check_rules import check
from epistemic.workspace import batch_recording

SIGNAL = {"signal": "user-directive"}
NEW_CLAIM = {
    "op": "crystallize", "observation": "$2", "signal": "empirical-resolution", "title": "Depth matters",
    "statement": "Deeper is worse.", "conditions": "At 48 layers.", "falsification": "It is not.",
    "depends_on": ["C07"],
}  # fmt: skip
DAYS = [
    [
        {"op": "log", "type": "experiment", "title": "Went deeper", "result": "It diverged."},
        {"op": "observe", "content": "Depth matters.", "bound_to": ["$1"]},
        NEW_CLAIM,
        {"op": "predict", "statement": "96 layers fail.", "confidence": 0.7, "falsifier": "They train."},
    ],
    [
        {"op": "revise", "id": "C12", "set": {"title": "Depth hurts", "depends_on": ["C04"]}} | SIGNAL,
        {"op": "revise", "id": "C12", "set": {"tags": ["depth"]}} | SIGNAL,
        {"op": "revise", "id": "C07", "set": {"conditions": "One: line\n- and # another"}} | SIGNAL,
        {"op": "contradict", "id": "C09", "because": "N11"},
        {"op": "defer", "observation": "O03", "reason": "Too early."},
    ],
    [
        {"op": "revise", "id": "C04", "set": {"status": "refuted"}, "because": "N11"} | SIGNAL,
        NEW_CLAIM | {"observation": "O02", "title": "Residuals grow", "statement": "The stream grows."},
        {"op": "settle", "id": "P01", "outcome": "confirmed", "because": "N11"},
    ],
    [
        {"op": "acknowledge", "id": "C12", "premise": "C04", "reason": "It stands alone."},
        {"op": "resolve", "id": "C09"} | SIGNAL,
        {"op": "revise", "id": "C07", "set": {"conditions": "Any depth.", "holds_when": None}} | SIGNAL,
    ],
]  # fmt: skip
QUESTIONS = [
    "claims with conditions, holds_when, dependencies, tags, standing, standing_reason",
    "observations",
    "predictions",
    "count nodes by type",
    "what depends on C04",
    "what depends on C07",
    "claims tagged depth",
]


def answers(store, suffix=""):
    return [[row | {"line": 0} for row in store.query(question + suffix)] for question in QUESTIONS]


def test_as_of_gives_each_days_answers_back(stored, example, monkeypatch):
    store, then = stored(example), {}
    for day, batch in enumerate([[], *DAYS], 10):
        clock = type("Clock", (), {"now": lambda day=day: datetime(2026, 3, day, 18)})
        monkeypatch.setattr(batch_recording, "datetime", clock)
        if batch:
            batch_recording.record(store.workspace, batch)
        then[f"2026-03-{day}"] = answers(store)
    assert len({str(each) for each in then.values()}) == len(then)
    for day, wanted in then.items():
        assert answers(store, f" as of {day}") == wanted, day
    assert [row["change"] for row in store.query("history of P01")] == ["created", "settled"]


def test_what_the_writer_adds_is_clean(example):
    with epistemic.open(example) as store:
        batch_recording.record(store.workspace, DAYS[0])
        with store.workspace.reading() as view:
            assert check(view) == []
