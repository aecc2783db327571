"""Twenty clauses over a million JSON Lines rows, beside hand-written DuckDB SQL and a plain Python loop.

All three give the same counts, which is checked. Ours also finds examples and proposes scopes.
"""

import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import duckdb

from epistemic.falsify.checks import Check
from epistemic.falsify.judge import judge
from epistemic.falsify.settings import Settings
from epistemic.model.entities import make_entry
from tests.bench.figures import Figure, at_most, best_times, faster_by

ROWS = 1_000_000
MEMORY_CAP_MB = 2048

# Trial and outcome, in words that the clause language, SQL and (with == for =) Python all share.
CLAUSES = [
    ("tile = 'wall'", "budget_after = budget_before"),
    ("tile = 'wall'", "row_after != row_before"),
    ("tile = 'floor'", "abs(row_after - row_before) + abs(col_after - col_before) > 1"),
    ("tile = 'keybox' and key_match", "not won"),
    ("won", "not key_match"),
    ("action != 'reset'", "budget_after >= budget_before"),
    ("level <= 2", "budget_before - budget_after != 1"),
    ("level > 2", "budget_before - budget_after > 2"),
    ("tile = 'pusher'", "abs(row_after - row_before) > 3"),
    ("true", "budget_after < 0"),
    ("true", "loss > 12"),
    ("step > 100", "loss > 9"),
    ("action in ('left', 'right')", "row_after != row_before"),
    ("action in ('up', 'down')", "col_after != col_before"),
    ("tile = 'refill'", "budget_after / budget_before > 1"),
    ("level = 1", "tile = 'pusher'"),
    ("key_match", "loss * 2 > 30"),
    ("not key_match", "won"),
    ("row_before > 5 and col_before > 5", "row_after < 0"),
    ("level >= 3 and level <= 5", "loss < 0"),
]


def run(scratch: Path) -> Iterator[Figure]:
    log = scratch / "steps.jsonl"
    write_log(log, ROWS)
    counts = {}
    jobs = {"ours": ours, "sql": by_hand, "loop": python_loop}
    times = best_times(
        *(lambda name=name: counts.update({name: jobs[name](log)}) for name in jobs),
        lambda: ours(log, all_columns=True),
        rounds=3,
    )
    assert counts["ours"] == counts["sql"] == counts["loop"], counts
    falsified = sum(failed > 0 for _, failed in counts["ours"])
    what = f"{len(CLAUSES)} clauses ({falsified} falsified) over {ROWS:,} rows"
    yield at_most(2, f"{what}, beside hand-written DuckDB SQL", times[0], times[1])
    yield faster_by(5, f"{what}, beside a Python loop", times[0], times[2])
    yield at_most(2, f"{what} with --all-columns, beside the SQL", times[3], times[1])
    small, _ = in_own_process(log)
    write_log(log, 10 * ROWS)
    large, peak = in_own_process(log)
    log.unlink()
    yield at_most(12, f"{10 * ROWS:,} rows beside {ROWS:,}", large, small)
    yield at_most(1, f"Peak memory for {10 * ROWS:,} rows, beside the cap", peak, MEMORY_CAP_MB, "MB")


def write_log(path: Path, rows: int) -> None:
    chance, block = random.Random(0), []
    for step in range(100_000):
        level = step // 500 % 7 + 1
        tile = chance.choices(
            ["floor", "wall", "pusher", "keybox", "refill"], [70, 20, 4 * (level > 2), 3, 3]
        )[0]
        action = chance.choice(["up", "down", "left", "right"])
        row, col, budget = chance.randrange(12), chance.randrange(12), chance.randrange(2, 43)
        reach = {"wall": 0, "pusher": 4}.get(tile, 1) * (1 if action in ("down", "right") else -1)
        key_match = chance.random() < 0.3
        record = {
            "episode": f"e{step // 500}", "step": step % 500, "level": level, "action": action, "tile": tile,
            "row_before": row, "row_after": row + reach * (action in ("up", "down")),
            "col_before": col, "col_after": col + reach * (action in ("left", "right")),
            "budget_before": budget, "budget_after": 42 if tile == "refill" else budget - 1 - (level > 4),
            "key_match": key_match, "won": tile == "keybox" and key_match and level != 6,
            "loss": round(chance.uniform(2, 8), 4), "lives": 3, "shape": chance.randrange(6),
            "colour": chance.randrange(4), "pattern": "111/100/101",
            "changed": chance.randrange(90), "state": "playing",
        }  # fmt: skip
        block.append(json.dumps(record) + "\n")
    with path.open("w") as out:
        for _ in range(rows // len(block)):
            out.writelines(block)


def ours(log: Path, all_columns: bool = False) -> list[tuple[int, int]]:
    checks = [
        Check(make_entry("claim", f"C{n}", "", {}, file="", line=1), None, f"{trial} but {outcome}")
        for n, (trial, outcome) in enumerate(CLAUSES)
    ]
    return [(v.trials, v.counterexamples) for v in judge(checks, [log], Settings(all_columns=all_columns))]


def by_hand(log: Path) -> list[tuple[int, int]]:
    counts = ", ".join(f"count(*) FILTER ({t}), count(*) FILTER (({t}) AND ({o}))" for t, o in CLAUSES)
    with duckdb.connect() as connection:
        row = connection.execute(f"SELECT {counts} FROM read_json(?)", [str(log)]).fetchone()
    return list(zip(row[0::2], row[1::2], strict=True))


def python_loop(log: Path) -> list[tuple[int, int]]:
    """The loop as one would write it out: an `if` for each clause, and no calls."""
    columns = json.loads(log.open().readline())
    body = "".join(
        f"  if {trial}:\n   trials[{n}] += 1\n   if {outcome}: failed[{n}] += 1\n"
        for n, (trial, outcome) in enumerate(CLAUSES)
    ).replace(" = ", " == ").replace("true", "True")  # fmt: skip
    body = re.sub(r"(?<!')\b\w+\b", lambda word: f"r['{word[0]}']" if word[0] in columns else word[0], body)
    names = {"json": json}
    exec(f"def loop(lines, trials, failed):\n for line in lines:\n  r = json.loads(line)\n{body}", names)
    trials, failed = [0] * len(CLAUSES), [0] * len(CLAUSES)
    with log.open() as lines:
        names["loop"](lines, trials, failed)
    return list(zip(trials, failed, strict=True))


def in_own_process(log: Path) -> tuple[float, float]:
    """Seconds and peak megabytes, in a process that may allocate no more than the cap."""
    command = [sys.executable, "-m", "tests.bench.falsifiers", str(log)]
    seconds, peak = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()
    return float(seconds), float(peak)


if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_MB << 20, MEMORY_CAP_MB << 20))
    start = time.perf_counter()
    assert all(trials for trials, _ in ours(Path(sys.argv[1])))
    print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
