"""`find`, and the rank of a phrase."""

import pytest

from epistemic.export.answer_rendering import render_answer
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.foresight import word_index
from epistemic.query.foresight.find import passages_for
from tests.query.foresight.writing import ara, claim, node

TABLE = """\
# Yields by plot

Weighed wet.

| plot   | yield kg | pests |
|--------|---------:|-------|
| north  | 41.5     | few   |
| meadow | 17.25    | many  |
| south  | 30       | none  |
"""
FARM = ara(
    [
        claim("C01", "Frost", statement="Late frost, late sowing, and frost again: damage, late damage."),
        claim("C02", "Blossom", statement=f"{'The trees stood in rows. ' * 12}Frost damage was slight."),
    ],
    [node("N01", result="Ladybirds ate the aphids.")],
) | {"evidence/tables/yields.md": TABLE}


def test_a_table_row_comes_under_its_header_with_its_own_line(store_of):
    answer = store_of(FARM).query('find "what was the yield of the meadow?"')
    assert answer[0]["passage"] == "plot | yield kg | pests\nmeadow | 17.25 | many"
    assert (answer[0]["id"], answer[0]["line"]) == ("evidence/tables/yields.md", 8)


def test_rows_of_one_table_share_a_header_in_the_text(store_of):
    text = render_answer(store_of(FARM).query('find "north south"'))
    assert text.count("plot | yield kg | pests") == 1 and "41.5" in text and "30 | none" in text
    assert "meadow" not in text


@pytest.mark.parametrize("query", ['find "frost damage"', 'claims about "frost damage"'])
def test_a_phrase_ranks_above_its_scattered_words(store_of, query):
    assert store_of(FARM).query(query).ids == ["C02", "C01"]


def test_only_the_matching_part_of_a_long_field_is_given(store_of):
    (row,) = store_of(FARM).query('find "slight"')
    assert row["passage"].endswith("Frost damage was slight.") and len(row["passage"]) < 200
    assert row["field"] == "statement"


def test_a_match_in_the_title_alone_gives_the_first_passage(store_of):
    assert store_of(FARM).query('find "blossom"')[0]["passage"].startswith("The trees stood")


def test_words_that_no_entry_has_are_named(store_of):
    store = store_of(FARM)
    answer = store.query('find "aphids zeppelin"')
    assert answer.ids == ["N01"] and answer.notes == ["No entry has these words: zeppelin."]
    assert store.query('find "zeppelin"').summary == "no passages"


def test_text_without_words_is_refused_as_a_query_and_has_no_passages(store_of):
    store = store_of(FARM)
    with pytest.raises(EpistemicError, match="nothing here to search for"):
        store.query('find "?!"')
    with store.workspace.reading() as view:
        assert passages_for(view, "?!") == []
        assert [row["id"] for row in passages_for(view, "who ate the aphids?")] == ["N01"]


def test_among_common_words_only_a_few_entries_are_read(store_of, monkeypatch):
    monkeypatch.setattr(word_index, "_COMMON", 10)
    crowd = [node(f"N{n}", result=f"The loss fell, then rose in run {n}.") for n in range(1, 300)]
    store = store_of(ara(nodes=[*crowd, node("N300", result="The loss rose.")]))
    assert store.query('find "loss rose"').ids[0] == "N300"
    with store.workspace.reading() as view:
        assert len(word_index.WordIndex(view).best_entries("loss rose", ["loss", "rose"], 20)) <= 40


def test_it_searches_every_ara_in_a_store(store_of):
    store = store_of(farm=FARM, garden=ara(nodes=[node("N01", result="Aphids covered the roses.")]))
    text = render_answer(store.query('find "aphids"'))
    assert "farm:N01" in text and "garden:N01" in text


def test_a_question_for_an_amount_prefers_a_number_and_finds_closed_compounds(store_of):
    nodes = [
        node("N01", result="The speedup was much discussed."),
        node("N02", result="The speedup was 37%."),
    ]
    answer = store_of(ara(nodes=nodes)).query('find "how much did it speed up?"')
    assert answer.ids == ["N02", "N01"] and not answer.notes


def test_a_belief_that_two_leading_matches_bear_on_ranks_with_them(store_of):
    runs = [node(f"N0{n}", result="Compost doubled the crop.", evidence=["C01"]) for n in (1, 2)]
    claims = [
        claim(id, statement=f"The crop needs {what}.") for id, what in (("C01", "humus"), ("C02", "sun"))
    ]
    answer = store_of(ara(claims, runs)).query('find "crop compost" limit 4')
    assert answer.ids == ["C01", "N01", "N02", "C02"]


@pytest.mark.parametrize(
    ("name", "text", "line"),
    [
        ("runs.csv", "run,seed,val_loss\nr16,1,3.5\nr17,2,3.25\n", 3),
        ("runs.tsv", "run\tseed\tval_loss\nr16\t1\t3.5\nr17\t2\t3.25\n", 3),
        ("RUNS.CSV", '\ufeffThe sweep\r\n\r\nrun;seed;val_loss\r\n"r16";1;3.5\r\n;;\r\n"r17";2;3.25', 6),
    ],
)
def test_a_row_of_a_csv_file_is_found_however_it_was_saved(store_of, name, text, line):
    answer = store_of(FARM | {f"evidence/{name}": text}).query('find "What\'s the val loss of r17?"')
    assert answer[0]["passage"] == "run | seed | val_loss\nr17 | 2 | 3.25"
    assert (answer[0]["id"], answer[0]["line"], answer.notes) == (f"evidence/{name}", line, [])


def test_a_row_of_a_utf16_file_is_found(store_of):
    store = store_of(FARM | {"evidence/runs.csv": "run\tloss\r\nr16\t3.5\r\nr17\t3.25\r\n".encode("utf-16")})
    assert [(row["passage"], row["line"]) for row in store.query('find "r17"')] == [
        ("run | loss\nr17 | 3.25", 3)
    ]


def test_a_value_counts_most_in_the_column_that_the_question_names(store_of):
    store = store_of(
        FARM | {"evidence/runs.csv": "run,layers,seed\na,2,7\nb,7,2\n", "evidence/empty.csv": ""}
    )
    assert store.query('find "the run with seed 2"')[0]["line"] == 3
    assert store.query('find "the 2-layer run"')[0]["line"] == 2


def test_csv_files_past_the_limit_are_named(store_of, monkeypatch):
    monkeypatch.setattr("epistemic.query.foresight.csv_passages.MOST_BYTES", 30)
    files = {"evidence/long.csv": "crop,kg\n" + "kale,1\n" * 9, "evidence/short.csv": "crop,kg\nkale,2\n"}
    answer = store_of(FARM | files).query('find "kale"')
    assert answer.ids == ["evidence/short.csv"] and "evidence/long.csv" in answer.notes[0]


def test_a_belief_whose_title_has_every_word_ranks_above_a_step_of_the_journey(store_of):
    beliefs = [claim("C01", "Cold frames shelter seedlings", statement="Cold frames keep off frost. " * 3)]
    steps = [node("N01", title="Moved the cold frames", result="The cold frames are heavy.")]
    assert store_of(ara(beliefs, steps)).query('find "what cold frames are for"').ids[0] == "C01"


def test_a_row_that_is_looked_up_ranks_with_its_tables_title(store_of):
    prose = claim("C03", "Wet yields by plot", statement="Wet yields by plot differ, as the meadow shows.")
    store = store_of(ara([prose], []) | {"evidence/tables/yields.md": TABLE.replace("Yields", "Wet yields")})
    assert store.query('find "meadow plot wet yields"')[0]["passage"].endswith("meadow | 17.25 | many")
