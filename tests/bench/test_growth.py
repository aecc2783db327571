from typing import get_args

import pytest

import epistemic
from epistemic.query.foresight import embeddings
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_query
from tests.bench.growth import SAME_JOB, TENFOLD_JOB, ask, example_among

# These read up to 500 entries of a kind whole, or count up to 20,000, so small stores differ.
SEARCHES = ("has ", "predict ", "find ")


def nodes_in(tree):
    if isinstance(tree, tuple):
        yield tree
        for part in tree:
            yield from nodes_in(part)


def test_every_form_of_query_is_measured():
    queries = [text for text in SAME_JOB + TENFOLD_JOB if text not in ("check", "brief")]
    nodes = [node for text in queries for node in nodes_in(parse_query(text))]
    assert {*get_args(s.Query), *get_args(s.Condition)} <= set(map(type, nodes))
    forms = {node.form for node in nodes if isinstance(node, s.Foresight)}
    assert forms == set(get_args(s.Foresight.__annotations__["form"]))


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    folder = tmp_path_factory.mktemp("growth")
    with (
        epistemic.open(folder / "small.db", create=True) as small,
        epistemic.open(folder / "large.db", create=True) as large,
    ):
        small.import_ara(example_among(folder / "small", 200))
        large.import_ara(example_among(folder / "large", 2000))
        yield small, large


def steps_of(store, question):
    """How many instructions SQLite runs, which is the same on a busy machine."""
    steps, connection = [], store.workspace.db.connection
    ask(store, question)
    connection.set_progress_handler(lambda: steps.append(1), 1)
    answer = ask(store, question)
    connection.set_progress_handler(None, 1)
    return len(steps), answer


@pytest.mark.parametrize("question", [text for text in SAME_JOB if not text.startswith(SEARCHES)])
def test_a_question_about_a_few_entries_scans_no_table(stores, question, monkeypatch):
    monkeypatch.setenv(embeddings.SWITCH, "off")
    (few, answer), (many, same) = (steps_of(store, question) for store in stores)
    assert answer.ids == same.ids
    assert many < 1.3 * few
