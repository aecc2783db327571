import json
import shutil

import pytest

import epistemic
from epistemic.workspace import journal
from epistemic.workspace.syncing import sync
from tests.cli.test_merge import CLAIMS, edit, files_in, finding, revision


class Lab:
    """A store, and the folder that was imported into it."""

    def __init__(self, cli, folder, url, scratch):
        self.cli, self.folder, self.url, self.scratch = cli, folder, url, scratch
        assert cli("import", folder, "--store", url).code == 0

    def sync(self, *options, folder=None):
        return self.cli("sync", folder or self.folder, "--store", self.url, "--json", *options)

    def record(self, operations, *, in_folder=False):
        where = ("--ara", self.folder) if in_folder else ("--store", self.url)
        assert self.cli("record", "-", *where, stdin=json.dumps(operations)).code == 0

    def exported(self):
        shutil.rmtree(self.scratch / "out", ignore_errors=True)
        assert self.cli("export", self.scratch / "out", "--store", self.url).code == 0
        return files_in(self.scratch / "out")

    def back_up(self):
        shutil.copytree(self.folder, self.scratch / "backup")

    def restore(self):
        shutil.rmtree(self.folder)
        shutil.copytree(self.scratch / "backup", self.folder)

    def titles(self):
        return [
            row["title"]
            for row in self.cli("query", "claims", "--store", self.url, "--json").json["rows"][11:]
        ]


@pytest.fixture
def lab(cli, example, store_url, tmp_path):
    return Lab(cli, example, store_url, tmp_path)


def test_each_side_gets_the_others_work_and_the_folders_ids_give_way(lab):
    assert lab.sync().json["changed"] == []
    assert not (lab.folder / ".epistemic").exists()
    lab.record(finding("From the store"))
    lab.record(finding("From the folder"), in_folder=True)
    reply = lab.sync()
    assert (reply.code, reply.json["renumbered"]["C12"]) == (0, "C13")
    assert lab.titles() == ["From the store", "From the folder"]
    assert lab.exported() == files_in(lab.folder)
    assert lab.sync().json["changed"] == []


@pytest.mark.parametrize("side", ["store", "folder"])
def test_in_a_conflict_each_side_keeps_its_own_and_the_rest_merges(lab, side):
    lab.record(finding("New") + revision("C07", conditions="In the store."))
    edit(lab.folder / CLAIMS, "At least 500 steps of warmup. Tried only at 12 layers.", "In the folder.")
    for _ in range(2):
        reply = lab.sync()
        assert (reply.code, reply.json["diagnostics"][0]["message"][:14]) == (1, "C07 conditions")
        assert lab.exported()[CLAIMS].replace(b"the store.", b"the folder.") == files_in(lab.folder)[CLAIMS]
        assert b"In the store." in lab.exported()[CLAIMS]
    assert lab.sync("--keep", side).code == 0
    assert lab.exported() == files_in(lab.folder)
    assert f"In the {side}.".encode() in files_in(lab.folder)[CLAIMS]
    last = lab.cli("query", "history of C07", "--ara", lab.folder, "--json").json["rows"][-1]
    assert (last["after"], lab.sync().json["changed"]) == (f"In the {side}.", [])


def test_a_restored_folder_erases_nothing(lab):
    lab.back_up()
    lab.record(finding("Newer") + revision("C07", conditions="Newer."))
    edit(lab.folder / CLAIMS, "trained with AdamW", "edited by hand")
    lab.sync()
    newest = lab.exported()
    lab.restore()
    assert lab.sync().code == 0
    assert lab.exported() == files_in(lab.folder) == newest


def test_a_restored_folder_that_gives_out_the_same_ids_again(lab):
    lab.back_up()
    lab.record(finding("Before the restore"), in_folder=True)
    lab.sync()
    lab.restore()
    lab.record(finding("After the restore"), in_folder=True)
    assert lab.sync().code == 0
    assert lab.titles() == ["Before the restore", "After the restore"]
    promoted = lab.cli("query", "observations promoted to C13", "--store", lab.url, "--json").json["rows"]
    assert [row["title"] for row in promoted] == ["Seen: After the restore"]
    assert lab.exported() == files_in(lab.folder)


def test_going_back_to_an_earlier_wording_needs_a_word(lab):
    edit(lab.folder / CLAIMS, "trained with AdamW", "newer")
    lab.sync()
    edit(lab.folder / CLAIMS, "newer", "trained with AdamW")
    assert lab.sync().code == 1
    assert b"newer" in lab.exported()[CLAIMS]
    assert lab.sync("--keep", "C01=folder").code == 0
    assert b"newer" not in lab.exported()[CLAIMS]


def test_a_recorded_revision_may_go_back(lab):
    for conditions in ("First.", "Second.", "First."):
        lab.record(revision("C07", conditions=conditions), in_folder=True)
        assert lab.sync().code == 0
        assert lab.exported() == files_in(lab.folder)


def test_deleted_files_come_back(lab):
    before = files_in(lab.folder)
    shutil.rmtree(lab.folder / "trace")
    assert lab.sync().code == 0
    assert files_in(lab.folder) == before


def test_with_no_shared_state_a_difference_is_a_conflict(lab, tmp_path):
    stranger = shutil.copytree(lab.folder, tmp_path / "elsewhere")
    edit(stranger / CLAIMS, "trained with AdamW", "trained elsewhere")
    (stranger / "notes.md").write_text("Mine\n")
    before = lab.exported(), files_in(stranger)
    reply = lab.sync(folder=stranger)
    assert (reply.code, [found["file"] for found in reply.json["diagnostics"]]) == (1, [CLAIMS, "notes.md"])
    assert (lab.exported(), files_in(stranger)) == before
    assert lab.sync("--keep", "store", folder=stranger).code == 0
    assert files_in(stranger)[CLAIMS] == before[0][CLAIMS]
    assert lab.exported() == files_in(stranger)


def test_an_export_is_shared_too(lab, tmp_path):
    lab.exported()
    edit(tmp_path / "out" / CLAIMS, "trained with AdamW", "trained far away")
    assert (lab.sync(folder=tmp_path / "out").code, lab.sync().code) == (0, 0)
    assert b"trained far away" in files_in(lab.folder)[CLAIMS]


def test_a_folder_keeps_the_line_ends_that_it_was_given(lab):
    path = lab.folder / CLAIMS
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    lab.record(finding("New"))
    assert lab.sync().code == 0
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n")
    assert lab.exported() == files_in(lab.folder)


@pytest.mark.parametrize("folder_is_written", [False, True])
def test_a_crash_between_the_two_writes_loses_nothing(lab, monkeypatch, folder_is_written):
    lab.record(finding("From the store"))
    lab.record(finding("From the folder"), in_folder=True)
    commit = journal.commit

    def crash(*arguments):
        if folder_is_written:
            commit(*arguments)
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(journal, "commit", crash)
        with pytest.raises(SystemExit), epistemic.open(lab.url) as store:
            sync(store.workspace, lab.folder)
    assert lab.titles() == ["From the store"]
    lab.record(finding("Meanwhile"))
    assert lab.sync().code == 0
    assert lab.titles() == ["From the store", "Meanwhile", "From the folder"]
    assert lab.exported() == files_in(lab.folder)


def test_an_edit_that_lands_during_a_sync_is_kept(lab, monkeypatch):
    lab.record(finding("New"))
    commit = journal.commit

    def edit_first(*arguments):
        monkeypatch.setattr(journal, "commit", commit)
        edit(lab.folder / CLAIMS, "trained with AdamW", "edited meanwhile")
        commit(*arguments)

    monkeypatch.setattr(journal, "commit", edit_first)
    assert lab.sync().code == 0
    assert b"edited meanwhile" in lab.exported()[CLAIMS]
    assert lab.exported() == files_in(lab.folder)


@pytest.mark.parametrize("path", ["notes.md", "src/train.py"])
def test_a_conflict_stays_open_while_the_text_around_it_changes(lab, path):
    def both_have(*words):
        return words[0] in lab.exported()[path] and words[1] in files_in(lab.folder)[path]

    (lab.folder / "src").mkdir(exist_ok=True)
    (lab.folder / path).write_text("one\ntwo\nthree\nfour\nfive\n")
    lab.sync()
    other = lab.scratch / "other"
    lab.cli("export", other, "--store", lab.url)
    (other / path).write_text("store\ntwo\nthree\nfour\n5\n")
    lab.sync(folder=other)
    edit(lab.folder / path, "one", "folder")
    assert lab.sync().code == 1
    again = lab.sync()
    assert (again.code, again.json["changed"], both_have(b"store", b"folder")) == (1, [], True)
    edit(other / path, "three", "3")
    assert lab.sync(folder=other).code == 0
    assert (lab.sync().code, both_have(b"store", b"folder")) == (1, True)
    assert lab.sync("--keep", "store").code == 0
    assert lab.exported() == files_in(lab.folder)


def test_a_conflict_ends_once_the_two_sides_agree(lab):
    lab.record(revision("C07", conditions="In the store."))
    edit(lab.folder / CLAIMS, "At least 500 steps of warmup. Tried only at 12 layers.", "In the folder.")
    assert lab.sync().code == 1
    for old, new in (("In the folder.", "In the store."), ("In the store.", "Afterwards.")):
        edit(lab.folder / CLAIMS, old, new)
        assert lab.sync().code == 0
    assert b"Afterwards." in lab.exported()[CLAIMS]


def test_two_folders_that_took_the_same_ids_meet_through_the_store(lab):
    other = lab.scratch / "other"
    lab.cli("export", other, "--store", lab.url)
    lab.record(finding("First"), in_folder=True)
    lab.cli("record", "-", "--ara", other, stdin=json.dumps(finding("Second")))
    assert [lab.sync(folder=folder).code for folder in (lab.folder, other, lab.folder)] == [0, 0, 0]
    assert lab.titles() == ["First", "Second"]
    assert lab.exported() == files_in(lab.folder) == files_in(other)


def test_settling_one_folders_conflict_leaves_anothers_open(lab):
    other = lab.scratch / "other"
    lab.cli("export", other, "--store", lab.url)
    edit(lab.folder / CLAIMS, "trained with AdamW", "in the store")
    lab.sync()
    lab.cli("export", lab.scratch / "third", "--store", lab.url)
    edit(lab.folder / CLAIMS, "in the store", "newest in the store")
    lab.sync()
    edit(other / CLAIMS, "trained with AdamW", "in a folder")
    edit(lab.scratch / "third" / CLAIMS, "in the store", "in a folder")
    assert [lab.sync(folder=folder).code for folder in (other, lab.scratch / "third")] == [1, 1]
    assert lab.sync("--keep", "store", folder=other).code == 0
    assert lab.sync(folder=lab.scratch / "third").code == 1
    assert b"newest in the store" in lab.exported()[CLAIMS]


def test_data_that_both_sides_changed_stays_in_conflict(lab, tmp_path):
    path, other = "evidence/runs.csv", tmp_path / "other"
    (lab.folder / path).write_text("seed,loss\n1,3.1\n")
    assert lab.sync().code == lab.cli("export", other, "--store", lab.url).code == 0
    (other / path).write_text("loss,seed\n3.1,1\n")
    (lab.folder / path).write_text("seed,loss\n1,3.1\n3,7.5\n")
    assert [lab.sync(folder=other).code, lab.sync().code, lab.sync().code] == [0, 1, 1]
    assert (lab.folder / path).read_text() == "seed,loss\n1,3.1\n3,7.5\n"
    assert lab.exported()[path] == b"loss,seed\n3.1,1\n"
