"""The work done does not grow with the store. It is counted in SQLite's own steps, not timed."""

import epistemic
from epistemic.store import writer
from tests.bench.generator import generate


def steps_of_each_write(folder, size):
    generate(folder, size, nodes=size, observations=size)
    with epistemic.open(folder.with_suffix(".db"), create=True) as store:
        store.import_ara(folder)
        store.log("question", "Opens the day's record")
        ticks = []
        store.workspace.db.connection.set_progress_handler(lambda: ticks.append(1), 10)
        for write in (
            lambda: store.log("experiment", "Warmup decay noise", depends_on="N10"),
            lambda: store.log("experiment", "Warmup again", parent="N10"),
            lambda: store.observe("The gradient norm follows the schedule", bound_to="N10"),
            lambda: store.revise("C10", {"conditions": "- one\n- two"}, signal="terminology-drift"),
        ):
            ticks.clear()
            write()
            yield len(ticks)


def test_ten_times_the_entries_cost_about_the_same(tmp_path):
    small, large = (list(steps_of_each_write(tmp_path / f"ara{size}", size)) for size in (100, 1000))
    assert all(after < 1.5 * before for before, after in zip(small, large, strict=True)), (small, large)


def test_a_write_into_a_long_subtree_stores_only_the_nodes_that_it_concerns(make_ara, monkeypatch):
    children = "".join(f"  - id: N{number}\n    type: question\n" for number in range(2, 300))
    folder = make_ara({"trace/exploration_tree.yaml": f"tree:\n- id: N1\n  children:\n{children}"})
    with epistemic.open(folder) as store:
        store.query("how many nodes")
        stored, entry_values = [], writer.entry_values
        monkeypatch.setattr(writer, "entry_values", lambda e: stored.append(e) or entry_values(e))
        store.record(
            [{"op": "log", "type": "insight", "title": "a", "parent": "N9"}, {"op": "close", "id": "N1"}]
        )
    assert [entry.id for entry in stored if entry.kind == "node"] == ["N9", "N300", "N1"]


def steps_of_each_question(store):
    ticks = []
    store.workspace.db.connection.set_progress_handler(lambda: ticks.append(1), 10)
    for question in ("experiments", 'show "costs nothing"', "what changed since 2026-03-10", None):
        ticks.clear()
        store.query(question) if question else store.check()
        yield len(ticks)


def test_a_question_about_one_ara_does_not_read_the_others(tmp_path, example):
    with epistemic.open(tmp_path / "store.db", name="ara", create=True) as store:
        store.import_ara(example)
        alone = list(steps_of_each_question(store))
        store.import_ara(generate(tmp_path / "other", 1000).folder, name="other")
        beside = list(steps_of_each_question(store))
    assert all(after < 1.3 * before for before, after in zip(alone, beside, strict=True)), (alone, beside)
