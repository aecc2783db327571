"""The page says what is in doubt, missing, undated or left out, and never implies the opposite."""

import re

import pytest

import epistemic
from epistemic.web import claim_graph, page_sections, tree_outline
from tests.web.page_text import cards, chain, listed_marks, lit, panel, stage, steps

TREE = "trace/exploration_tree.yaml"


@pytest.fixture
def contested(serve, example, cli):
    """The example, after new runs have falsified C07."""
    cli("validate", example.parent / "new_runs.csv", "--ara", example, "--record")
    return serve(example)


def test_the_overview_counts_the_claims_that_are_not_drawn(serve, make_ara):
    others = "".join(f"## C{n}: Apart\n- **Status**: testing\n\n" for n in range(64, 64 + claim_graph.WHOLE))
    claims = chain(63).replace("supported", "refuted", 1) + others
    page = serve(make_ara({"logic/claims.md": claims})).page()
    assert "C2" not in cards(page)
    assert re.search(r"62 undermined claims C2 Step 2 undermined It rests on C1.* and 42 more", panel(page))
    assert "No claim that is held" not in page


def test_with_too_many_claims_the_overview_says_that_it_has_not_counted(serve, make_ara, monkeypatch):
    monkeypatch.setattr(page_sections, "MOST_CLAIMS_JUDGED", 2)
    viewer = serve(make_ara({"logic/claims.md": chain(3).replace("supported", "refuted", 1)}))
    page = viewer.page()
    assert "In doubt These are counted only when you ask." in panel(page)
    assert 'href="?q=undermined+claims&' in page
    assert lit(viewer.page(q="undermined claims")) == ["C2", "C3"]


def test_a_test_is_listed_with_what_it_found(contested):
    assert re.search(r"tested by .* N11 Test [^.]*\.csv falsified", panel(contested.page(entry="C07")))
    assert re.search(r"tests 4 .* C06 [^.]* survived C07 .* falsified", panel(contested.page(entry="N11")))
    assert "verifies" not in stage(contested.page(q="why C07"))


def test_a_claim_in_doubt_has_no_plain_tick_wherever_it_is_listed(contested):
    for address in ({"q": "supported claims"}, {"entry": "C02"}, {"entry": "C05", "whatif": "1"}):
        marks = listed_marks(contested.page(**address))
        assert marks["C07"] == "doubted", address
        assert "held" in marks.values()
    assert listed_marks(contested.page(q="claims as of 2026-03-11"))["C07"] == "held"


def test_of_two_claims_with_one_id_only_the_one_in_doubt_is_marked(serve, make_ara):
    claims = chain(2).replace("supported", "refuted", 1) + "## C2: Again\n- **Status**: testing\n"
    assert panel(serve(make_ara({"logic/claims.md": claims})).page(q="claims")).count("undermined") == 1


def test_what_rests_on_a_contested_claim_is_shown_from_both_ends(contested):
    assert re.search(r"Resting on a contested claim C10 .* C11 .* H02", panel(contested.page()))
    assert re.search(r"while it is contested C10 .* C11 .* H02", panel(contested.page(entry="C07")))
    assert "Contested premises C07" in panel(contested.page(entry="C11"))
    assert "Contested premises" not in panel(contested.page(entry="C09"))


def test_a_premise_that_does_not_exist_is_shown_as_missing(serve, make_ara):
    files = {
        "logic/claims.md": chain(2).replace("[C1]", "[C1, C99]"),
        TREE: "tree:\n- {id: N1, title: Run, also_depends_on: [N7]}\n",
    }
    viewer = serve(make_ara(files))
    page = viewer.page(entry="C2")
    assert "It depends on C99, which does not exist." in panel(page)
    assert stage(page).count("C99 missing") == 1
    assert "Missing premise" not in panel(viewer.page(entry="C1"))
    assert "N7 missing" in stage(viewer.page(view="tree"))


def test_in_a_store_the_tree_is_that_of_what_was_asked_about(serve, example, make_ara, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(example, name="sweep")
        store.import_ara(make_ara({TREE: "tree:\n- {id: N1, title: Run}\n"}, "zoo"))
        store.import_ara(make_ara({"logic/claims.md": chain(2)}, "bare"))
    viewer = serve(store_url)
    assert sorted(steps(viewer.page(q="show sweep:C06", view="tree"))) == [
        f"sweep:N{n:02}" for n in range(1, 11)
    ]
    assert "tree of bare has no nodes" in stage(viewer.page(entry="bare:C1", view="tree"))
    assert "sweep:evidence/sweep_runs.csv" in panel(viewer.page(q="evidence"))


def test_an_undated_node_does_not_take_the_date_above_it(serve, make_ara):
    times = ("2026-03-09", "null", "null", "2026-03-09")
    nodes = "".join(f"- {{id: N{n}, title: Run, timestamp: {time}}}\n" for n, time in enumerate(times))
    page = serve(make_ara({TREE: f"tree:\n{nodes}"})).page(view="tree").partition("<aside")[0]
    assert re.findall(r"<time>(.*?)</time>", page) == ["2026-03-09", "no date", "", "2026-03-09"]


def test_growth_counts_what_has_no_date_status_or_type(serve, make_ara):
    files = {
        "logic/solution/heuristics.md": "## H1: A\n- **Status**: active\n\n## H2: B\n- **Rationale**: C\n",
        TREE: "tree:\n- {id: N1, type: pivot, title: A, timestamp: 2026-03-09}\n- {id: N2, title: B}\n",
    }
    over_time, _, today = stage(serve(make_ara(files)).page(view="growth")).partition("As it stands")
    assert "2 nodes 1 undated" in over_time
    assert "2 heuristics undated" in over_time
    assert "2 heuristics 1 with no status 1 active" in today
    assert "2 nodes 1 pivot 1 with no type" in today


@pytest.mark.parametrize("newest", ["id: N9000", "id: A1, timestamp: 2026-03-09"])
def test_a_large_tree_draws_a_new_node_that_is_nested_at_its_top(serve, make_ara, newest):
    nodes = "".join(f"- {{id: N{n}, title: Run}}\n" for n in range(2, tree_outline.WHOLE + 20))
    first = f"- {{id: N1, title: Run, children: [{{{newest}, title: Just logged}}]}}\n"
    assert "Just logged" in stage(serve(make_ara({TREE: f"tree:\n{first}{nodes}"})).page())


def test_with_as_of_each_part_that_is_todays_says_so(serve, example):
    viewer, query = serve(example), "claims as of 2026-03-09"
    assert "These details are today’s , not as of 2026-03-09" in panel(viewer.page(q=query, entry="C02"))
    for view in ("tree", "growth"):
        assert "not as of 2026-03-09" in stage(viewer.page(q=query, view=view))
        assert "not as of" not in viewer.page(q="claims", entry="C02", view=view)


def test_a_long_change_in_the_history_can_be_read_in_full(serve, example):
    with epistemic.open(example) as store:
        for end in ("the first ending", "the second ending"):
            text = f"{'Many words. ' * 60}{end}"
            store.record(
                [{"op": "revise", "id": "C10", "set": {"conditions": text}, "signal": "user-directive"}]
            )
    for address in ({"entry": "C10"}, {"q": "history of C10"}):
        assert re.search(r"Before, in full [\w. ]* the first ending", panel(serve(example).page(**address)))
