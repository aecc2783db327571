import re
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import epistemic
from epistemic.web import claim_graph, tree_outline
from epistemic.web.graph_layout import lay_out
from epistemic.web.template_rendering import prose
from tests.web.page_text import cards, chain, lit, panel, steps


def test_a_small_ara_is_drawn_whole(serve, example):
    page = serve(example).page()
    assert cards(page) == [f"C{n:02}" for n in range(1, 12)]
    assert 'data-source="C07" data-target="C06"' in page


def test_an_answer_lights_up_in_the_view_that_suits_it(serve, example):
    viewer = serve(example)
    assert lit(viewer.page(q="which claims depend on C06")) == ["C07", "C08", "C09", "C10", "C11"]
    page = viewer.page(q="dead ends")
    assert lit(page) == ["N03", "N04", "N09"]
    assert "N03" in steps(page)
    assert "H01" in cards(viewer.page(q="heuristics"))


def test_an_answer_of_many_kinds_is_drawn_without_the_claims_that_it_leaves_out(serve, example):
    page = serve(example).page(q="why C07")
    assert {"C06", "C07", "N08"} <= set(cards(page))
    assert "C11" not in cards(page)
    assert "of 11 claims: around what was asked" in page


@pytest.mark.parametrize("query", ["c6", "show C06"])
def test_one_entry_that_is_asked_for_is_shown_whole(serve, example, query):
    page = serve(example).page(q=query)
    assert lit(page) == ["C06"]
    assert "Scope Learning rates up to" in panel(page)
    assert 'class="close" href="?q=' in page


def test_a_claim_shows_the_figure_of_the_experiment_that_proves_it(serve, make_ara):
    files = {
        "logic/claims.md": "## C01: A\n- **Proof**: [E01]\n",
        "logic/experiments.md": "## E01: A sweep\n- **Evidence**: evidence/sweep.png\n",
        "evidence/sweep.png": b".",
    }
    assert "<figcaption>evidence/sweep.png<" in serve(make_ara(files)).page(entry="C01")


def test_the_overview_tells_the_latest_steps_and_handoff(serve, example, cli):
    with epistemic.open(example) as store:
        store.record([{"op": "handoff", "hypothesis": "Depth matters.", "next_tries": ["Try 96 layers"]}])
    assert re.search(r"Latest steps N10 .* Last handoff N11 .* Try 96 layers", panel(serve(example).page()))


def test_a_flat_trace_branches_by_what_its_nodes_depend_on(serve, make_ara):
    after = {1: "", 2: "N1", 3: "N2", 4: "N2", 5: "N3", 6: "N1, N5", 7: ""}
    nodes = "".join(f"- {{id: N{n}, title: Run, also_depends_on: [{ids}]}}\n" for n, ids in after.items())
    page = serve(make_ara({"trace/exploration_tree.yaml": f"tree:\n{nodes}"})).page()
    assert steps(page) == ["N1", "N2", "N4", "N3", "N5", "N6", "N7"]
    assert "".join(re.findall(r'aria-level="(\d)"', page)) == "1121111"
    assert re.findall(r'continues" [^>]*data-key="(\w+)"', page) == ["N2", "N3", "N5", "N6"]
    assert re.findall(r"also after (\w+)", page) == ["N1"]


@pytest.mark.parametrize(
    ("last", "points"),
    [
        ("2026-03-09 17:45:10", ["2026-03-09 09:00: 1", "2026-03-09 10:30: 2", "2026-03-09 17:45: 3"]),
        ("2026-03-09", ["2026-03-09: 3"]),
    ],
)
def test_a_days_growth_is_drawn_by_the_clock_if_every_time_is_told(serve, make_ara, last, points):
    times = ("2026-03-09T09:00", "2026-03-09T10:30", last)
    nodes = "".join(f"- {{id: N{n}, title: Run, timestamp: '{time}'}}\n" for n, time in enumerate(times))
    page = serve(make_ara({"trace/exploration_tree.yaml": f"tree:\n{nodes}"})).page(view="growth")
    assert re.findall(r"<title>(.*?)</title></circle>", page) == points


def test_as_of_draws_the_past(serve, example):
    page = serve(example).page(q="claims as of 2026-03-09")
    assert "C02" in cards(page)
    assert "C08" not in cards(page)


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("count claims by status", "refuted 2"),
        ("how many dead ends", "count 3"),
        ("cycles", "No cycles"),
        ("explain claims", "SELECT"),
        ("show C06", "QK-norm keeps"),
        ("history of C08", "hypothesis"),
        ("history of N03", "N03"),
        ("path from C11 to C02", "C11 → C10"),
        ("why C07", "verified"),
        ("what if C06 is refuted", "would undermine"),
        ("what should I test next", "C10"),
        ('predict "a longer warmup"', "coverage"),
        ('has "a longer warmup" been tried', "N03"),
        ("which claims depend on C6O", "Did you mean C06?"),
    ],
)
def test_every_form_of_answer_is_shown(serve, example, query, shown):
    assert shown in panel(serve(example).page(q=query))


def test_a_claim_shows_its_scope_falsifier_verdict_sources_and_history(serve, example, cli):
    viewer = serve(example)
    assert "Last verdict None is on file" in panel(viewer.page(entry="C07"))
    cli("validate", example / "evidence/sweep_runs.csv", "--ara", example, "--record")
    assert "Last verdict survived" in panel(viewer.page(entry="C07"))
    cli("validate", example.parent / "new_runs.csv", "--ara", example, "--record")
    shown = panel(viewer.page(entry="c7"))
    assert re.search(r"Last verdict falsified \d+ trials, 3 counterexamples", shown)
    assert "Scope At least 500 steps of warmup." in shown
    assert 'falsified when qk_norm = "on" but val_loss > 4' in shown
    assert "None of the eight runs diverged verified" in shown
    assert "History 2026-03-10 created" in shown


def test_standing_has_a_shape_and_a_word(serve, make_ara):
    claims = chain(2).replace("supported", "refuted", 1)
    page = serve(make_ara({"logic/claims.md": claims})).page()
    assert re.findall(r'<a class="card ([^"]*?) ?"', page) == ["is-fallen", "is-held undermined"]
    assert '<path class="frame"' in page
    assert "C2 Step 2 undermined It rests on C1, which is refuted." in panel(page)


def test_figures_are_found_by_name_and_through_evidence(serve, make_ara):
    claims = "## C01: A\n- **Proof**: evidence/figures/loss.md, and [this](../evidence/by%20hand.png)\n"
    files = {
        "logic/claims.md": claims,
        "evidence/figures/loss.md": "# Loss\n\n![zoomed](zoom.svg) ![lost](gone.png)\n",
        **{
            f"evidence/{name}": b"."
            for name in ("by hand.png", "figures/loss.png", "figures/zoom.svg", "other.png")
        },
    }
    shown = re.findall(r"<figcaption>(.*?)<", serve(make_ara(files)).page(entry="C01"))
    assert shown == ["evidence/by hand.png", "evidence/figures/loss.png", "evidence/figures/zoom.svg"]


def test_a_large_ara_is_drawn_around_what_was_asked(serve, make_ara):
    viewer = serve(make_ara({"logic/claims.md": chain(claim_graph.WHOLE + 20)}))
    latest = viewer.page()
    assert f"C{claim_graph.WHOLE + 20}" in cards(latest)
    assert f"of {claim_graph.WHOLE + 20} claims: the latest" in latest
    assert cards(viewer.page(entry="C10")) == [f"C{n}" for n in range(7, 14)]
    falling = cards(viewer.page(entry="C10", whatif="1"))
    assert falling == [f"C{n}" for n in range(10, 10 + claim_graph.MOST_FOCUS)]


def test_a_large_tree_shows_the_branch_that_was_asked_about(serve, make_ara):
    nodes = "".join(
        f"  - {{id: N{n}, type: experiment, title: Run {n}, parent: {f'N{n // 2}' if n > 1 else 'null'}}}\n"
        for n in range(1, tree_outline.WHOLE + 20)
    )
    viewer = serve(make_ara({"trace/exploration_tree.yaml": f"tree:\n{nodes}"}))
    assert steps(viewer.page(entry="N400")) == [f"N{n}" for n in (1, 3, 6, 12, 25, 50, 100, 200, 400)]


def test_cycles_duplicates_and_odd_dates_lose_nothing(serve, make_ara):
    claims = chain(2).replace("[]", "[C2, C1]") + "## C2: Again\n- **Status**: testing\n"
    nodes = (
        "tree:\n- {id: N1, title: A, parent: N2, timestamp: '2026-13-45'}\n- {id: N2, title: B, parent: N1}\n"
    )
    viewer = serve(make_ara({"logic/claims.md": claims, "trace/exploration_tree.yaml": nodes}))
    assert cards(viewer.page()) == ["C1", "C2", "C2"]
    assert "2 entries have this id" in panel(viewer.page(entry="C2"))
    assert steps(viewer.page(view="tree")) == ["N1", "N2"]
    assert "2026-13-45" in viewer.page(view="growth")


def test_an_empty_ara_says_so(serve, make_ara):
    viewer = serve(make_ara({"logic/claims.md": "# Claims\n"}))
    assert "No claims yet" in viewer.page()
    assert "no nodes yet" in viewer.page(view="tree")
    assert "Nothing here has a date" in viewer.page(view="growth")


def test_a_store_of_many(serve, example, make_ara, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(example, name="sweep")
        store.import_ara(make_ara({"logic/claims.md": chain(2)}, "steps"))
    viewer = serve(store_url)
    assert re.findall(r'href="\?ara=(\w+)"', viewer.page()) == ["steps", "sweep"]
    assert cards(viewer.page(ara="steps")) == ["C1", "C2"]
    assert lit(viewer.page(q="refuted claims")) == ["sweep:C03", "sweep:C08"]
    assert "would undermine 1 claim" in panel(viewer.page(entry="steps:C1", whatif="1"))
    assert "could be steps:C1, sweep:C01" in panel(viewer.page(entry="C1"))
    missing = viewer.get(ara="swept")
    assert (missing.status, "Did you mean sweep?" in missing.text) == (404, True)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("**bold**, *stress* and `code`", "<strong>bold</strong>, <em>stress</em> and <code>code</code>"),
        ("2*a*b, 2**3**4, __init__, a/*.csv b/*.md", "2*a*b, 2**3**4, __init__, a/*.csv b/*.md"),
        ("[words](page.html) ![a plot](plot.png)", "words a plot"),
        (r"<b>&amp; C:\.x", r"&lt;b&gt;&amp;amp; C:\.x"),
    ],
)
def test_markdown_is_inert_and_keeps_what_was_meant(text, shown):
    assert prose(text).strip() == f"<p>{shown}</p>"


@given(st.text("<>&\"'*_`[]()!|-:\n ab/"))
def test_no_text_makes_an_attribute_that_loads_or_runs(text):
    assert not re.search(r"<(?:a|img|script)\b|<[^>]*(?:href|src|style)=", prose(text))


@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 11)), max_size=20))
def test_boxes_never_overlap_or_leave_the_drawing(arrows):
    layout = lay_out(12, (200, 80), tuple(arrows))
    assert len(layout.paths) == len(arrows)
    assert all(0 <= x <= layout.width - 200 and 0 <= y <= layout.height - 80 for x, y in layout.corners)
    assert all(abs(a[0] - b[0]) >= 200 or abs(a[1] - b[1]) >= 80 for a, b in combinations(layout.corners, 2))
