"""why, what if, what would falsify, and what to test next."""

import pytest

from epistemic.export.answer_rendering import render_answer
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.foresight import what_if, what_to_test_next, what_would_falsify, why
from tests.query.foresight.writing import ara, by_id, claim, node


def test_why_gives_premises_sources_and_origins(study):
    answer = study.query("why C07")
    rows = by_id(answer)
    assert [row["id"] for row in answer if row["role"] == "premise"] == ["C02", "C06", "C01", "C05"]
    assert rows["C07"]["quotes"] == [
        {
            "place": "trace/exploration_tree.yaml:N08",
            "quote": "None of the eight runs diverged",
            "outcome": "verified",
        }
    ]
    assert (rows["N08"]["role"], rows["N08"]["reason"]) == ("source", "cited by C07")
    assert rows["O01"]["reason"] == "crystallized into C02"
    assert "C10" not in rows


@pytest.mark.parametrize(
    "question",
    ["why C10", "what if C02 is refuted", "what would falsify C11", "what should I test next",
     'has "no warmup" been tried', 'predict "will QK-norm diverge"'],
)  # fmt: skip
def test_every_row_says_where_it_is_and_why_it_is_there(study, example, question):
    answer = study.query(question)
    assert answer.rows
    for row in answer:
        assert row["role"] and row["reason"]
        line = (example / row["file"]).read_text(encoding="utf-8").splitlines()[row["line"] - 1]
        assert row["id"] in line or row["kind"] in ("evidence", "concept")
        place = f"(line {row['line']})" if row["id"] == row["file"] else f"({row['file']}:{row['line']})"
        assert place in render_answer(study.query(f"{question} limit 40"))


def test_why_marks_a_quote_that_is_not_there(store_of):
    source = "[x ← trace/exploration_tree.yaml:N01 «it boiled over» [result]]"
    answer = store_of(ara([claim("C01", sources=source)], [node("N01", result="It simmered.")])).query(
        "why C01"
    )
    assert answer[0]["quotes"][0]["outcome"] == "not-found"
    assert "quote, not-found: «it boiled over»" in render_answer(answer)


def test_why_a_refuted_claim_leads_with_what_refuted_it(study):
    second = study.query("why C03")[1]
    assert (second["id"], second["role"]) == ("N03", "against")
    assert second["lesson"].startswith("Warmup only delays")


def test_what_speaks_against_outlasts_any_number_of_premises(store_of):
    chain = [claim(f"C{n}", on=f"C{n + 1}", statement="word " * 200) for n in range(1, 120)]
    dispute = node("N01", "decision", status="unresolved", contradicts=["C1"])
    store = store_of(ara([*chain, claim("C120", status="refuted")], [dispute]))
    answer = store.query("why C1")
    assert [row["id"] for row in answer if row["role"] == "against"] == ["C120", "N01"]
    assert len(render_answer(answer)) <= why.SIZE.characters
    assert f"Left out {121 - len(answer)} of 121 rows" in answer.notes[0]
    assert store.query("why C1 limit 3").ids == ["C1", "C120", "N01"]
    assert len(store.query("why C1 limit 121")) == 121
    clauses = store.query("what would falsify C1")
    assert "C120" in clauses.ids and len(render_answer(clauses)) <= what_would_falsify.SIZE.characters


@pytest.mark.parametrize("question", ["why C01", "what would falsify C01", "what should I test next"])
def test_a_cycle_gives_each_entry_once(store_of, question):
    store = store_of(ara([claim("C01", on="C02"), claim("C02", on="C01, C02")]))
    assert store.query(question).ids == ["C01", "C02"]


def test_what_if_lists_what_is_still_held_nearest_first(study):
    answer = study.query("what if C06 is refuted")
    assert answer.ids == ["C07", "C09", "C10", "H02", "C11"]
    assert (answer[-1]["depth"], answer[-1]["via"]) == (3, "C10")
    assert answer.summary == "Refuting C06 would undermine 4 claims, 1 heuristic."
    assert study.query("refuted claims").ids == ["C03", "C08"]


def test_what_if_counts_what_it_leaves_out(store_of):
    store = store_of(ara([claim("C1"), *(claim(f"C{n}", "long " * 60, on="C1") for n in range(2, 202))]))
    answer = store.query("what if C1 is refuted")
    assert "200 claims" in answer.summary and f"Left out {200 - len(answer)} of 200" in answer.notes[0]
    assert len(render_answer(answer)) <= what_if.SIZE.characters


def test_what_if_points_to_mentions_where_nothing_depends(store_of):
    store = store_of(ara([claim("C01")], [node("N01", result="As C01 says.")]))
    assert "what mentions C01" in store.query("what if C01 is refuted").notes[0]


def test_an_unknown_id_is_refused(study):
    with pytest.raises(EpistemicError, match="no C99"):
        study.query("why C99")


def test_falsifiers_come_with_their_premises(study):
    rows = by_id(study.query("what would falsify C07"))
    assert list(rows) == ["C07", "C02", "C06", "C01", "C05"]
    assert rows["C07"]["falsification"] == "A warmed-up run with QK-norm diverges."
    assert "val_loss > 4" in rows["C07"]["falsified_when"]
    assert "planned in E02" in study.query("what would falsify C11")[0]["reason"]


def test_trials_count_once_for_a_file_and_only_for_the_present_clause(store_of):
    def validation(id, file, trials, clause="x > 1"):
        verdict = {"id": "C01", "trials": trials, "counterexamples": 0, "falsified_when": clause}
        return node(id, verifies=["C01"], evidence=[file], verdicts=[verdict])

    runs = [
        validation("N01", "a.csv", 10),
        validation("N02", "a.csv", 12),
        validation("N03", "b.csv", 5),
        validation("N04", "c.csv", 900, "x > 7"),
    ]
    row = store_of(ara([claim("C01", falsified_when="`x > 1`")], runs)).query("what would falsify C01")[0]
    assert (row["trials"], row["experiments"]) == (17, 0)


def test_the_next_test_weighs_load_against_testing(store_of):
    claims = [
        claim("C01", status="hypothesis"),
        claim("C02", status="hypothesis", proof="[N01, N02, N03]"),
        claim("C03", status="hypothesis"),
        claim("C04", on="C02, C03"),
        claim("C05", on="C04"),
        claim("C06", on="C05"),
        claim("C07", status="refuted", on="C01"),
    ]
    answer = store_of(ara(claims, [node(f"N0{n}") for n in (1, 2, 3)])).query("what should I test next")
    assert answer.ids == ["C03", "C02", "C01", "C04", "C05", "C06"]
    assert [row["dependents"] for row in answer] == [3, 3, 0, 2, 1, 0]
    assert [row["role"] for row in answer] == ["open"] * 3 + ["settled"] * 3


def test_the_next_test_says_when_it_weighed_a_shortlist(store_of, monkeypatch):
    monkeypatch.setattr(what_to_test_next, "SHORTLIST", 10)
    claims = [*(claim(f"C{n}", status="testing") for n in range(1, 30)), claim("C30", on="C29")]
    answer = store_of(ara(claims)).query("what should I test next")
    assert answer.ids[0] == "C29" and answer.summary.startswith("29 open beliefs")
    assert "Only the 10" in answer.notes[0] and "22 of 30" in answer.notes[1]


def test_an_ara_is_named_among_many(store_of, example):
    store = store_of(one=example, two=example)
    assert {row["ara"] for row in store.query("why two:C07")} == {"two"}
    assert render_answer(store.query("what if two:C10 is refuted")).startswith("two:C11 ")
    assert {row["ara"] for row in store.query("what should I test next")} == {"one", "two"}


def test_text_is_wrapped_and_inert_in_a_terminal(store_of):
    store = store_of(ara([claim("C01", "A \x1b[31m title " * 9, statement="Said \x07 " * 40)]))
    text = render_answer(store.query("why C01"), width=50)
    assert "\x1b" not in text and "\x07" not in text
    assert max(map(len, text.splitlines())) <= 50


def test_why_shows_the_evidence_behind_a_contradiction_and_a_settlement(store_of):
    store = store_of(ara([claim("C01")]))
    store.record(
        [
            {
                "op": "predict",
                "statement": "The pump starts.",
                "confidence": 0.7,
                "falsifier": "It does not.",
            },
            {"op": "log", "type": "experiment", "title": "Start it", "result": "It only hummed."},
            {"op": "settle", "id": "$1", "outcome": "refuted", "because": "$2"},
            {"op": "contradict", "id": "C01", "because": "$2", "reason": "See the run."},
        ]
    )
    for id in ("C01", "P01"):
        row = by_id(store.query(f"why {id}"))["N01"]
        assert (row["role"], row["result"]) == ("against", "It only hummed.")
    assert store.query("why P01").summary.startswith("P01 is refuted.")
    tried = by_id(store.query('has "the pump starts" been tried'))
    assert tried["P01"]["refuted_by"][0]["text"] == "It only hummed."


def test_evidence_that_grew_or_was_replayed_counts_once(store_of):
    def run(id, path, trials, code="", **more):
        verdicts = [{"id": "C01", "trials": trials} | more]
        files = {"evidence": [path, code], "evidence_files": [{"path": path}]}
        return node(id, verifies=["C01"], verdicts=verdicts, **files)

    grown = [run("N01", "a-1.csv", 5), run("N02", "a-2.csv", 8, includes=["N01"])]
    replayed = [run("N03", "moves.jsonl", 100, "old.py"), run("N04", "moves.jsonl", 100, "new.py")]
    store = store_of(ara([claim("C01")], grown + replayed))
    assert store.query("what would falsify C01").rows[0]["trials"] == 108
