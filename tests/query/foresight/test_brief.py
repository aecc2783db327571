import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import epistemic
from epistemic.export.empty_ara import blank_files
from epistemic.query.foresight.token_budget import Line, Section, fit, size_of
from tests.query.foresight.writing import ara, claim, node

BUDGETS = (1, 2, 5, 13, 40, 100, 333, 1000, 3000)
WILL = node(
    "N09", "handoff", hypothesis="The pump is clogged.", next_tries=["Flush it"], ruled_out=["The fuse"]
)


def section(text, name):
    return re.search(rf"^## {name}.*?(?=^## |\Z)", text, re.M | re.S)[0]


def test_it_holds_what_a_fresh_context_needs(study, brief_of):
    text, ids = brief_of(study)
    assert {"G1", "N10", "N03", "H02", "O03", *study.query("claims").ids} <= set(ids)
    assert "C03 [refuted] A longer warmup" in text
    assert "Warmup only delays the divergence" in section(text, "Dead ends")
    assert "Run more seeds" in section(text, "Still open") and "N10" in section(text, "Still open")


def test_a_belief_has_its_standing(store_of, brief_of):
    store = store_of(ara([claim("C01", status="refuted"), claim("C02", on="C01")]))
    assert "C02 [supported, undermined: rests on C01" in brief_of(store).text


@pytest.mark.parametrize("tokens", [20, 60, 3000])
def test_it_leads_with_the_last_handoff(store_of, brief_of, tokens):
    nodes = [node("N02", "handoff", hypothesis="An old guess."), WILL, node("N10")]
    text = brief_of(store_of(ara([claim(f"C{n}") for n in range(1, 99)], nodes)), tokens=tokens).text
    assert text.startswith("## Last handoff") and "N09 [1 step ago]" in text and "old guess" not in text
    assert tokens < 3000 or "Try next: Flush it\nRuled out: The fuse" in text


def test_it_keeps_its_budget_in_any_script_and_over_many_aras(store_of, brief_of, example):
    chinese = ara([claim(f"C{n}", "水温越高茶越苦" * 30) for n in range(1, 60)], [WILL])
    store = store_of(a=example, b=chinese, c=ara())
    for tokens in BUDGETS:
        for about in (None, "warmup"):
            assert size_of(brief_of(store, tokens=tokens, about=about).text) <= 4 * tokens
    assert {"a:C07", "b:N09"} <= set(brief_of(store).ids)
    assert "Left out: b, c" in brief_of(store, tokens=200).text


def test_it_says_what_it_left_out(study, brief_of):
    text, ids = brief_of(study, tokens=400)
    shown = sum(id.startswith("C") for id in ids)
    assert 0 < shown < 11 and f"## Claims ({shown} of 11; ask: claims)" in text


def test_it_leans_to_a_task(study, brief_of):
    assert "N04" not in brief_of(study, tokens=250).ids
    assert "N04" in brief_of(study, tokens=250, about="corrupt batches").ids
    assert "Nothing here speaks of it" in brief_of(study, about="feeding cats aspirin").text


def test_what_later_work_passed_is_not_open_and_does_not_bind(store_of, brief_of):
    nodes = [
        node("N01", "dead_end", "No way into the cellar", status="open"),
        node("N02", status="resolved", also_depends_on=["N01"]),
        node("N03", "dead_end", "The key never fits"),
        node("N04", result="This overturns N03."),
        node("N05", "dead_end", "The attic is locked", status="open"),
        node("N06", "question", "Where is the safe?", status="open"),
        node("N07", status="resolved", parent="N06"),
    ]
    text = brief_of(store_of(ara(nodes=nodes))).text
    dead_ends, still_open = section(text, "Dead ends"), section(text, "Still open")
    assert "attic" in dead_ends and "N03 (by N04)" in dead_ends and "never fits" not in dead_ends
    assert "attic" in still_open and "safe" in still_open and "cellar" not in text


def test_a_contradiction_stays_open_until_it_is_resolved(store_of, brief_of):
    nodes = [
        node("N01", "decision", status="unresolved", contradicts=["C01"]),
        *(node(f"N{n:02}", status="resolved", parent="N01") for n in range(2, 30)),
    ]
    assert "N01 [decision, unresolved]" in brief_of(store_of(ara([claim("C01")], nodes))).text


def test_a_write_does_not_revive_threads_that_work_went_past(store_of, brief_of):
    nodes = [node("N01", timestamp="2026-01-01T09:00"), node("N02", timestamp="2026-01-02T09:00")]
    store = store_of(ara(nodes=nodes, day1={"open_threads": ["The pump is broken"]} | LOGGED))
    store.record([{"op": "log", "type": "experiment", "title": "Another step", "result": "Fine"}])
    assert "pump" not in brief_of(store).text


def test_a_new_ara_has_no_problem_yet(store_of, brief_of):
    blank = {file.path: file.data.decode() for file in blank_files("Tea")}
    assert brief_of(store_of(blank)).text == "Nothing is recorded yet."


def test_a_paper_about_layers_is_no_index(store_of, brief_of):
    paper = "# Layer pruning\n\nWhich layers can go?\n\n## Layer index\n\nSee below.\n"
    assert "Which layers can go?" in brief_of(store_of(ara() | {"PAPER.md": paper})).text


def test_a_handoff_says_what_its_ids_are_and_is_no_sequel(store_of, brief_of):
    store = store_of(ara(nodes=[node("N01", "dead_end", "Change the fuse"), WILL | {"ruled_out": ["N01"]}]))
    assert "Ruled out: N01 Change the fuse" in brief_of(store).text
    assert "followed_by" not in store.query('has "change the fuse" been tried').rows[0]


@pytest.mark.parametrize(
    ("said", "lifted"),
    [
        ("这推翻了N01的结论。", True),
        ("N01的结论是错的。", True),
        ("这没有推翻N01。", False),
        ("沿用N01。", False),
    ],
)
def test_a_dead_end_is_overturned_in_chinese(store_of, brief_of, said, lifted):
    store = store_of(ara(nodes=[node("N01", "dead_end"), node("N02", result=said)]))
    assert ("N01 (by N02)" in brief_of(store).text) == lifted


LOGGED = {"events_logged": [{"id": "N01"}]}


@pytest.mark.parametrize(
    ("records", "shown"),
    [
        ({"day1": {"open_threads": ["alpha"]}, "day2": {"open_threads": ["beta"]}}, ["beta"]),
        ({"day1": {"open_threads": ["alpha"]}, "day2": {"open_threads": []}}, []),
        ({"day2": {"open_threads": ["alpha", "beta"]}, "day3": {"threads_closed": ["Alpha."]}}, ["beta"]),
        ({"day2": {"open_threads": ["a"]}, "day3": {"open_threads": ["b"], "threads_closed": []}},
         ["b", "a"]),
        ({"day2": {"open_threads": ["alpha"], "turn9_open_threads": ["beta", "gamma RESOLVED"]}}, ["beta"]),
        ({"day2": {"turn_count": 14, "turn9_open_threads": ["alpha"]}}, []),
        ({"day1": {"open_threads": ["alpha"]}}, []),
        ({"day2": {"open_threads": ["alpha"]} | LOGGED}, []),
        ({"day1": {"open_threads": ["alpha"]}, "day2": {"events_logged": [{"id": "N02"}]}}, ["alpha"]),
        ({"day1": {"open_threads": ["alpha"]}, "day3": {"summary": "A new start"}}, []),
        ({"day3": {"open_threads": ["alpha, as in N01"]}}, ["alpha, as in N01"]),
    ],
)  # fmt: skip
def test_only_current_threads_are_shown(store_of, brief_of, records, shown):
    nodes = [node("N01", timestamp="2026-01-01T09:00"), node("N02", timestamp="2026-01-02T09:00")]
    assert re.findall(r"^Thread: (.*)", brief_of(store_of(ara(nodes=nodes, **records))).text, re.M) == shown


LINES = st.builds(
    Line, st.text(min_size=1, max_size=200), st.integers(1, 100), st.integers(100, 300), order=st.just(())
)


@pytest.mark.slow
@given(
    st.lists(
        st.builds(Section, st.text(max_size=20), st.integers(1, 9), st.lists(LINES, max_size=12)), max_size=5
    ),
    st.integers(0, 900),
)
def test_any_sections_fit_any_size(sections, size):
    assert size_of(fit(sections, size)[0]) <= size


def test_every_real_ara_keeps_every_budget(shared, brief_of):
    for folder in sorted((shared / "aras").glob("*/")):
        with epistemic.open(folder) as store:
            for tokens in BUDGETS:
                text, ids = brief_of(store, tokens=tokens)
                assert size_of(text) <= 4 * tokens and all(id in text for id in ids)
            assert set(store.query("claims").ids) <= set(ids) and text.startswith("## Problem")
            assert folder.name != "ls20" or ("N75" in ids and "UNSOLVED" not in text)
