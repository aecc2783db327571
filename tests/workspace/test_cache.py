"""The folder is the only truth, whatever becomes of it or of its cache."""

import gc
import os
import random
import shutil

import pytest

import epistemic
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import CLAIMS, TREE
from epistemic.store.writer import Writer
from tests.bench.generator import generate
from tests.importers.mangling import mangled


def titles(store):
    return [entry.title for entry in store.entries()]


def test_an_edit_is_seen_though_size_and_time_stay_the_same(make_ara):
    claims = make_ara({CLAIMS: "## C01: old\n"}) / CLAIMS
    store, before = epistemic.open(claims.parents[1]), claims.stat()
    for title in ("old", "new", "odd"):
        claims.write_text(f"## C01: {title}\n")
        os.utime(claims, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert titles(store) == [title]


def test_files_that_come_and_go_take_their_links_along(make_ara):
    folder = make_ara({CLAIMS: "## C01: a\n- Proof: N01\n"})
    store = epistemic.open(folder)
    assert titles(store) == ["a"]
    make_ara({TREE: "tree:\n- {id: N01, title: b}\n"})
    assert [row["id"] for row in store.query("which claims cite N01").rows] == ["C01"]
    shutil.rmtree(folder / "trace")
    assert (titles(store), store.query("show C01").rows[0]["links"]) == (["a"], [])
    shutil.rmtree(folder)
    with pytest.raises(EpistemicError, match="no-ara"):
        store.query("claims")


def test_reading_makes_nothing_in_the_folder(example):
    before = set(example.rglob("*"))
    epistemic.open(example).query("claims")
    assert set(example.rglob("*")) == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"junk" * 999,
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192].ljust(len(data), b"x"),
    ],
    ids=["emptied", "replaced", "cut", "overwritten"],
)
def test_a_damaged_cache_is_made_again(example, private_cache, damage):
    with epistemic.open(example) as store:
        before = titles(store)
    (cache,) = private_cache.rglob("*.db")
    cache.write_bytes(damage(cache.read_bytes()))
    assert titles(epistemic.open(example)) == before


def test_no_cache_folder_is_needed(example, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(example / "PAPER.md"))
    assert epistemic.open(example).get("C06").id == "C06"


def test_progress_rises_while_one_long_file_is_read(tmp_path):
    calls = []
    folder = generate(tmp_path / "ara", 700, nodes=700).folder
    epistemic.open(folder, progress=lambda *call: calls.append(call)).query("how many claims")
    done = [call[1] for call in calls]
    assert done == sorted(done)
    assert done[-1] == calls[-1][2]
    for path in (CLAIMS, TREE):
        assert len({call[1] for call in calls if call[0] == f"reading {path}"}) > 3


def state(store):
    entries = store.entries()
    links = sorted(store.workspace.db.rows("SELECT type, source_id, target_id FROM link"))
    return entries, links, store.query("claims").diagnostics


def test_an_edit_to_one_entry_of_a_long_file_stores_only_that_entry(tmp_path, monkeypatch):
    claims = generate(tmp_path / "ara", 300).folder / CLAIMS
    store = epistemic.open(tmp_path / "ara")
    line = store.get("C200").line
    monkeypatch.delattr(Writer, "load_file")
    claims.write_text(claims.read_text().replace("\n\n## C100:", "\n- **Taste**: like C07\n\n## C100:"))
    assert (store.get("C99").fields["taste"], store.get("C200").line) == ("like C07", line + 1)
    claims.write_text(claims.read_text().replace("\n\n## C50:", "\n\nMore.\n\n## C50:"))
    assert store.get("C49").body == "More."


@pytest.mark.parametrize("seed", range(2))
def test_after_any_edit_the_cache_is_as_a_new_one(example, monkeypatch, tmp_path, seed):
    monkeypatch.setattr("epistemic.workspace.folder_import._LONG_FILE", 0)
    chance, store, claims = random.Random(seed), epistemic.open(example), example / CLAIMS
    original = claims.read_bytes()
    for number in range(8):
        for data in (original, mangled(chance, original, edits=1)):
            claims.write_bytes(data)
            followed = state(store)
        with epistemic.open(shutil.copytree(example, tmp_path / str(number) / "ara")) as fresh:
            assert followed == state(fresh)


def test_the_collector_is_not_left_off_by_two_threads(example, monkeypatch):
    def just_before_the_other_thread_ends():
        gc.enable()
        return False

    with epistemic.open(example) as store, monkeypatch.context() as patch:
        patch.setattr(gc, "isenabled", just_before_the_other_thread_ends)
        store.query("claims")
    assert gc.isenabled()
