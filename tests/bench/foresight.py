"""How well foresight answers: finding an idea in other words, and the brief."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import epistemic
from epistemic.example import copy_example
from epistemic.query.foresight import embeddings
from epistemic.query.foresight.brief import brief
from epistemic.query.foresight.token_budget import BYTES_PER_TOKEN, size_of
from epistemic.store.where import Where
from tests.bench.figures import Figure
from tests.bench.foresight_ideas import HELD_OUT, TUNING

SHARED = Path(__file__).resolve().parents[3] / "shared"
LS20 = SHARED / "aras/ls20"


def run(scratch: Path) -> Iterator[Figure]:
    copy_example(scratch / "example")
    folders = {"example": scratch / "example/ara"} | {path.name: path for path in SHARED.glob("aras/*/")}
    sets = {"tuning": TUNING, "held-out": HELD_OUT} | outside_ideas()
    if not embeddings.is_enabled():
        print("The semantic extra is absent or off, so its figures are left out.", file=sys.stderr)
    for name, ideas in sets.items():
        cases = [(folders[ara], *case) for ara in ideas if ara in folders for case in ideas[ara].items()]
        plain = found_by(plain_search, cases)
        with mock.patch.dict(os.environ, {embeddings.SWITCH: "off"}):
            yield recall(f"Top three, {name} ideas, by words", found_by(tried, cases), plain, len(cases), 0.8)
        if embeddings.is_enabled():
            yield recall(
                f"Top three, {name} ideas, with meaning", found_by(tried, cases), plain, len(cases), 0.9
            )
    if LS20.is_dir():
        with epistemic.open(LS20) as store, mock.patch.dict(os.environ, {embeddings.SWITCH: "off"}):
            yield the_brief(store)


def outside_ideas():
    """The rewordings that come with the real ARAs, where those are here."""
    if not (SHARED / "acceptance/foresight.py").is_file():
        return {}
    with (
        mock.patch.object(sys, "path", [str(SHARED), *sys.path]),
        mock.patch.object(sys, "dont_write_bytecode", True),
    ):
        from acceptance.foresight import TRIED
    return {"outside": TRIED}


def found_by(search, cases):
    found = 0
    for folder, idea, right in cases:
        with epistemic.open(folder) as store:
            found += bool(set(search(store, idea)[:3]) & set(right.split()))
    return found


def tried(store, idea):
    answer = store.query(f'has "{idea}" been tried')
    assert not any("could not be loaded" in note for note in answer.notes), answer.notes
    return answer.ids


def plain_search(store, idea):
    """The text index's own BM25, for any of the words, over nodes and claims."""
    with store.workspace.reading() as view:
        serials = view.matches(idea, Where(("node", "claim")), every=False, best=True, limit=3)
        return [entry.id for entry in view.read_by_serial(serials).values()]


def recall(what, ours, peer, total, share):
    target = f"at least {share:.0%}"
    return Figure(
        what, f"{ours} of {total}", f"{peer} of {total}", ours / max(peer, 1), target, ours >= share * total
    )


def the_brief(store):
    with store.workspace.reading() as view:
        text, ids = brief(view, tokens=3000)
    whole = set(store.query("claims").ids) | {"N75"} <= set(ids) and "WIN" in text
    ours, peer = tokens_in(text), tokens_of(path for path in (LS20 / "logic").rglob("*.md"))
    peer += tokens_of([LS20 / "trace/exploration_tree.yaml"])
    target = "15 claims and the win in 3,000"
    return Figure(
        "Tokens of the brief of ls20", f"{ours:,}", f"{peer:,}", peer / ours, target, whole and ours <= 3000
    )


def tokens_in(text):
    return -(-size_of(text) // BYTES_PER_TOKEN)


def tokens_of(paths):
    return sum(path.stat().st_size for path in paths) // BYTES_PER_TOKEN
