"""What a .gitignore in the ARA ignores stays out of answers, exports and stores, unless an entry needs it."""

import random
import shutil
import subprocess
import sys

import pytest

import epistemic
from epistemic.importers.folder import read_file
from epistemic.importers.gitignore import IgnoreRules
from epistemic.model.kinds import CLAIMS, TREE

SHARED = {
    ".gitignore": ".env\n*.log\nnode_modules/\n!wanted.log\ntrace/\n",
    CLAIMS: "## C01: Lids\n- **Proof**: [evidence/cited.log]\n- **Conditions**: the key is in .env\n",
    TREE: "tree:\n- {id: N01, title: Ignored but lived in}\n",
    "evidence/cited.log": "a\n",
    "src/wanted.log": "a\n",
    "notes/.gitignore": "draft*\n!own.log\n",
    "notes/own.log": "a\n",
    "draft.md": "# Shown\n",
}
IGNORED = {
    ".env": "TOKEN=x\n",
    "evidence/pads.log": "a\n",
    "notes/draft.md": "# Pads\n",
    "src/node_modules/padder/README.md": "# Pads\n",
    "src/node_modules/wanted.log": "a\n",
}


def files_in(folder):
    paths = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    return {path for path in paths if not path.startswith(".epistemic")}


@pytest.fixture
def folder(make_ara):
    return make_ara(SHARED | IGNORED)


@pytest.fixture(params=["folder", "zip", "store", "older store"])
def holding_all(request, folder, tmp_path, store_url, monkeypatch):
    """An ARA that has the ignored files at hand."""
    if request.param == "folder":
        return epistemic.open(folder)
    if request.param == "zip":
        return epistemic.open(shutil.make_archive(tmp_path / "all", "zip", folder))
    with monkeypatch.context() as patch, epistemic.open(store_url, create=True) as store:
        if request.param == "older store":
            patch.setattr("epistemic.workspace.ignored_files.apply_ignore_rules", lambda view: None)
        store.import_ara(folder, include_ignored=True)
    return epistemic.open(store_url)


def test_ignored_files_are_not_found_and_are_exported_only_if_asked(holding_all, tmp_path):
    assert holding_all.query('entries about "pads"').ids == []
    assert holding_all.query("evidence").ids == ["evidence/cited.log"]
    (note,) = holding_all.export(tmp_path / "out")
    assert files_in(tmp_path / "out") == SHARED.keys()
    assert ".env, evidence/pads.log, notes/draft.md, src/node_modules" in note.message
    told = holding_all.export(tmp_path / "all", include_ignored=True)
    assert files_in(tmp_path / "all") == {*SHARED, *IGNORED}
    assert [(found.code, found.file) for found in told] == [("possible-secret", ".env")]


def test_an_import_names_what_it_leaves_and_a_second_drops_nothing(folder, store_url, tmp_path):
    with epistemic.open(store_url, create=True) as store:
        assert [found.code for found in store.import_ara(folder)] == ["ignored-file"]
        store.export(tmp_path / "first", include_ignored=True)
        store.import_ara(folder, include_ignored=True)
        store.import_ara(folder)
        store.export(tmp_path / "second", include_ignored=True)
    assert files_in(tmp_path / "first") == SHARED.keys()
    assert files_in(tmp_path / "second") == {*SHARED, *IGNORED}


@pytest.mark.parametrize("stored_too", [False, True])
def test_a_sync_leaves_ignored_files_where_they_are(folder, make_ara, store_url, tmp_path, stored_too):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(folder, include_ignored=stored_too)
        (folder / ".env").write_text("TOKEN=new\n")
        (folder / "notes/.gitignore").write_text("*.md\n!own.log\n")
        assert [found.code for found in store.sync(folder).diagnostics] == ["ignored-file"]
        store.sync(make_ara({}, "second"))
        store.export(tmp_path / "out", include_ignored=True)
    assert files_in(folder) == {*SHARED, *IGNORED}
    assert (folder / ".env").read_text() == "TOKEN=new\n"
    assert files_in(tmp_path / "second") == SHARED.keys()
    assert [path.read_text() for path in (tmp_path / "out").glob(".env")] == [IGNORED[".env"]] * stored_too


def test_a_merge_brings_only_the_ignored_files_that_are_cited(make_ara):
    common = {".gitignore": ".env\nruns/\n", CLAIMS: "## C01: a\n"}
    ours = make_ara(common | {"runs/same.csv": "x\n", "runs/ours.csv": "x\n"}, "ours")
    added = {"runs/same.csv": "x\n", "runs/new.csv": "x\n", "runs/other.csv": "x\n", ".env": "A=b\n"}
    theirs = make_ara(
        common | added | {CLAIMS: "## C01: a\n- Proof: runs/same.csv, runs/new.csv\n"}, "theirs"
    )
    report = epistemic.open(ours).merge(theirs, base=make_ara(common, "base"))
    assert files_in(ours) == {*common, "runs/same.csv", "runs/ours.csv", "runs/new.csv"}
    assert ".env, runs/other.csv" in report.diagnostics[-1].message


def test_answers_follow_edits_to_the_rules_and_to_the_citations(folder):
    store = epistemic.open(folder)

    def found():
        return {row["file"] for row in store.query('entries about "pads"') if row["file"] != TREE}

    assert found() == set()
    store.log("experiment", "Read it", result="x", evidence=["src/node_modules/padder/README.md"])
    assert found() == {"src/node_modules/padder/README.md"}
    (folder / TREE).write_text(SHARED[TREE])
    assert found() == set()
    (folder / "notes/.gitignore").unlink()
    assert found() == {"notes/draft.md"}
    (folder / ".gitignore").unlink()
    assert found() == {"notes/draft.md", "evidence/pads.log", "src/node_modules/padder/README.md"}


@pytest.mark.parametrize(
    ("rule", "field", "kept"),
    [
        ("*.csv", "Tested on: `runs/*.csv`", {"runs/a.csv"}),
        ("*.csv", "Tested on: runs", {"runs/a.csv", "runs/old/b.csv"}),
        ("runs/", "Tested on: `**/b.csv`", {"runs/old/b.csv"}),
        ("runs/", "Proof: all of runs/", {"runs/a.csv", "runs/old/b.csv"}),
        ("runs/", "Proof: the runs, **all** of them, 2 * 3", set()),
        ("runs/", "Sources: x ← ara/runs/a.csv:1 «runs/old/b.csv»", {"runs/a.csv"}),
        ("runs/", "Statement: as ![plotted](../runs/a.csv)", {"runs/a.csv"}),
        ("*.csv", "Code ref: runs/", set()),
        ("*.csv", "Proof: `my table.csv`", {"evidence/tables/my table.csv"}),
    ],
)
def test_every_way_to_cite_keeps_a_file(make_ara, tmp_path, rule, field, kept):
    data = ["runs/a.csv", "runs/.hidden.csv", "runs/old/b.csv"]
    data += ["evidence/tables/my table.csv"] * (rule == "*.csv")
    folder = make_ara({".gitignore": rule, CLAIMS: f"## C01: a\n- {field}\n", **dict.fromkeys(data, "x\n")})
    epistemic.open(folder).export(tmp_path / "out")
    assert files_in(tmp_path / "out") - {".gitignore", CLAIMS} == kept


def test_an_ignored_file_past_the_limit_stops_nothing(make_ara, tmp_path):
    folder = make_ara({CLAIMS: "## C01: a\n", ".gitignore": "*.bin"})
    with open(folder / "weights.bin", "wb") as sparse:
        sparse.truncate(257 * 2**20)
    with epistemic.open(folder) as store:
        assert [found.code for found in store.export(tmp_path / "out")] == ["ignored-file"]
        with pytest.raises(epistemic.EpistemicError, match="unread-file"):
            store.export(tmp_path / "all", include_ignored=True)


@pytest.mark.slow
def test_a_warm_query_parses_no_rules_and_skips_ignored_folders(folder):
    script = f"import epistemic, sys; epistemic.open({str(folder)!r}).query('claims'); print(*sys.modules)"

    def modules():
        return subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert "pathspec" in modules()
    modules()  # a file written just before the first query is looked at again
    (folder / "src/node_modules/new.md").write_text("# New\n")
    assert "pathspec" not in modules()


@pytest.mark.skipif(not shutil.which("git"), reason="git is the reference")
def test_the_rules_agree_with_git(make_ara):
    paths = ["a/b/x.log", "a/b/y", "a/x.log", "a/k/z", "b/a/y", "b/x.log", "k", "x.log", "#c", "s p"]
    rules = [
        "*",
        "**",
        "*/",
        "a",
        "a/",
        "/a",
        "a/*",
        "a/**",
        "a/**/",
        "**/b",
        "a/**/y",
        "b/",
        "*.log",
        "/x.log",
    ]
    rules += ["k", "k/", "[xy]*", "?", "\\#c", "s p  ", "b/y", "**/*", "/*", "/**", "a/*/", "[", "# a"]
    chance, files = random.Random(0), {}
    for case in range(150):
        files |= {f"{case}/{path}": "" for path in paths}
        for within in ("", "a/"):
            lines = (chance.choice(["", "", "!"]) + rule for rule in chance.sample(rules, 3))
            files[f"{case}/{within}.gitignore"] = chance.choice(["\n", "\r\n"]).join(lines)
    folder = make_ara(files)
    subprocess.run(["git", "init", "-q", folder], check=True)
    command = ["git", "-C", folder, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    shown = set(subprocess.check_output(command, text=True).split("\0")[:-1])
    ours = IgnoreRules(lambda path: read_file(str(folder), path))
    assert {path for path in files if not ours.ignores(path)} == shown
