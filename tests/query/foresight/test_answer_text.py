"""What the text of `why`, `show` and `has … been tried` leads with, and what it folds."""

from epistemic.export.answer_rendering import render_answer
from epistemic.query.foresight.passages import excerpt
from tests.query.foresight.writing import ara, claim, node

CHAIN = [
    claim("C01", "Top", "supported (one seed only)", "C02", statement="Fast on the named GPU.", gpu="H100"),
    claim("C02", "Near", on="C03, C05", statement="The near premise."),
    claim("C03", "Far", on="C04", proof="[N02]"),
    claim("C04", "Farthest", proof="[N02]"),
    claim("C05", "Fallen", "refuted", statement="It was wrong."),
]
RUNS = [node("N01", result="It took 3 s.", evidence=["C01"]), node("N02", result="A distant run.")]


def test_why_leads_with_the_whole_subject_and_its_own_evidence(store_of):
    text = render_answer(store_of(ara(CHAIN, RUNS)).query("why C01"))
    parts = ["supported (one seed only)", "gpu: H100", "It was wrong.", "It took 3 s.", "Near"]
    assert sorted(parts, key=text.index) == parts


def test_why_folds_sound_distant_premises_in_the_text_alone(store_of):
    store = store_of(ara(CHAIN, RUNS))
    answer = store.query("why C01")
    text = render_answer(answer)
    assert "further premises (supported, sound): C03, C04" in text and "indirect evidence: N02" in text
    assert "Farthest" not in text and {"C03", "C04", "N02"} <= set(answer.ids)
    assert "A distant run." in render_answer(store.query("why C01 limit 20"))


def test_a_long_result_is_cut_to_the_part_about_the_topic():
    text = "We set up the rig. " * 20 + "Latency fell to 3 ms. " + "We went home. " * 20
    assert "Latency fell to 3 ms." in excerpt(text, 60, "the latency is low")
    assert excerpt(text, 60, "nothing in common").startswith("We set up")


def test_a_claim_is_not_undermined_by_what_it_replaced(store_of):
    old = claim("C01", status="superseded on 2 May (see N01) by C02")
    store = store_of(ara([old, claim("C02", on="C01", proof="[N01]")], [node("N01")]))
    assert store.query("what supersedes C01").ids == ["C02"]
    assert store.query("undermined claims").ids == []


def test_show_says_how_each_test_came_out(store_of):
    verdict = {"id": "C01", "verdict": "falsified"}
    files = ara([claim("C01")], [node("N01", title="The run", verifies=["C01"], verdicts=[verdict])])
    files["logic/experiments.md"] = "## E01: The plan\n- **Verifies**: C01\n"
    answer = store_of(files).query("show C01")
    text = render_answer(answer)
    assert "tested by  N01  [falsified] The run" in text and "tested by  E01  [planned] The plan" in text
    assert {link["type"] for link in answer[0]["links"]} == {"verifies"}


def test_show_gives_many_mentions_in_a_few_lines_and_none_twice(store_of):
    nodes = [node(f"N{max(n, 1):02}", result="As C01 says.") for n in range(13)]
    answer = store_of(ara([claim("C01")], nodes)).query("show C01")
    text = render_answer(answer)
    assert text.count("mentioned by") == 3 and text.count("N01") == 1 and "and 2 more" in text
    assert len(answer[0]["links"]) == 13


def test_the_follow_up_that_worked_comes_with_its_result(store_of):
    nodes = [
        node("N01", "dead_end", "Boil the milk"),
        node("N02", title="Lower heat", parent="N01", result="At 70 degrees it stayed smooth."),
        node("N03", "question", "What about cream?", parent="N01"),
    ]
    row = store_of(ara(nodes=nodes)).query('has "boiling milk" been tried')[0]
    assert row["followed_by"][0]["text"] == "Lower heat: At 70 degrees it stayed smooth."


def test_an_attempt_ranks_above_the_pivot_to_it_and_loose_rows_are_few(store_of):
    nodes = [
        node("N01", "pivot", "Steam fresh oat milk", to="Steam fresh oat milk"),
        node("N02", title="Steam fresh oat milk in a jug for a minute", result="It foamed."),
        *(node(f"N1{n}", "dead_end", "Skim the milk", lesson="Thin.") for n in range(5)),
    ]
    answer = store_of(ara(nodes=nodes)).query('has "steam fresh oat milk" been tried')
    assert answer.ids[:2] == ["N02", "N01"] and len(answer) <= 3
    assert "Thin." not in render_answer(answer)


def test_a_list_of_dependents_names_the_premise_that_a_query_chose(store_of):
    claims = [claim("C01", status="refuted"), claim("C02", status="refuted")]
    claims += [claim("C03", on="C01"), claim("C04", on="C02"), claim("C05", on="C04")]
    store = store_of(ara(claims))
    answer = store.query("which claims depend on (refuted claims)")
    assert {row["id"]: row["premise"] for row in answer} == {"C03": "C01", "C04": "C02", "C05": "C02"}
    assert "premise" in answer.columns and "premise" not in store.query("what depends on C02").columns
