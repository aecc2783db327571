"""A clause over every step of 1,000 runs of 1,000 steps, beside the tracker's own client reading them.

Both sides are whole processes, and give the same counts, which is checked. The studies are written with the
trackers' own schemas and encoders, but in bulk, since logging a million points one by one takes very long.
"""

import json
import os
import random
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from tests.bench.figures import Figure, at_most, best_times, python
from tests.importers.evidence.real_trackers import OFFLINE

RUNS = STEPS = 1000
CLAUSE = "step >= 0 but loss > 9.99"

MLFLOW_CLIENT = """
import sys
from mlflow import MlflowClient
client = MlflowClient(f"sqlite:///{sys.argv[1]}")
runs = client.search_runs(["0"], max_results=50_000)
losses = [point.value for run in runs for point in client.get_metric_history(run.info.run_id, "loss")]
print(len(losses), sum(loss > 9.99 for loss in losses))
"""
TENSORBOARD_CLIENT = """
import sys
from tensorboard.backend.event_processing.event_multiplexer import EventMultiplexer
runs = EventMultiplexer(size_guidance={"scalars": 0}).AddRunsFromDirectory(sys.argv[1]).Reload()
losses = [point.value for run in runs.Runs() for point in runs.Scalars(run, "loss")]
print(len(losses), sum(loss > 9.99 for loss in losses))
"""


def run(scratch: Path) -> Iterator[Figure]:
    os.environ.update(OFFLINE)
    for name, write, client in (
        ("MLflow", write_mlflow, MLFLOW_CLIENT),
        ("TensorBoard", write_tensorboard, TENSORBOARD_CLIENT),
    ):
        yield beside_client(name, write(scratch), client, ara_with(CLAUSE, scratch))


def beside_client(name: str, source: Path, client: str, ara: Path) -> Figure:
    counts = {}
    ours, theirs = best_times(
        lambda: counts.update(ours=validate(source, ara)),
        lambda: counts.update(theirs=list(map(int, python("-c", client, source).split()))),
        rounds=1,
    )
    assert counts["ours"] == counts["theirs"] and counts["ours"][0] == RUNS * STEPS, counts
    return at_most(1, f"{name}, {RUNS:,} runs of {STEPS:,} steps, beside its own client", ours, theirs)


def ara_with(clause: str, scratch: Path) -> Path:
    claims = scratch / "ara/logic/claims.md"
    claims.parent.mkdir(parents=True, exist_ok=True)
    # It is refuted already, so that a counterexample does not make the command fail.
    claims.write_text(f"## C01: Loss stays low\n- **Status**: refuted\n- **Falsified when**: `{clause}`\n")
    return scratch / "ara"


def validate(source: Path, ara: Path) -> list[int]:
    """The trials and counterexamples that the command finds."""
    command = Path(sys.executable).with_name("epistemic")
    (verdict,) = json.loads(python(command, "validate", source, "--ara", ara, "--json"))["verdicts"]
    return [verdict["trials"], verdict["counterexamples"]]


def losses(run: int) -> list[float]:
    chance = random.Random(run)
    return [chance.randrange(10 * 1024) / 1024 for _ in range(STEPS)]


def write_mlflow(scratch: Path) -> Path:
    from mlflow import MlflowClient

    path = scratch / "mlflow.db"
    client = MlflowClient(f"sqlite:///{path}")
    ids = [client.create_run("0", run_name=f"run{n}").info.run_id for n in range(RUNS)]
    with closing(sqlite3.connect(path)) as connection, connection:
        for n, id in enumerate(ids):
            points = [(loss, step, step, id) for step, loss in enumerate(losses(n))]
            columns = "(key, value, timestamp, step, run_uuid, is_nan) VALUES ('loss', ?, ?, ?, ?, 0)"
            connection.executemany(f"INSERT INTO metrics {columns}", points)
            connection.execute(f"INSERT INTO latest_metrics {columns}", points[-1])
            connection.execute("INSERT INTO params (key, value, run_uuid) VALUES ('seed', ?, ?)", [n, id])
        # Without statistics SQLite gives the client's query the wrong index, and the client takes minutes.
        connection.execute("ANALYZE")
    return path


def write_tensorboard(scratch: Path) -> Path:
    from tensorboardX.proto.event_pb2 import Event
    from tensorboardX.record_writer import RecordWriter

    for n in range(RUNS):
        (folder := scratch / f"tb/run{n}").mkdir(parents=True)
        writer = RecordWriter(str(folder / "events.out.tfevents.1.bench"))
        writer.write(Event(file_version="brain.Event:2").SerializeToString())
        for step, loss in enumerate(losses(n)):
            event = Event(wall_time=step, step=step)
            event.summary.value.add(tag="loss", simple_value=loss)
            writer.write(event.SerializeToString())
        writer.close()
    return scratch / "tb"
