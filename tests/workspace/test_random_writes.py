"""Random operations, on a store and on a folder: nothing lives only in SQL."""

from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import epistemic
from epistemic.audit.reference_rules import dangling_references
from epistemic.store import writer

QUESTIONS = (
    "entries with statement, conditions, standing, depends_on, tags",
    "what depends on (claims)",
    "show (claims), (observations), (nodes)",
    "what changed since 2026-01-01",
    "history of C06",
    "claims as of 2026-03-09",
    "cycles",
)
words = st.lists(st.sampled_from(["warmup", "N03", "C12", "loss", "\n", "a: b", "- x"]), max_size=5).map(
    lambda parts: " ".join(["It", *parts, "holds"])
)
claim_ids = st.integers(1, 13).map("C{:02}".format)
node_ids = st.integers(1, 13).map("N{:02}".format)
observation_ids = st.integers(1, 7).map("O{:02}".format)
signals = st.sampled_from(["empirical-resolution", "user-directive"])
statuses = st.sampled_from(["testing", "supported", "weakened", "refuted", "withdrawn"])


def operation(op, **parts):
    return st.fixed_dictionaries({"op": st.just(op), **parts})


claim = {"title": words, "statement": words, "conditions": words, "falsification": words}
changes = st.fixed_dictionaries(
    {},
    optional={
        "conditions": words,
        "status": statuses,
        "depends_on": st.lists(claim_ids, max_size=2),
        "note": words,
    },
).filter(bool)
operations = st.one_of(
    operation("log", type=st.sampled_from(["experiment", "question"]), title=words, parent=node_ids),
    operation("observe", content=words, bound_to=st.lists(node_ids, max_size=2)),
    operation(
        "crystallize",
        observation=observation_ids,
        signal=st.just("topic-abandonment"),
        kind=st.just("claim"),
        **claim,
    ),
    operation("revise", id=claim_ids, set=changes, signal=signals, because=node_ids),
    operation("revise", id=claim_ids, set=changes, signal=signals, because=node_ids),
    operation("contradict", id=claim_ids, because=node_ids | claim_ids),
    operation("resolve", id=claim_ids, because=node_ids, signal=signals),
    operation(
        "split",
        id=claim_ids,
        signal=signals,
        parts=st.lists(st.fixed_dictionaries(claim), min_size=1, max_size=2),
    ),
    operation(
        "merge",
        ids=st.lists(claim_ids, min_size=2, max_size=2),
        signal=signals,
        set=st.fixed_dictionaries({"note": words}),
    ),
    operation("refute", id=claim_ids, because=node_ids),
    operation("acknowledge", id=claim_ids, premise=claim_ids),
    operation("handoff", hypothesis=words),
    operation("settle", id=st.just("P01"), outcome=st.just("confirmed"), because=node_ids),
    operation("close", id=node_ids),
    operation("defer", observation=observation_ids, reason=words),
    operation("session", summary=words, threads=st.lists(words, max_size=2)),
    operation("taste", id=claim_ids, text=words),
    operation("predict", statement=words, falsifier=words, confidence=st.just(0.5)),
)


def answers(store):
    return {question: store.query(question).rows for question in QUESTIONS}


def without(keys, value):
    if isinstance(value, dict):
        return {key: without(keys, item) for key, item in value.items() if key not in keys}
    return [without(keys, item) for item in value] if isinstance(value, list) else value


def ids_of(entries, status=None):
    return {entry.id for entry in entries if entry.kind != "section" and status in (None, entry.status)}


def drive(open_ara, scratch):
    places, landed = (scratch / str(number) for number in count()), set()

    class Writes(RuleBasedStateMachine):
        store = None

        @initialize()
        def start(self):
            self.store = open_ara(next(places))
            self.entries = self.store.entries()

        @rule(batch=st.lists(operations, min_size=1, max_size=2))
        def write(self, batch):
            before = self.entries
            try:
                self.store.record(batch)
            except epistemic.EpistemicError as refusal:
                assert refusal.code not in ("unwritable", "store-error")
                assert self.store.entries() == before
                return
            landed.update(member["op"] for member in batch)
            self.entries = self.store.entries()
            assert ids_of(self.entries) >= ids_of(before)
            if not any(m["op"] in ("resolve", "merge") or m.get("signal") == "user-directive" for m in batch):
                assert ids_of(self.entries, "supported") >= ids_of(before, "supported")
            with self.store.workspace.reading() as view:
                assert [*dangling_references(view), *view.duplicates()] == []
            assert self.store.query("cycles").rows == []

        def teardown(self):
            if self.store is None:
                return
            with self.store:
                held = answers(self.store)
                for canonical in (False, True):
                    self.store.export(copy := next(places), canonical=canonical)
                    with epistemic.open(copy) as fresh:
                        moved = ("ara", "line") if canonical else ("ara",)
                        assert without(moved, answers(fresh)) == without(moved, held)

    run_state_machine_as_test(
        Writes, settings=settings(max_examples=5, stateful_step_count=40, phases=[Phase.generate])
    )
    assert len(landed) >= 8


@pytest.fixture(autouse=True)
def drift_settles_soon(monkeypatch):
    monkeypatch.setattr(writer, "_MOST_DRIFTED", 3)


@pytest.mark.slow
def test_on_a_store(example, store_url, tmp_path):
    def open_ara(place):
        store = epistemic.open(store_url, create=True, name=f"ara{place.name}")
        store.import_ara(example)
        return store

    drive(open_ara, tmp_path)


@pytest.mark.slow
def test_on_a_folder(example, tmp_path):
    def open_ara(place):
        with epistemic.open(example) as original:
            original.export(place)
        return epistemic.open(place)

    drive(open_ara, tmp_path)
