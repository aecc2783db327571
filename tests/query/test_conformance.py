import json
import random

import pytest

from epistemic.query.language.functions import FUNCTIONS, NUMBER, Function
from tests.conformance import CASES, COLUMN_CASES, IDS_IN_ORDER, ROW
from tests.falsify.judging import verdict_of, write


def outcome_of(store, expression, kind="claims"):
    holds, fails = (store.query(f"{kind} where {test}({expression})").rows for test in ("", "not "))
    return True if holds else False if fails else None


def test_expressions_mean_the_same_on_every_engine(stored):
    store = stored({"logic/claims.md": "## C01: Tea cools\n"})
    assert [(case, outcome) for case, wanted in CASES if (outcome := outcome_of(store, case)) != wanted] == []


def test_columns_mean_the_same_as_fields_and_in_a_situation(stored):
    claims = "".join(
        f"## C{n}: It holds\n- **Holds when**: `{case}`\n\n" for n, (case, _) in enumerate(COLUMN_CASES)
    )
    tree = f"tree:\n- {json.dumps({'id': 'N1', **ROW})}\n"
    store = stored({"logic/claims.md": claims, "trace/exploration_tree.yaml": tree})
    assert [(case, outcome_of(store, case, "nodes")) for case, _ in COLUMN_CASES] == COLUMN_CASES
    situation = " and ".join(f'{name} = "{value}"' for name, value in ROW.items())
    answer = store.query(f"claims hold when {situation} order by id")
    applies = {row["holds_when"]: {"yes": True, "no": False}.get(row["applies"]) for row in answer}
    assert (applies, answer.notes) == (dict(COLUMN_CASES), [])


@pytest.fixture
def new_function(monkeypatch):
    sql = "greatest({all})"
    monkeypatch.setitem(FUNCTIONS, "most", Function("most(x, y)", (NUMBER,), sql, sql, max, repeats=True))


def test_a_new_function_of_any_number_of_arguments_is_one_row(new_function, stored, tmp_path):
    store = stored({"logic/claims.md": "## C01: Tea cools\n- **Holds when**: `most(1, x, 2) = 7`\n"})
    assert outcome_of(store, "most(1, 3, 2, 0) = 3") is True
    assert store.query("claims hold when x = 7").rows[0]["applies"] == "yes"
    assert verdict_of("most(x, 2) = 7", write(tmp_path, "a.csv", "x\n7\n1\n")).counterexamples == 1


def test_ids_sort_naturally(stored):
    shuffled = random.Random(0).sample(IDS_IN_ORDER, len(IDS_IN_ORDER))
    store = stored({"trace/exploration_tree.yaml": "tree:\n" + "".join(f"- id: {id}\n" for id in shuffled)})
    assert store.query("nodes").ids == shuffled
    assert store.query("nodes order by id").ids == IDS_IN_ORDER
    assert store.query("nodes order by id desc").ids == IDS_IN_ORDER[::-1]
    assert store.query("nodes where id > N99 order by id").ids == ["N100", "RQ2", "RQ11"]


def test_a_field_is_a_number_where_it_spells_one(stored):
    losses = ["10", "9.5", ".nan", "NaN", "high", '"010"']
    tree = "tree:\n" + "".join(f"- {{id: N{n}, loss: {loss}}}\n" for n, loss in enumerate(losses, 1))
    store = stored({"trace/exploration_tree.yaml": tree})
    assert store.query("nodes where loss > 4 order by loss").ids == ["N2", "N6", "N1"]
    assert store.query("nodes where not loss > 4").ids == []
    assert store.query("nodes where loss = 010").ids == ["N6"]
