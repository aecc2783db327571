import json
import shutil
import subprocess

import pytest

CLAIMS = "logic/claims.md"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".epistemic" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def finding(title):
    claim = {"title": title, "statement": f"{title}.", "conditions": "Once.", "falsification": "It fails."}
    return [
        {"op": "log", "type": "experiment", "title": f"Tried: {title}", "result": "It worked."},
        {"op": "observe", "content": f"Seen: {title}", "bound_to": ["$1"]},
        {
            "op": "crystallize",
            "observation": "$2",
            "signal": "empirical-resolution",
            "kind": "claim",
            **claim,
        },
    ]


def revision(id, **fields):
    return [{"op": "revise", "id": id, "set": fields, "signal": "empirical-resolution", "because": "N08"}]


@pytest.fixture
def record(cli):
    def run(operations, *where):
        outcome = cli("record", "-", *where, "--json", stdin=json.dumps(operations))
        assert outcome.code == 0, outcome
        return outcome.json["ids"]

    return run


@pytest.fixture
def copies(example, tmp_path):
    return [shutil.copytree(example, tmp_path / name) for name in ("ours", "theirs")]


def test_two_agents_worked_on_one_day(cli, record, example, copies):
    ours, theirs = copies
    record(finding("Depth matters") + revision("C07", conditions="Ours."), "--ara", ours)
    record(finding("Width is harmless") + revision("C07", tags=["width"]), "--ara", theirs)
    merge, untouched = ("merge", theirs, "--base", example, "--ara", ours, "--json"), files_in(theirs)
    findings = cli("check", "--ara", ours, "--json").json["diagnostics"]
    reply = cli(*merge)
    assert (reply.code, reply.json["diagnostics"]) == (0, [])
    assert reply.json["renumbered"] == {"C12": "C13", "N11": "N12", "O04": "O05"}
    assert files_in(theirs) == untouched

    def rows(query):
        return cli("query", query, "--ara", ours, "--json").json["rows"]

    assert [row["id"] for row in rows("observations promoted to C13")] == ["O05"]
    assert [row["id"] for row in rows("observations bound to N12")] == ["O05"]
    assert rows("claims where id = C07 with conditions, tags")[0].items() >= {"conditions": "Ours."}.items()
    after = cli("check", "--ara", ours, "--json").json["diagnostics"]
    assert {found["code"] for found in after} == {found["code"] for found in findings}
    merged = files_in(ours)
    assert cli(*merge).json["changed"] == []
    assert files_in(ours) == merged

    record(finding("Later") + revision("C12", statement="Sharper."), "--ara", theirs)
    record(revision("C07", tags=["depth"]), "--ara", ours)
    assert cli(*merge).code == 0
    statements = [row["statement"] for row in rows("claims with statement")[11:]]
    assert statements == ["Depth matters.", "Sharper.", "Later."]
    assert record(finding("Afterwards"), "--ara", ours)[2] == "C15"


def test_merging_again_after_more_edits_by_hand(cli, example, copies):
    ours, theirs = copies
    for old, new in (("trained with AdamW", "first edit"), ("first edit", "second edit")):
        edit(theirs / CLAIMS, old, new)
        assert cli("merge", theirs, "--base", example, "--ara", ours).code == 0
        assert files_in(ours) == files_in(theirs)


def test_a_conflict_is_named_and_its_hint_settles_it(cli, record, example, copies):
    ours, theirs = copies
    record(revision("C07", conditions="Ours."), "--ara", ours)
    record(revision("C07", conditions="Theirs."), "--ara", theirs)
    merge = ("merge", theirs, "--base", example, "--ara", ours)
    for _ in range(2):
        code, _, err = cli(*merge)
        assert code == 1
        assert "C07 conditions: ours has «Ours.»; theirs has «Theirs.»" in err
    assert "--keep C07.conditions=theirs" in err
    assert cli(*merge, "--keep", "C07.conditions=theirs").code == 0
    assert b"Conditions**: Theirs." in files_in(ours)[CLAIMS]
    assert cli(*merge).out == "Already up to date.\n"


def test_a_choice_is_a_revision_and_can_be_changed(cli, record, example, copies):
    ours, theirs = copies
    record(revision("C07", conditions="Ours."), "--ara", ours)
    record(revision("C07", conditions="Theirs."), "--ara", theirs)
    merge = ("merge", theirs, "--base", example, "--ara", ours)
    for side, lost, won in (("ours", "Theirs.", "Ours."), ("theirs", "Ours.", "Theirs.")):
        assert cli(*merge, "--keep", side).code == 0
        last = cli("query", "history of C07", "--ara", ours, "--json").json["rows"][-1]
        assert (last["before"], last["after"], last["signal"]) == (lost, won, "user-directive")
        assert f"Conditions**: {won}".encode() in files_in(ours)[CLAIMS]
        assert cli(*merge, "--keep", side).out == "Already up to date.\n"


def test_a_choice_is_not_asked_for_again_on_the_way_back(cli, record, example, copies):
    ours, theirs = copies
    edit(ours / CLAIMS, "trained with AdamW", "trained with Muon")
    edit(theirs / CLAIMS, "trained with AdamW", "trained with Lion")
    assert cli("merge", theirs, "--base", example, "--ara", ours, "--keep", "ours").code == 0
    assert cli("merge", ours, "--base", example, "--ara", theirs).code == 0
    assert files_in(ours)[CLAIMS] == files_in(theirs)[CLAIMS]


def test_a_dry_run_shows_the_change_and_makes_none(cli, example, copies):
    ours, theirs = copies
    edit(theirs / CLAIMS, "trained with AdamW", "trained with Muon")
    assert "+- **Conditions**: The 12-layer model, trained with Muon." in (
        cli("merge", theirs, "--base", example, "--ara", ours, "--dry-run").out
    )
    assert files_in(ours) == files_in(example)


def test_a_copy_merges_into_a_store(cli, record, example, copies, store_url):
    cli("import", example, "--store", store_url)
    record(finding("Depth matters"), "--store", store_url)
    record(finding("Width is harmless"), "--ara", copies[1])
    assert cli("merge", copies[1], "--base", example, "--store", store_url).code == 0
    assert "Width is harmless" in cli("query", "show C13", "--store", store_url).out


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_branch(cli, record, example):
    def git(*arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
        subprocess.run(["git", "-C", example.parent, *identity, *arguments], check=True, capture_output=True)

    assert cli("merge", "--git", "side", "--ara", example, "--json").json["error"]["code"] == "git-error"
    git("init", "-b", "main")
    for branch, title in (("main", None), ("side", "Width is harmless"), ("work", "Depth matters")):
        if title:
            git("switch", "-c", branch, "main")
            record(finding(title), "--ara", example)
        git("add", "-A")
        git("commit", "-m", branch)
    assert cli("merge", "--git", "side", "--ara", example, "--json").json["renumbered"]["C12"] == "C13"
    assert cli("merge", "--git", "side", "--ara", example).out == "Already up to date.\n"
    assert cli("merge", "--git=--all", "--ara", example, "--json").json["error"]["code"] == "git-error"


@pytest.mark.parametrize(
    "arguments", [(), ("ara",), ("--base", "ara"), ("ara", "--base", "ara", "--keep", "mine")]
)
def test_an_incomplete_command_is_refused(cli, example, monkeypatch, arguments):
    monkeypatch.chdir(example.parent)
    assert cli("merge", *arguments, "--json").json["error"]["code"] == "usage"


def test_a_merge_that_closes_a_cycle_says_so(cli, record, example, copies):
    ours, theirs = copies
    record(revision("C07", depends_on=["C09"]), "--ara", ours)
    record(revision("C09", depends_on=["C07"]), "--ara", theirs)
    merge = ("merge", theirs, "--base", example, "--ara", ours, "--json")
    reply = cli(*merge)
    (found,) = reply.json["diagnostics"]
    assert (reply.code, found["code"], found["file"]) == (0, "dependency-cycle", CLAIMS)
    assert "C07, C09" in found["message"]
    record(finding("Unrelated"), "--ara", theirs)
    assert cli(*merge).json["diagnostics"] == []


def test_both_sides_tastes_are_kept_once(cli, record, example, copies):
    ours, theirs = copies
    merge = ("merge", theirs, "--base", example, "--ara", ours, "--json")
    for word in ("Neat", "Dull"):
        for side in copies:
            record([{"op": "taste", "id": "C01", "text": f"{word}, say {side.name}."}], "--ara", side)
        assert (cli(*merge).code, cli(*merge).json["changed"]) == (0, [])
    (row,) = cli("query", "claims where id = C01 with taste", "--ara", ours, "--json").json["rows"]
    remarks = [line.partition(": ")[2] for line in row["taste"].split("\n")]
    assert remarks == ["Neat, say ours.", "Neat, say theirs.", "Dull, say ours.", "Dull, say theirs."]


def test_check_notes_a_conflict_until_it_is_settled(cli, record, example, copies):
    ours, theirs = copies
    for copy in copies:
        record(revision("C07", conditions=f"As {copy.name} has it."), "--ara", copy)
    merge = ("merge", theirs, "--base", example, "--ara", ours)
    cli(*merge)
    checked = cli("check", "--strict", "--ara", ours, "--json")
    (note,) = checked.json["diagnostics"]
    assert (checked.code, note["code"], note["line"]) == (0, "unsettled-merge", 3)
    assert "C07 conditions" in note["message"]
    cli(*merge, "--keep", "ours")
    assert cli("check", "--ara", ours, "--json").json["diagnostics"] == []
