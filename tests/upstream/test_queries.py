"""Asking and writing across a pin."""

import shutil

import pytest

import epistemic
from epistemic.agent.ara_tools import ara_tools
from epistemic.web.routes import Address, Site
from tests.agent.conftest import connect  # noqa: F401
from tests.upstream.conftest import Lab, claim, refusal


def test_dependencies_cross_and_lists_stay_local(ours):
    assert ours.ask("what does C02 depend on") == ["C01", "lab:C02", "lab:C01"]
    assert ours.ask("which claims depend on lab:C01") == ["lab:C02", "C01", "C02"]
    assert ours.ask("path from C02 to lab:C01") == ["C02", "C01", "lab:C02", "lab:C01"]
    assert ours.ask("what if lab:C01 is refuted") == ["lab:C02", "C01", "C02"]
    assert {"lab:C02", "lab:C01", "lab:N01"} <= set(ours.ask("why C01"))
    assert ours.ask("claims") == sorted(ours.ask('claims about "finding"')) == ["C01", "C02", "C03"]
    assert ours.ask("which claims do not depend on lab:C01") == ["C03"]
    assert ours.store.names == ["ours"]


def test_a_row_says_whose_it_is_and_where_it_stands(ours, cli):
    (_, premise, deeper) = ours.store.query("what does C02 depend on").rows
    assert (premise["ara"], premise["id"], premise["via"], deeper["via"]) == ("lab", "C02", "C01", "lab:C02")
    assert ours.read(premise["file"]).splitlines()[premise["line"] - 1] == "## C02: Finding 2"
    assert (ours.store.get("lab:C2").ara, ours.store.get("lab:C2").depends_on) == ("lab", ["C01"])
    assert "lab:C02" in [link["id"] for link in ours.store.query("show C01").rows[0]["links"]]
    assert ours.store.query("show lab:C02 with statement").rows[0]["statement"] == "Finding 2 holds."
    assert ours.store.to_networkx().has_edge("C01", "lab:C02")
    assert "lab" in cli("query", "what does C01 depend on", "--ara", ours).out


@pytest.mark.parametrize(
    "query",
    [
        "why lab:C02", "what would falsify C01", "what would falsify lab:C01", "history of lab:C01", "cycles",
        "what should I test next", 'predict "finding 2 holds"', "what does C02 depend on as of 2999-01-01",
        "claims with standing, dependents", "what does C01 depend on with standing, tags",
        "what cites lab:N01",
        "what changed since 2000-01-01", "explain what depends on lab:C01", "show lab:C01 as of 2999-01-01",
    ],
)  # fmt: skip
def test_no_answer_shows_the_key_of_a_pin(ours, theirs, cli, query):
    theirs.refute("C01")
    ours.store.update()
    done = cli("query", query, "--ara", ours, "--json")
    assert done.code == 0 and (query.startswith("explain") or "ours/upstream" not in done.out)


def test_an_unknown_name_or_id_is_refused_with_a_suggestion(ours):
    assert refusal(ours.store.query, "show lob:C01").hint == "Did you mean lab?"
    assert refusal(ours.store.query, "show lab:C09").message == "there is no C09 in lab."
    assert (
        refusal(ours.rest, "C03", "lob:C01").code
        == refusal(ours.rest, "C03", "lab:C09").code
        == "dangling-ref"
    )
    assert "lab:C01" in refusal(ours.rest, "C03", "lab:C1").hint


def test_searches_for_attempts_and_passages_look_upstream(ours, theirs):
    theirs.store.log(
        "dead_end", "Cosine restarts on the tiny transformer", lesson="Restarts erase the warmup."
    )
    ours.store.update()
    assert ours.ask('has "cosine restarts" been tried')[0] == "lab:N02"
    assert ours.ask('find "erase the warmup"')[0] == "lab:N02"
    assert ours.ask("dead ends") == []


def test_premises_upstream_are_written_under_builds_on_and_read_under_either_label(ours):
    ours.rest("C03", "lab:C03", "C01", "lab:C01")
    assert "- **Dependencies**: [C01]\n- **Builds on**: [lab:C03, lab:C01]\n" in ours.read()
    ours.rest("C03", "C02")
    assert ours.read().count("Builds on") == 1
    ours.edit("- **Dependencies**: [C02]", "- **Dependencies**: C02, lab:C03")
    assert ours.ask("what does C03 directly depend on") == ["C02", "lab:C03"]
    ours.rest("C03", "lab:C01")
    assert "- **Dependencies**: []\n- **Builds on**: [lab:C01]\n" in ours.read().replace(
        "none", "[]"
    ).replace(": lab:C01", ": [lab:C01]")


def test_new_entries_and_parts_take_upstream_premises(ours):
    fields = {
        "title": "New",
        "statement": "It scales.",
        "conditions": "Any.",
        "falsification": "It does not.",
    }
    ids = ours.store.record(
        [
            {
                "op": "log",
                "type": "experiment",
                "title": "Again",
                "depends_on": ["lab:N01"],
                "because": "lab:C01",
            },
            {"op": "observe", "content": "It scales.", "bound_to": ["$1"]},
            {
                "op": "crystallize",
                "observation": "$2",
                "signal": "empirical-resolution",
                "depends_on": ["lab:C03", "C03"],
                **fields,
            },
            {"op": "split", "id": "C01", "signal": "user-directive", "parts": [fields | {"title": "Part"}]},
        ]
    ).ids
    assert ours.ask(f"what does {ids[0]} depend on") == ["lab:N01"]
    assert ours.ask(f"what does {ids[0]} cite") == ["lab:C01"]
    assert ours.ask(f"what does {ids[2]} depend on") == ["C03", "lab:C03"]
    assert "lab:C02" in ours.ask("what does C05 depend on")
    assert "Dependencies**: [lab" not in ours.read() and "also_depends_on" not in ours.read(
        "trace/exploration_tree.yaml"
    )


def test_a_source_may_quote_an_upstream_entry(ours):
    def cite(source):
        return ours.store.revise("C03", {"sources": [source]}, signal="user-directive")

    assert refusal(cite, "a ← lab:C02 «Finding 9 holds»").code == "quote-not-found"
    assert refusal(cite, "a ← lab:C09 «Finding 2 holds»").code == "dangling-ref"
    cite("a ← lab:C02 «Finding 2 holds»")
    assert ours.ask("which claims does C03 cite") == ["lab:C02"]
    assert ours.store.query("why C03").rows[0]["quotes"][0]["outcome"] == "verified"


def test_in_prose_a_word_before_a_colon_is_an_ara_only_if_there_is_one(ours):
    ours.edit("Finding 3 holds.", "Like lab:C01, and note:C02.")
    assert sorted(ours.ask("which claims does C03 mention")) == ["C02", "lab:C01"]


@pytest.mark.parametrize(
    "operation",
    [
        {"op": "revise", "id": "lab:C01", "set": {"tags": ["x"]}, "signal": "user-directive"},
        {"op": "refute", "id": "lab:C01", "because": "N01"},
        {"op": "close", "id": "lab:N01"},
        {"op": "acknowledge", "id": "lab:C02", "premise": "lab:C01"},
        {"op": "log", "type": "question", "title": "Why?", "parent": "lab:N01"},
    ],
)
def test_upstream_entries_are_read_only(ours, operation):
    before = ours.files()
    assert refusal(ours.store.record, [operation]).code == "read-only"
    assert refusal(Lab(ours.folder / "upstream/lab").store.observe, "Mine now.").code == "read-only"
    assert ours.files() == before


def test_their_clause_on_our_evidence_contests_it_in_our_view(ours, theirs, tmp_path):
    (good := tmp_path / "good.csv").write_text("loss\n1\n")
    (bad := tmp_path / "bad.csv").write_text("loss\n9\n")
    pinned = (
        {path: data for path, data in ours.files().items() if path.startswith("upstream/")},
        theirs.files(),
    )
    assert "lab:C01" not in [verdict.id for verdict in ours.store.validate(bad)]
    assert ours.store.validate(good, only="lab:C01", record=True).verdicts[0].verdict == "survived"
    (verdict,) = ours.store.validate(bad, only="lab:C01", record=True)
    assert [dependent.id for dependent in verdict.dependents] == ["lab:C02", "C01", "C02"]
    assert ours.store.query("show lab:C01").rows[0]["standing"] == "contested"
    assert ours.ask("contested claims") == [] and "contested" in str(ours.store.query("why C01").rows)
    assert ours.findings("open-contradiction") == ["N04 contradicts lab:C01, and is unresolved."]
    assert ({path: ours.files()[path] for path in pinned[0]}, theirs.files()) == pinned
    ours.store.record([{"op": "close", "id": "N04"}])
    assert "standing" not in ours.store.query("show lab:C01").rows[0]


def test_an_upstreams_own_warnings_are_not_ours(lab):
    faulty = (
        claim(1, "C02"),
        claim(2, "C01, C77"),
        claim(3),
        claim(3),
        "## C04: Bare\n- **Status**: supported\n",
    )
    theirs = lab("theirs", *faulty, files={"staging/observations.yaml": "observations: [\n"})
    ours = lab("ours", claim(1, "lab:C01"))
    ours.store.use(theirs, "lab")
    assert len(theirs.findings()) > 4
    assert ours.findings() == ours.store.query("claims").diagnostics == ours.store.query("cycles").rows == []


def test_a_premise_whose_data_stayed_behind_is_not_ungrounded(lab):
    text = claim(1).replace("N01", "evidence/runs.csv")
    ours = lab("ours", claim(1, "lab:C01"))
    ours.store.use(lab("theirs", text, files={"evidence/runs.csv": "loss\n1\n"}), "lab")
    assert ours.store.query("what does C01 depend on with standing").rows[0]["standing"] == "sound"


def test_an_export_carries_its_pins_and_works_offline(ours, theirs, tmp_path):
    ours.store.export(tmp_path / "sent.zip")
    ours.store.export(tmp_path / "canonical", canonical=True)
    shutil.rmtree(theirs)
    for name in ("sent.zip", "canonical"):
        with epistemic.open(tmp_path / name) as copy:
            assert len(copy.query("what does C02 depend on")) == 3


def test_a_gitignore_does_not_hide_a_pin(ours):
    (ours.folder / ".gitignore").write_text("upstream/\n*.json\n")
    assert ours.ask("what does C01 depend on") == ["lab:C02", "lab:C01"]
    assert not ours.store.update().pins[0].has_moved


def test_a_slice_brings_only_the_upstream_entries_that_it_needs(ours, theirs, tmp_path):
    ours.store.use(theirs, "unused")
    ours.store.export(tmp_path / "slice", select="claims where id = C02")
    part = Lab(tmp_path / "slice")
    assert part.ask("what does C02 depend on") == ["C01", "lab:C02", "lab:C01"]
    assert "Finding 3" not in part.read("upstream/lab/logic/claims.md")
    assert not (part.folder / "upstream/unused").exists() and part.findings("dangling-ref") == []
    theirs.refute("C01")
    assert part.store.update().affected == ["C01", "C02"]
    ours.store.export(tmp_path / "alone", select="claims where id = C03")
    assert not (tmp_path / "alone/upstream").exists()


def test_the_viewer_draws_upstream_premises_as_another_aras(ours, tmp_path, cli):
    site = Site(ours.store)
    page = site.page(Address(view="claims"))
    assert page.count(' upstream"') == 2 and 'data-key="lab:C01"' in page and 'data-key="lab:C03"' not in page
    assert "Finding 2 holds." in site.page(Address(entry="lab:C02", whatif="1"))
    assert "ours/upstream" not in site.page(Address(q="what does C01 depend on"))
    assert "lab:C02" in cli("query", "what does C01 depend on", "--format", "dot", "--ara", ours).out


def test_an_ara_with_no_upstream_reads_as_it_did(theirs):
    with theirs.store.workspace.reading() as view:
        view.db.trace = []
        assert not view.crosses_aras and view.with_upstream() is view and view.foreign_links() == []
        assert len(view.heads_where()) == 5 and len(view.db.trace) == 2  # one is the look for drifted lines
    assert "ara" not in theirs.store.query("what does C02 depend on").columns
    assert theirs.store.update() == ([], [], [], [])


def test_what_refuted_an_upstream_attempt_is_named_as_theirs(ours, theirs):
    theirs.refute("C03")
    ours.store.update()
    (row,) = (row for row in ours.store.query('has "finding 3 holds" been tried') if row["id"] == "C03")
    assert row["refuted_by"][0]["id"] == "lab:N02" and row["refuted_by"][0]["file"].startswith(
        "upstream/lab/"
    )


def test_the_mcp_tools_tell_the_news_and_cross_aras(ours, theirs, connect):  # noqa: F811
    theirs.refute("C01")
    ours.store.update()
    server = connect(ara_tools(ours.store, str(ours.folder.parent)))
    assert "lab:C01 is refuted" in server.call("brief")
    assert "upstream/lab/logic/claims.md" in server.call("query", text="what does C01 depend on")
    assert "rests on lab:C01, which is refuted" in server.call("query", text="undermined claims")


def test_a_slice_brings_whatever_else_its_entries_link_to(ours, tmp_path):
    ours.store.revise("C03", {"supersedes": ["lab:C02"]}, signal="user-directive")
    ours.store.export(tmp_path / "slice", select="claims where id = C03")
    assert Lab(tmp_path / "slice").findings("dangling-ref") == []


def test_a_command_that_an_upstream_recorded_is_never_run(ours, theirs, tmp_path, cli):
    theirs.store.log("experiment", "Train", command=f"touch {tmp_path / 'ran'}", verifies=["C02"])
    ours.store.update()
    codes = [
        cli("reproduce", id, "--yes", "--ara", ours, "--json").json["error"]["code"]
        for id in ("lab:N02", "C01")
    ]
    assert codes == ["read-only", "no-command"] and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "written", ["lab:C01-C03", "lab:C01–03", "Lab:C01 to C03", "lab:C01/C02/C03", "`lab:C01+C02`, lab:C03"]
)
def test_a_range_or_joined_ids_stay_in_the_ara_that_is_named(lab, theirs, written):
    ours = lab("ours", claim(1), claim(2), claim(3), claim(4, written), claim(5, "lab:C03, C02"))
    ours.store.use(theirs, "lab")
    assert sorted(ours.ask("what does C04 depend on")) == ["lab:C01", "lab:C02", "lab:C03"]
    assert sorted(ours.ask("what does C05 depend on")) == ["C02", "lab:C03"]


def test_a_premise_that_cannot_be_linked_is_not_dropped_in_silence(lab, ours):
    third = lab("third", claim(1, "mid:lab:C01"), claim(2, "C01 - the same setup, mid:C02"))
    third.store.use(ours, "mid")
    (nested,), (in_aside,) = third.findings("dangling-ref"), third.findings("unclear-reference")
    assert "mid:lab:C01" in nested and "mid:C02" in in_aside


def test_show_says_whose_entry_it_is(ours, cli):
    assert cli("query", "show lab:C01", "--ara", ours).out.startswith("lab:C01  Finding 1")
    assert cli("query", "show C01", "--ara", ours).out.startswith("C01  Finding 1")


def test_a_checks_file_gives_an_upstream_claim_a_clause(ours, tmp_path):
    (runs := tmp_path / "runs.csv").write_text("loss\n9\n")
    (checks := tmp_path / "checks.yaml").write_text("lab:C03:\n  falsified_when: loss > 8\n")
    verdicts = {verdict.id: verdict.verdict for verdict in ours.store.validate(runs, checks=checks)}
    assert verdicts["lab:C03"] == "falsified" and verdicts["C03"] == "unchecked"


def test_a_new_scope_for_their_claim_is_neither_offered_nor_taken(ours, tmp_path, cli):
    (runs := tmp_path / "runs.csv").write_text("layers,loss\n" + "12,1\n24,2\n" * 4 + "48,9\n" * 3)
    told = cli("validate", runs, "--only", "lab:C01", "--ara", ours).out
    assert "Narrower scope" in told and "--accept" not in told
    assert refusal(ours.store.validate, runs, accept="lab:C01").code == "read-only"


def test_a_premise_in_an_unknown_place_dangles_even_if_its_id_is_the_dependents_own(lab):
    (found,) = lab("ours", claim(1, "lab.v2:C01")).findings("dangling-ref")
    assert "lab.v2:C01" in found
