"""has … been tried, and predict."""

import pytest

from epistemic.export.answer_rendering import render_answer
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.foresight import predict, prior_attempts, word_index
from tests.query.foresight.writing import ara, by_id, claim, node

KITCHEN = [
    node("N01", "dead_end", "Remove the lid", lesson="Steam escapes."),
    node("N02", "dead_end", "Normalise the flavour", lesson="It goes bland."),
    node("N03", "dead_end", "A cold warm-up", lesson="Nothing happens."),
    node("N04", "dead_end", "Halve the LR", lesson="Too slow."),
    node("N05", "dead_end", "延长浸泡时间", lesson="茶变苦了。"),
    node("N06", "dead_end", "Preheat the kettle", lesson="No gain."),
    node("N07", "experiment", "Grind the beans finer", result="Better."),
    node("N08", "decision", "Brew in glass", choice="Glass", alternatives=["A copper pot"]),
]


def test_a_dead_end_comes_with_its_lesson(study):
    rows = by_id(study.query('has "skipping warmup" been tried'))
    assert next(iter(rows)) == "N09"
    assert rows["N09"]["lesson"].startswith("Warmup guards against a second failure")
    assert rows["C08"]["refuted_by"][0]["id"] == "N09"


@pytest.mark.parametrize(
    ("idea", "id"),
    [
        ("what if we try removing it", "N01"),
        ("normalize flavor", "N02"),
        ("warmup", "N03"),
        ("learning rate", "N04"),
        ("把浸泡时间加长", "N05"),
        ("pre-heating", "N06"),
        ("finer grinding", "N07"),
        ("copper", "N08"),
    ],
)
def test_an_idea_is_found_in_other_forms(store_of, idea, id):
    assert store_of(ara(nodes=KITCHEN)).query(f'has "{idea}" been tried').ids[0] == id


def test_a_new_idea_is_called_new(study):
    answer = study.query('has "feeding the cats aspirin" been tried')
    assert not answer.rows and answer.summary.startswith("No attempt like it is on file.")
    assert "aspirin" in answer.notes[0]
    assert study.query('has "warmup of the tokenizer vocabulary" been tried').summary.startswith(
        "No close match"
    )


@pytest.mark.parametrize("idea", ["", " ", "?!"])
@pytest.mark.parametrize("form", ['predict "{}"', 'has "{}" been tried'])
def test_no_words_is_refused(study, form, idea):
    question = form.format(idea)
    with pytest.raises(EpistemicError, match="nothing here to search for") as refusal:
        study.query(question)
    assert question[slice(*refusal.value.span)] == f'"{idea}"'


def test_search_syntax_and_long_questions_are_only_text(study):
    assert study.query("""has 'warmup" OR NEAR(* 0.01 %s :p0 --' been tried""").rows
    many = " ".join(f"w{n}" for n in range(300))
    assert "first 40" in study.query(f'has "warmup {many}" been tried').notes[0]


@pytest.mark.parametrize(
    ("later", "key"),
    [
        ({"supersedes": ["N01"]}, "overturned_by"),
        ({"result": "This overturns N01."}, "overturned_by"),
        ({"result": "The N01 reading was a measurement artifact."}, "overturned_by"),
        ({"result": "This does not contradict N01."}, "followed_by"),
        ({"result": "As N01 showed, it is too slow."}, "followed_by"),
        ({"parent": "N01"}, "followed_by"),
    ],
)
def test_what_came_later_is_told(store_of, later, key):
    row = store_of(ara(nodes=[KITCHEN[0], node("N02", **later)])).query('has "lid" been tried')[0]
    assert {"overturned_by", "followed_by"} & row.keys() == {key}
    assert row[key][0]["id"] == "N02"


def test_failures_are_never_crowded_out(store_of):
    claims = [
        claim(f"C{n}", "Salted water boils pasta well", statement="Salted water. " * 60) for n in range(1, 40)
    ]
    runs = [node(f"N{n}", title="Salted water boils pasta well", result="Fine. " * 99) for n in range(1, 40)]
    failure = node(
        "N40", "dead_end", "Sea brine", lesson="Pasta in such salted water is inedible. " + "Alas. " * 99
    )
    store = store_of(ara(claims, [*runs, failure]))
    for question, size in (('has "{}" been tried', prior_attempts.SIZE), ('predict "{}"', predict.SIZE)):
        question = question.format("salted water boils pasta")
        answer = store.query(question)
        assert "N40" in answer.ids and "N40" in store.query(f"{question} limit 2").ids
        assert len(render_answer(answer)) <= size.characters
        assert any(note.startswith("Left out") for note in answer.notes)


def test_another_project_is_found(store_of, example):
    answer = store_of(study=example, kitchen=ara(nodes=KITCHEN)).query('has "preheating a kettle" been tried')
    assert (answer[0]["ara"], answer[0]["id"]) == ("kitchen", "N06")


def test_a_large_pool_is_searched_through_the_index(store_of, monkeypatch):
    monkeypatch.setattr(word_index, "WHOLE_POOL", 5)
    filler = [node(f"N{n}", "dead_end", "Stir the soup") for n in range(10, 300)]
    store = store_of(ara(nodes=filler + KITCHEN))
    assert store.query('has "stir the kettle" been tried').ids[0] == "N06"


@pytest.mark.parametrize(
    ("question", "coverage"),
    [
        ("will training diverge without warmup", "in-artifact"),
        ("is training stable with QK-norm at a rate of 0.01", "in-artifact"),
        ("is training stable with QK-norm at a rate of 0.5", "edge"),
        ("is training stable with QK-norm on images", "edge"),
        ("does the interest rate affect inflation", "thin"),
        ("does dropout help", "thin"),
    ],
)
def test_coverage_is_honest(study, question, coverage):
    answer = study.query(f'predict "{question}"')
    assert answer.to_json()["coverage"] == coverage
    assert any(row["role"] == "supports" for row in answer) == (coverage != "thin")


def test_a_forecast_has_both_sides_and_their_scope(study):
    rows = by_id(study.query('predict "is training with QK-norm stable without warmup"'))
    assert (rows["C07"]["role"], rows["C08"]["role"]) == ("supports", "warns")
    assert rows["C07"]["conditions"].startswith("At least 500 steps")


def test_an_undermined_claim_warns(store_of):
    store = store_of(ara([claim("C01", status="refuted"), claim("C02", "Tea cools fast", on="C01")]))
    row = store.query('predict "tea cools"')[0]
    assert row["role"] == "warns" and "rests on C01" in row["reason"]


def test_an_empty_ara_is_thin(store_of):
    assert store_of(ara()).query('predict "anything at all works"').coverage == "thin"


def test_a_number_in_another_sense_is_no_coverage(store_of):
    store = store_of(ara([claim("C01", "Floor 3 has two exits, and they lead through all 8 halls")]))
    assert store.query('predict "floor 3 has two exits"').coverage == "in-artifact"
    assert store.query('predict "floor 8 has two exits"').coverage == "edge"


def test_short_names_are_searched_and_a_summary_says_whose_they_are(store_of):
    store = store_of(a=ara(nodes=[node("N01", "dead_end", "Fit it by EM")]), b=ara())
    answer = store.query('has "EM for the fit" been tried')
    assert answer.summary == "Close to a:N01." and "em" in answer.rows[0]["reason"]


def test_chinese_words_are_shown_whole(store_of):
    store = store_of(ara(nodes=[node("N01", "dead_end", "去掉梯度裁剪")]))
    answer = store.query('predict "梯度裁剪和预热"')
    assert "“梯度裁剪”" in answer.rows[0]["reason"] and "No entry has these words: 预热." in answer.notes
