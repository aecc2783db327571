"""Search, several ARAs in one store, and the notes beside an answer."""

import pytest

from epistemic.model.diagnostics import EpistemicError

CLAIMS = "logic/claims.md"
TEXTS = """\
## C01: 茶水降温
- **Statement**: 盖上杯盖以后茶水凉得更慢。
## C02: Kettles
- **Statement**: See data/run-1.csv, up 50% in C++ at the Café.
## C03: Lids
- **Statement**: A key box, 50 kettles and C.
"""


def test_search_takes_any_text(stored):
    store = stored({CLAIMS: TEXTS})
    wanted = {
        "杯盖": "C01",
        "盖杯": "",
        "KETTLE": "C02 C03",
        "data/run-1.csv": "C02",
        "50%": "C02",
        "c++": "C02",
    }
    wanted |= {"cafe": "C02", "key-box": "C03", "statement": "", "NEAR( AND *": "", "lids kettle": "C03"}
    assert {text: " ".join(store.query(f'claims about "{text}"').ids) for text in wanted} == wanted


def test_ids_belong_to_one_ara(stored):
    stored({CLAIMS: "## C01: a\n## C02: b\n- **Dependencies**: C01\n"}, "tea")
    store = stored({CLAIMS: "## C01: c\n- **Status**: refuted\n## C03: d\n- **Dependencies**: C01\n"}, "rice")
    assert store.query("which claims depend on tea:C01").ids == ["C02"]
    assert [(row["ara"], row["id"]) for row in store.query("undermined claims")] == [("rice", "C03")]
    assert store.query("what does C03 depend on")[0]["title"] == "c"
    with pytest.raises(EpistemicError, match="rice:C01, tea:C01"):
        store.query("show C01")


def test_an_empty_answer_points_to_mentions(stored):
    answer = stored({CLAIMS: "## C01: a\n## C02: b\n- **Statement**: As C01 shows.\n"}).query(
        "what depends on C01"
    )
    assert not answer.rows
    assert "lists any Dependencies" in answer.notes[0]
    assert "what mentions C01" in answer.notes[1]


def test_a_duplicate_among_the_rows_is_flagged(stored):
    store = stored({CLAIMS: "## C01: a\n## C02: b\n## C02: c\n"})
    assert [found.code for found in store.query("claims").diagnostics] == ["duplicate-id"]
    assert store.query("claims limit 1").diagnostics == []


def test_a_dangling_id_can_be_looked_for(stored):
    store = stored({CLAIMS: "## C01: a\n- **Dependencies**: [C09]\n## C02: b\n"})
    assert store.query("claims where dependencies = C09").ids == ["C01"]


def test_explain_keeps_values_out_of_the_sql(stored):
    rows = stored({CLAIMS: TEXTS}).query('explain claims where title = "teapot"').rows
    assert not any("teapot" in row["sql"] for row in rows)
    assert "teapot" in rows[-1]["parameters"].values()
