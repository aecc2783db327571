"""What root writes in a user's folder stays that user's."""

import os
import stat

import pytest

import epistemic
from epistemic.model.kinds import TREE

pytestmark = pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
USER = (4321, 8765)


def give_away(folder):
    for path in (folder, *folder.rglob("*")):
        os.lchown(path, *USER)


def owners(folder):
    return {(path.lstat().st_uid, path.lstat().st_gid) for path in (folder, *folder.rglob("*"))}


def test_new_and_replaced_files_keep_the_owner_and_the_mode(make_ara):
    folder = make_ara({TREE: "tree:\n- {id: N01, title: a}\n"})
    give_away(folder)
    folder.chmod(0o775)
    (folder / TREE).chmod(0o654)
    store = epistemic.open(folder)
    store.log("question", "Why?")
    store.observe("Lids help")
    assert (folder / "staging/observations.yaml").exists()
    assert owners(folder) == {USER}
    assert stat.S_IMODE((folder / TREE).stat().st_mode) == 0o654
    assert stat.S_IMODE((folder / ".epistemic").stat().st_mode) == 0o775


def test_an_interrupted_write_leaves_nothing_of_root(example, monkeypatch):
    def die(*_):
        raise KeyboardInterrupt

    give_away(example)
    monkeypatch.setattr("epistemic.workspace.journal._put", die)
    with pytest.raises(KeyboardInterrupt):
        epistemic.open(example).log("question", "Why?")
    assert (example / ".epistemic/journal.json").exists()
    assert owners(example) == {USER}


def test_a_new_ara_or_export_goes_to_the_owner_of_its_place(cli, tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    give_away(home)
    epistemic.init(home / "project/ara")
    for name in ("copy", "out/copy.zip", "page.html"):
        assert cli("export", home / name, "--ara", home / "project/ara").code == 0
    assert owners(home) == {USER}


def test_demo_setup_and_a_new_store_go_to_the_owner(cli, tmp_path, monkeypatch):
    project = tmp_path / "project"
    project.mkdir()
    (project / "AGENTS.md").write_text("# Ours\n")
    give_away(project)
    monkeypatch.chdir(project)
    assert cli("demo", "new/demo", "--json").code == 0
    assert cli("setup", "claude", "codex", "--ara", "new/demo/ara").code == 0
    assert cli("import", "new/demo/ara", "--store", "lab.db").code == 0
    assert owners(project) == {USER}
