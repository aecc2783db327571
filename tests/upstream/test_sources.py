"""Each kind of source, and those that are unsafe, broken or too large. Git only meets local repositories."""

import json
import shutil
import zipfile

import pytest

import epistemic
from epistemic.upstream import git_fetch, pinned_files, sources
from tests.upstream.conftest import CLAIMS, claim, git, publish, refusal

PIN = "upstream/lab/pin.json"


@pytest.fixture
def empty(lab):
    return lab("empty", claim(1))


def pinned(lab):
    return sorted(path.removeprefix("upstream/lab/") for path in lab.files() if path.startswith("upstream/"))


def test_a_pin_holds_entries_and_markdown_evidence_only(empty, lab):
    left = (
        "src/a.py",
        "src/notes.md",
        "evidence/a.csv",
        "evidence/a.png",
        "evidence/private.md",
        "logic/.a.md",
    )
    files = dict.fromkeys((*left, "PAPER.md", "evidence/table.md"), "# Text\n") | {
        ".gitignore": "private.md\n"
    }
    theirs = lab("theirs", claim(1), files=files)
    before = theirs.files()
    empty.store.use(theirs, "lab")
    assert pinned(empty) == [
        "PAPER.md",
        "evidence/table.md",
        CLAIMS,
        "pin.json",
        "trace/exploration_tree.yaml",
    ]
    assert theirs.files() == before and not (theirs.folder / ".epistemic").exists()


def test_a_relative_path_is_kept_from_the_aras_folder(empty, theirs, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    reply = cli("use", "theirs", "--as", "lab", "--ara", "empty", "--json").json
    assert (
        json.loads(empty.read(PIN)).items() >= {"source": "../theirs", "revision": reply["revision"]}.items()
    )
    monkeypatch.chdir("/")
    assert not empty.store.update("lab").pins[0].has_moved


def test_a_git_source_takes_a_ref_and_a_subfolder(empty, lab, tmp_path):
    theirs = lab("repository/work/ara", claim(1))
    url, first = publish(root := tmp_path / "repository"), git(root, "rev-parse", "HEAD")
    git(root, "tag", "-a", "v1", "-m", "One")
    theirs.refute("C01")
    git(root, "commit", "-am", "Refute it")
    assert refusal(empty.store.use, url, "lab").code == "bad-source"
    for ref in ("v1", first, first[:8]):
        assert empty.store.use(url, "lab", ref=ref, subfolder="work/ara/").pins[0].revision == first
    assert not empty.store.update().pins[0].has_moved
    assert empty.store.use(url, "lab", subfolder="work/ara").changed[0].after == "refuted"
    assert refusal(empty.store.use, url, "new", ref="absent").code == "bad-source"
    assert refusal(empty.store.use, url, "new", subfolder="absent").code == "bad-source"


def test_a_repositorys_hooks_filters_and_submodules_are_inert(empty, lab, tmp_path):
    lab("repository/ara", claim(1), files={".gitattributes": "* filter=mark\n"})
    url, mark = publish(root := tmp_path / "repository"), tmp_path / "ran"
    git(
        root,
        "update-index",
        "--add",
        "--cacheinfo",
        f"160000,{git(root, 'rev-parse', 'HEAD')},ara/logic/sub.md",
    )
    git(root, "commit", "-m", "Add a submodule")
    for name in ("post-checkout", "reference-transaction", "pre-auto-gc"):
        (root / ".git/hooks" / name).write_text(f"#!/bin/sh\ntouch {mark}\n")
        (root / ".git/hooks" / name).chmod(0o755)
    for key in ("filter.mark.smudge", "uploadpack.packObjectsHook", "core.fsmonitor"):
        git(root, "config", key, f"touch {mark}")
    empty.store.use(url, "lab")
    assert pinned(empty) == [CLAIMS, "pin.json", "trace/exploration_tree.yaml"] and not mark.exists()


@pytest.mark.parametrize(
    "name", ["../up", "a/b", "", ".", "trace", "logic", "claims", "a.md", "Lab", "x" * 41, "a:b"]
)
def test_a_name_that_climbs_or_could_be_a_place_is_refused(empty, theirs, name):
    assert refusal(empty.store.use, theirs, name).code == "invalid-name" and pinned(empty) == []


@pytest.mark.parametrize(
    "given",
    [
        {"source": "--upload-pack=true"},
        {"source": "ext::true"},
        {"source": "other://somewhere"},
        {"ref": "--upload-pack=true"},
        {"ref": "main:refs/heads/x"},
        {"subfolder": "../theirs"},
        {"subfolder": "/logic"},
    ],
)
def test_an_option_or_a_climbing_path_is_refused_before_git_runs(ours, theirs, given, monkeypatch):
    monkeypatch.setattr(git_fetch.subprocess, "Popen", None)
    record = {"source": theirs.folder.as_uri()} | given
    assert refusal(ours.store.use, name="new", **record).code == "unsafe-source"
    (ours.folder / PIN).write_text(json.dumps({"version": 1} | record))  # as in an ARA that someone sent
    assert refusal(ours.store.update).code == "unsafe-source"


@pytest.mark.parametrize("through_git", [False, True])
@pytest.mark.parametrize("path", ["logic/concepts.md", "staging", "evidence/table.md"])
def test_a_symbolic_link_is_never_followed(empty, theirs, tmp_path, path, through_git):
    (tmp_path / "private").write_text("## C09: Private\n")
    (theirs.folder / path).parent.mkdir(exist_ok=True)
    (theirs.folder / path).symlink_to(tmp_path / "private")
    source = publish(theirs.folder) if through_git else theirs
    if path.startswith("evidence"):
        empty.store.use(source, "lab")
    else:
        assert refusal(empty.store.use, source, "lab").code == "unsafe-source"
    assert path not in pinned(empty) and b"Private" not in b"".join(empty.files().values())


def test_an_archive_that_climbs_is_refused(empty, tmp_path):
    with zipfile.ZipFile(tmp_path / "theirs.zip", "w") as archive:
        archive.writestr(CLAIMS, claim(1))
        archive.writestr("logic/../../out.md", "x")
    assert (
        refusal(empty.store.use, tmp_path / "theirs.zip", "lab").code == "unsafe-path" and pinned(empty) == []
    )


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILES"])
def test_every_kind_of_source_past_a_limit_is_refused(empty, theirs, tmp_path, monkeypatch, limit):
    theirs.store.export(tmp_path / "theirs.zip")
    with epistemic.open(tmp_path / "theirs.db", create=True) as store:
        store.import_ara(theirs)
    monkeypatch.setattr(pinned_files, limit, 1)
    for source in (theirs, tmp_path / "theirs.zip", tmp_path / "theirs.db", publish(theirs.folder)):
        assert refusal(empty.store.use, source, "lab").code == "past-limit"


def test_a_fetch_that_takes_too_long_is_stopped(empty, theirs, monkeypatch):
    url = publish(theirs.folder)
    monkeypatch.setattr(git_fetch, "TIMEOUT_SECONDS", 0)
    assert refusal(empty.store.use, url, "lab").code == "past-limit"


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("https://me:secret@example.org/a.git", "https://example.org/a.git"),
        ("https://secret@example.org:8/a?token=secret", "https://example.org:8/a"),
        ("ssh://git:secret@example.org/a", "ssh://git@example.org/a"),
        ("git@example.org:lab/a.git", "git@example.org:lab/a.git"),
    ],
)
def test_no_password_of_a_git_url_is_written(empty, given, kept, monkeypatch):
    file = pinned_files.File(CLAIMS, claim(1).encode())
    monkeypatch.setattr(sources, "fetch_files", lambda *_: ("abc", "", [file]))
    empty.store.use(given, "lab")
    assert json.loads(empty.read(PIN))["source"] == kept
    assert refusal(empty.store.use, "https://me:se/cret@example.org/a", "new").code == "unsafe-source"


def test_an_ara_in_a_store_is_pinned_with_its_live_links_and_no_password(empty, lab, theirs, store_url):
    with epistemic.open(store_url, create=True) as store:
        store.import_ara(theirs)
        store.import_ara(lab("mid", claim(1, "theirs:C02")))
    source = store_url.replace("@", ":secret@") + "&password=secret" * ("@" in store_url)
    assert "--source-name" in refusal(empty.store.use, source, "lab").hint
    empty.store.use(source, "lab", source_name="mid")
    empty.rest("C01", "lab:C01")
    assert b"secret" not in b"".join(empty.files().values())
    with epistemic.open(store_url, name="theirs") as store:
        store.refute("C01", because="N01", signal="user-directive")
    assert empty.store.update().affected == ["C01"]


@pytest.mark.parametrize("fault", ["gone", "emptied", "yaml", "conflict", "encoding"])
def test_a_source_that_is_gone_or_broken_leaves_every_pin_as_it_was(ours, theirs, lab, fault):
    ours.store.use(other := lab("other", claim(1)), "a-first")
    other.refute("C01")
    if fault in ("gone", "emptied"):
        shutil.rmtree(theirs)
    if fault == "emptied":
        theirs.folder.mkdir()
    elif fault == "yaml":
        theirs.edit("title:", "title: [", "trace/exploration_tree.yaml")
    elif fault == "conflict":
        theirs.edit("## C02", "<<<<<<< HEAD\n=======\n>>>>>>> side\n## C02")
    elif fault == "encoding":
        (theirs.folder / CLAIMS).write_bytes(theirs.read().encode("utf-16"))
    before = ours.files()
    error = refusal(ours.store.update)
    assert (error.code, error.message[:4]) == ("bad-source", "lab:") and ours.files() == before
    assert ours.ask("what does C01 depend on") == ["lab:C02", "lab:C01"]


def test_a_name_is_not_given_to_another_source_by_accident(ours, lab):
    other = lab("other", claim(2))
    assert refusal(ours.store.use, other, "lab").code == "pin-exists"
    assert refusal(ours.store.use, ours, "me").code == "bad-source"
    assert refusal(ours.store.update, "lob").hint == "Did you mean lab?"
    assert ours.store.use(other, "lab", replace=True).affected == ["C01", "C02"]
