"""A file that is read again keeps the rows of its unchanged entries, and ends as a first import would."""

import random

import pytest

import epistemic
from epistemic.model.kinds import CLAIMS, TREE
from epistemic.store.entry_rows import REFERENCE_COLUMNS, content_columns
from epistemic.store.writer import Writer
from tests.bench.figures import python
from tests.bench.generator import generate
from tests.importers.mangling import mangled


def rows_of(store, ara):
    """All that the store holds of an ARA, with each serial replaced by its entry's place."""
    db, view = store.workspace.db, store.workspace.view()
    columns = ", ".join(("position", view.line("e"), "duplicate", *content_columns(db)))
    entries = db.rows(f"SELECT serial, {columns} FROM entry AS e WHERE ara = ?", (ara,))
    named = {serial: row for serial, *row in entries}

    def of(table, serials, rest):
        rows = db.rows(f"SELECT {', '.join((*serials, rest))} FROM {table} AS t WHERE ara = ?", (ara,))
        return sorted(repr(([named[n] for n in row[: len(serials)]], row[len(serials) :])) for row in rows)

    return {
        "entry": of("entry", ["serial"], "id"),
        "tag": of("tag", ["serial"], "tag"),
        "reference": of("reference", ["owner"], ", ".join((*REFERENCE_COLUMNS, "other_key"))),
        "link": of("link", ["owner", "source", "target"], "number, type, source_id, target_id"),
        "chunk": of("chunk", [], f"file, position, {view.line('t')}, lines, data"),
        "diagnostic": of("diagnostic", [], "file, position, number, line_offset, code, message, hint"),
        "file": of("file", [], "path, mode, digest"),
        "search": sorted(repr((named[n], text)) for n, text in db.indexed_texts(named).items()),
    }


def edited(chance, data):
    """As by hand: lines are dropped, repeated, swapped, moved or mistyped."""
    lines = data.splitlines(keepends=True)
    at, length = chance.randrange(len(lines)), chance.choice((1, 1, 2, 12))
    stretch = lines[at : at + length]
    match chance.randrange(6):
        case 0:
            del lines[at : at + length]
        case 1:
            lines[at:at] = stretch
        case 2:
            lines[at : at + 2] = lines[at : at + 2][::-1]
        case 3:
            del lines[at : at + length]
            lines.insert(chance.randint(0, len(lines)), b"".join(stretch))
        case _:
            return mangled(chance, data, edits=1)
    return b"".join(lines)


def follow_edits(store_url, folder, paths, chance, rounds):
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(folder, name="followed")
        for number in range(rounds):
            for path in paths:
                (folder / path).write_bytes(edited(chance, (folder / path).read_bytes()))
            store.import_ara(folder, name="followed", replace=True)
            store.import_ara(folder, name=f"fresh{number}")
            assert rows_of(store, "followed") == rows_of(store, f"fresh{number}")
        held = store.workspace.db.value
        assert held("SELECT count(*) FROM search") == held("SELECT count(*) FROM entry")


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_rows_are_those_of_a_first_import(example, store_url, monkeypatch, seed):
    monkeypatch.setattr("epistemic.store.writer._BATCH", 4)
    paths = (TREE, CLAIMS, "staging/observations.yaml", "trace/sessions/2026-03-10_001.yaml")
    follow_edits(store_url, example, paths, random.Random(seed), rounds=8)


@pytest.mark.parametrize("name", ["ara-of-ara", "ls20", "nanogpt", "rust-codecontests"])
def test_so_are_those_of_a_real_ara(shared, store_url, make_ara, name):
    folder = make_ara({path: (shared / "aras" / name / path).read_bytes() for path in (TREE, CLAIMS)})
    follow_edits(store_url, folder, (TREE, CLAIMS), random.Random(name), rounds=3)


def test_so_are_they_after_writes_have_moved_lines(example, store_url, tmp_path):
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(example, name="followed")
        store.record([{"op": "log", "type": "insight", "title": "a", "parent": "N01"}])
        store.export(tmp_path / "copy")
        tree = tmp_path / "copy" / TREE
        tree.write_text(f"{tree.read_text()}# the end\n")
        for name in ("followed", "fresh"):
            store.import_ara(tmp_path / "copy", name=name, replace=True)
        assert rows_of(store, "followed") == rows_of(store, "fresh")


def test_fields_that_trade_places_are_searched_in_their_new_order(make_ara):
    node = "tree:\n- id: N1\n  title: t\n  {}\n  {}\n"
    with epistemic.open(make_ara({TREE: node.format("lesson: red", "result: green")})) as store:
        assert store.query('nodes about "red-green"').ids == ["N1"]
        make_ara({TREE: node.format("result: green", "lesson: red")})
        assert store.query('nodes about "red-green"').ids == []


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_edit_to_one_node_stores_only_that_node(tmp_path, monkeypatch, is_nested):
    tree = generate(tmp_path / "ara", 5, nodes=40).folder / TREE
    if is_nested:
        tree.write_text(tree.read_text().replace("tree:\n", "tree:\n- id: root\n  children:\n"))
    with epistemic.open(tmp_path / "ara") as store:
        line, stored, store_entries = store.get("N30").line, [], Writer._store_entries

        def noting(writer, entries):
            stored.extend(entry.id for *_, entry in entries)
            store_entries(writer, entries)

        monkeypatch.setattr(Writer, "_store_entries", noting)
        tree.write_text(tree.read_text().replace("- id: N07\n", "- id: N07\n    status: open\n"))
        assert (store.get("N07").status, store.get("N30").line, stored) == ("open", line + 1, ["N07"])


def test_following_an_edit_loads_neither_the_schema_nor_another_reader(example):
    ask = f"import sys, epistemic; epistemic.open({str(example)!r}).query('claims'); print(*sys.modules)"
    python("-c", ask)
    (example / TREE).write_text(f"{(example / TREE).read_text()}# the end\n")
    loaded = set(python("-c", ask).split())
    assert "epistemic.importers.yaml_entries" in loaded
    assert not loaded & {"sqlalchemy", "pydantic", "epistemic.importers.markdown_entries"}
