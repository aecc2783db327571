"""A write's work does not grow with the store. It is counted in SQLite's own steps, not timed."""

import epistemic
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
            lambda: store.observe("The gradient norm follows the schedule", bound_to="N10"),
            lambda: store.revise("C10", {"conditions": "- one\n- two"}, signal="terminology-drift"),
        ):
            ticks.clear()
            write()
            yield len(ticks)


def test_ten_times_the_entries_cost_about_the_same(tmp_path):
    small, large = (list(steps_of_each_write(tmp_path / f"ara{size}", size)) for size in (100, 1000))
    assert all(after < 1.5 * before for before, after in zip(small, large, strict=True)), (small, large)
