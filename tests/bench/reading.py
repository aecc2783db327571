"""What a query costs: from a new process, and in the REPL."""

import io
import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, redirect_stdout
from pathlib import Path

import epistemic
from epistemic.cli.repl.line_handling import Conversation
from epistemic.model.ids import index_key
from epistemic.query.language.parser import GRAMMAR, lark
from tests.bench.figures import Figure, at_most, best_times, faster_by, python
from tests.bench.generator import generate

CLAIMS = 100_000
LS20 = Path(__file__).resolve().parents[3] / "shared/aras/ls20"

LARK_ALONE = """
import sys, lark
grammar, cache, *start = sys.argv[1:]
lark.Lark(open(grammar, encoding="utf-8").read(), parser="lalr", start=start, cache=cache)
"""
PARSE_AND_ASK_NETWORKX = """
import sys, networkx
from epistemic.importers.ara_file import read_folder
folder, claim = sys.argv[1:]
graph = networkx.DiGraph((premise, entry.id) for entry in read_folder(folder) for premise in entry.depends_on)
print(*networkx.descendants(graph, claim))
"""


def run(scratch: Path) -> Iterator[Figure]:
    yield start_up(scratch)
    ara = generate(scratch / "large", CLAIMS)
    yield one_shot_at_scale(ara.folder, ara.with_dependents[50])
    yield from in_the_repl(ara.folder, ara.with_dependents[2000])


def ask(folder, claim, *options):
    return python("-m", "epistemic", "query", f"which claims depend on {claim}", "--ara", folder, *options)


def start_up(scratch):
    folder, name = LS20, "ls20"
    if not LS20.is_dir():
        folder, name = generate(scratch / "small", 15, nodes=75, observations=28).folder, "15 claims"
    jobs = (
        lambda: ask(folder, "C06"),
        lambda: python("-c", LARK_ALONE, GRAMMAR, scratch / "grammar", *lark().options.start),
    )
    return at_most(2, f"One-shot query on {name}, beside loading lark", *best_times(*jobs, rounds=20))


def one_shot_at_scale(folder, claim):
    found = {row["id"] for row in json.loads(ask(folder, claim, "--json"))["rows"]}

    def peer():
        assert set(python("-c", PARSE_AND_ASK_NETWORKX, folder, claim).split()) == found

    what = f"One-shot query on {CLAIMS:,} claims, beside parsing them and asking networkx"
    return faster_by(20, what, *best_times(lambda: ask(folder, claim), peer, rounds=2))


def in_the_repl(folder, claim):
    text = f"which claims depend on {claim}"
    with epistemic.open(folder) as store, closing(sqlite3.connect(store.workspace.db.location)) as database:
        conversation = Conversation(store, "table")

        def reply():
            with redirect_stdout(io.StringIO()):
                assert conversation.reply(text)

        def peer():
            return dependents_by_hand(database, folder.name, claim)

        keys = ("id", "kind", "title", "status", "file", "line", "ara", "depth")
        assert [tuple(map(row.get, keys)) for row in store.query(text)] == [row[:-1] for row in peer()]
        answered, printed, by_hand = best_times(lambda: store.query(text), reply, peer, rounds=30)
    yield at_most(3, "2,000 dependents in the REPL, beside hand-written SQL", answered, by_hand)
    yield at_most(3, "The same, with the table printed", printed, by_hand)


def dependents_by_hand(database, ara, claim):
    """An indexed query for each depth, then one for the rows. Recursive SQL can't give depths on cycles."""
    key = index_key(claim)
    [(start,)] = database.execute("SELECT serial FROM entry WHERE ara = ? AND key = ?", (ara, key))
    reached, frontier, depth = {start: (0, None)}, [start], 0
    while frontier:
        depth += 1
        steps = database.execute(
            "SELECT source, target_id FROM link WHERE ara = ? AND type = 'depends_on'"
            " AND target IN (SELECT value FROM json_each(?))",
            (ara, json.dumps(frontier)),
        )
        new = {source: (depth, via) for source, via in steps if source not in reached}
        reached |= new
        frontier = list(new)
    del reached[start]
    rows = database.execute(
        "SELECT serial, id, kind, title, status, file, line, ara FROM entry"
        " WHERE ara = ? AND serial IN (SELECT value FROM json_each(?)) AND +kind = 'claim'",
        (ara, json.dumps(list(reached))),
    )
    return sorted((row[1:] + reached[row[0]] for row in rows), key=lambda row: (row[7], row[5]))
