"""A file that is read again keeps the rows of its unchanged entries, and ends as a first import would."""

import random
from dataclasses import replace

import pytest

import epistemic
from epistemic.importers.ara_file import read_chunks
from epistemic.model.ara_files import File
from epistemic.model.kinds import CLAIMS, TREE
from epistemic.store.entry_rows import REFERENCE_COLUMNS, content_columns
from epistemic.store.writer import Writer
from epistemic.workspace.list_reload import local_edit
from epistemic.workspace.node_reload import node_edit
from tests.bench.figures import python
from tests.bench.generator import generate
from tests.importers.mangling import mangled

ITEMS = """\
  - id: N{0}1
    title: "quoted
      over two lines"  # beside N{0}2
    children:
      - id: N{0}2
        result: |
          kept # as it is

          and more
    # below its children

  # above the next
  - id: N{0}3
    timestamp: 2026-03-09
    also_depends_on: [N11, N{0}1]
    children:
"""
LIST = "# a tree\nversion: 1\ntree:\n" + "".join(map(ITEMS.format, range(1, 7))) + "# the end\n"
NESTED = LIST.replace("\n  ", "\n    ").replace("tree:\n", "tree:\n- id: root\n  children:\n")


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
    """Edits pile up, but now and then the files go back to what they were, so that not all are broken."""
    originals = {path: (folder / path).read_bytes() for path in paths}
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(folder, name="followed")
        for number in range(rounds):
            for path in paths:
                data = edited(chance, (folder / path).read_bytes()) if number % 3 < 2 else originals[path]
                (folder / path).write_bytes(data)
            store.import_ara(folder, name="followed", replace=True)
            store.import_ara(folder, name=f"fresh{number}")
            assert rows_of(store, "followed") == rows_of(store, f"fresh{number}")
        held = store.workspace.db.value
        assert held("SELECT count(*) FROM search") == held("SELECT count(*) FROM entry")


@pytest.mark.parametrize("seed", range(3))
def test_after_any_edits_the_rows_are_those_of_a_first_import(example, store_url, monkeypatch, seed):
    paths = (TREE, CLAIMS, "staging/observations.yaml", "trace/sessions/2026-03-10_001.yaml")
    follow_edits(store_url, example, paths, random.Random(seed), rounds=8)


@pytest.mark.slow
@pytest.mark.parametrize("tree", [LIST, NESTED], ids=["flat", "nested"])
@pytest.mark.parametrize("seed", range(2))
def test_so_are_those_of_a_long_list(make_ara, store_url, monkeypatch, seed, tree):
    monkeypatch.setattr("epistemic.workspace.folder_import._LONG_FILE", 0)
    follow_edits(store_url, make_ara({TREE: tree}), [TREE], random.Random(seed), rounds=18)


@pytest.mark.parametrize(
    ("before", "old", "new"),
    [
        (
            LIST.replace("2026-03-09", "&day 2026-03-09", 1) + "  - id: N9\n    timestamp: *day\n",
            "&day 2026",
            "&day 2025",
        ),
        (LIST.replace("2026-03-09", "1/2/2026"), "1/2/2026", "2026-03-09"),
        (LIST + "  - id: N9\n", "  - id: N23\n", "other:\n  - id: N23\n"),
        (LIST, "# the end\n", "# the end\n      - id: N9\n"),
        (LIST, "# the end\n", "      y\u2028z: 1\n"),
        (LIST + "author: a\n", "author: a", "# author: a"),
        (LIST.replace("over two", "- id: N7", 1), "  - id: N63\n", "  - id: N63\n    status: open\n"),
    ],
    ids=[
        "an anchor",
        "a warning that is given once",
        "another key",
        "a child below the last comment",
        "a rare line end",
        "a key below the list that goes",
        "a quote elsewhere that holds an item",
    ],
)
def test_so_are_they_after_an_edit_that_reaches_far(make_ara, store_url, monkeypatch, before, old, new):
    monkeypatch.setattr("epistemic.workspace.folder_import._LONG_FILE", 0)
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(make_ara({TREE: before}), name="followed")
        for name in ("followed", "fresh"):
            store.import_ara(make_ara({TREE: before.replace(old, new, 1)}), name=name, replace=True)
        assert rows_of(store, "followed") == rows_of(store, "fresh")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ara-of-ara", "ls20", "nanogpt", "rust-codecontests"])
def test_so_are_those_of_a_real_ara(shared, store_url, make_ara, name):
    folder = make_ara({path: (shared / "aras" / name / path).read_bytes() for path in (TREE, CLAIMS)})
    follow_edits(store_url, folder, (TREE, CLAIMS), random.Random(name), rounds=3)


def test_the_rows_do_not_depend_on_the_size_of_a_batch(example, store_url, monkeypatch):
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(example, name="whole")
        for module in ("writer", "link_resolution", "sqlite"):
            monkeypatch.setattr(f"epistemic.store.{module}._BATCH", 3)
        store.import_ara(example, name="batched")
        tree = (example / TREE).read_bytes()
        for data in (b"", tree + tree.partition(b"tree:\n")[2], tree):
            (example / TREE).write_bytes(data)
            store.import_ara(example, name="batched", replace=True)
        assert rows_of(store, "batched") == rows_of(store, "whole")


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


def test_an_import_that_stops_halfway_through_a_file_changes_nothing(tmp_path, store_url, monkeypatch):
    tree = generate(tmp_path / "ara", 5, nodes=30).folder / TREE
    with epistemic.Store.at(store_url, create=True) as store:
        store.import_ara(tmp_path / "ara", name="followed")
        before, load_entries = rows_of(store, "followed"), Writer._load_entries

        def stopping(writer, entries, *rest):
            load_entries(writer, entries, *rest)
            if entries[-1].id == "N20":
                raise KeyboardInterrupt

        tree.write_text(tree.read_text().replace("title: ", "title: Now "))
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("epistemic.store.writer._BATCH", 10)
            patch.setattr(Writer, "_load_entries", stopping)
            store.import_ara(tmp_path / "ara", name="followed", replace=True)
        assert rows_of(store, "followed") == before
        for name in ("followed", "fresh"):
            store.import_ara(tmp_path / "ara", name=name, replace=True)
        assert rows_of(store, "followed") == rows_of(store, "fresh")


def test_a_part_of_a_list_that_is_read_alone_says_what_it_says_in_the_whole(make_ara):
    def said(chunks):
        return [
            (c.data, c.diagnostics, [replace(e, line=e.line - c.line) for e in c.entries]) for c in chunks
        ]

    chance, followed, before = random.Random(0), 0, read_chunks(File(TREE, LIST.encode()))
    with epistemic.open(make_ara({TREE: LIST})) as store, store.workspace.reading() as view:
        for _ in range(600):
            file = File(TREE, edited(chance, LIST.encode()))
            if edit := local_edit(view, file):
                (positions, chunks), followed = edit, followed + 1
                spliced = [*before[: positions.start], *chunks, *before[positions.stop :]]
                assert said(spliced) == said(read_chunks(file)), file.data
    assert followed > 150


def with_a_line_added(chance, data):
    lines = data.splitlines(keepends=True)
    texts = (b"note: |", b"note: 'a", b"# N11", b"kids:", b"x: &a N11", b"- id: N9", b"parent: N11", b"z: 1")
    added = b" " * chance.choice((0, 4, 4, 6, 6, 8, 10, 10, 12)) + chance.choice(texts) + b"\n"
    lines.insert(chance.randint(0, len(lines)), added)
    return b"".join(lines)


def test_a_nested_node_that_is_read_alone_says_what_it_says_in_the_whole(make_ara):
    chance, followed, (top, tree, end) = random.Random(0), 0, read_chunks(File(TREE, NESTED.encode()))
    with epistemic.open(make_ara({TREE: NESTED})) as store, store.workspace.reading() as view:
        for change in (edited, with_a_line_added) * 300:
            file = File(TREE, change(chance, NESTED.encode()))
            if patch := node_edit(view, file):
                followed, offset, expected = followed + 1, tree.line - 1, []
                for e in (*top.entries, *tree.entries, *end.entries):
                    if e.id == patch.entries[0].id:
                        expected += (replace(node, line=node.line + offset) for node in patch.entries)
                    else:
                        is_below = e.line > offset + patch.last_line
                        expected.append(replace(e, line=e.line + patch.added_lines * is_below))
                whole = read_chunks(file)
                assert [(c.data, c.diagnostics) for c in whole] == [
                    (data, []) for data in (top.data, patch.data, end.data)
                ], file.data
                assert [e for chunk in whole for e in chunk.entries] == expected, file.data
    assert followed > 50


def test_fields_that_trade_places_are_searched_in_their_new_order(make_ara):
    node = "tree:\n- id: N1\n  title: t\n  {}\n  {}\n"
    with epistemic.open(make_ara({TREE: node.format("lesson: red", "result: green")})) as store:
        assert store.query('nodes about "red-green"').ids == ["N1"]
        make_ara({TREE: node.format("result: green", "lesson: red")})
        assert store.query('nodes about "red-green"').ids == []


@pytest.mark.parametrize("is_nested", [False, True])
def test_an_edit_to_one_node_stores_only_that_node(tmp_path, monkeypatch, is_nested):
    monkeypatch.setattr("epistemic.workspace.folder_import._LONG_FILE", 0 if is_nested else 2**16)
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


def test_a_long_list_is_not_read_whole_after_a_node_is_edited_or_added(tmp_path, monkeypatch):
    tree = generate(tmp_path / "ara", 5, nodes=250).folder / TREE
    with epistemic.open(tmp_path / "ara") as store:
        line = store.get("N200").line
        monkeypatch.delattr(Writer, "load_file")
        tree.write_text(tree.read_text().replace("- id: N07\n", "- id: N07\n    status: open\n"))
        assert (store.get("N07").status, store.get("N200").line) == ("open", line + 1)
        tree.write_text(f"{tree.read_text()}  - id: N251\n    title: new\n")
        assert store.get("N251").title == "new"


def test_nor_is_a_tree_under_one_root_after_a_node_is_edited_or_added(tmp_path, monkeypatch):
    tree = generate(tmp_path / "ara", 5, nodes=250).folder / TREE
    tree.write_text(tree.read_text().replace("tree:\n", "tree:\n- id: root\n  children:\n"))
    with epistemic.open(tmp_path / "ara") as store:
        line = store.get("N200").line
        monkeypatch.delattr(Writer, "load_file")
        for moved, id in enumerate(("N07", "N08"), 1):
            tree.write_text(tree.read_text().replace(f"- id: {id}\n", f"- id: {id}\n    status: open\n"))
            assert (store.get(id).status, store.get("N200").line) == ("open", line + moved)
        tree.write_text(tree.read_text().replace("  - id: N09\n", "  - id: N251\n  - id: N09\n"))
        assert (store.get("N251").fields["parent"], store.get("N200").line) == (["root"], line + 3)


def test_following_an_edit_loads_neither_the_schema_nor_another_reader(example):
    ask = f"import sys, epistemic; epistemic.open({str(example)!r}).query('claims'); print(*sys.modules)"
    python("-c", ask)
    (example / TREE).write_text(f"{(example / TREE).read_text()}# the end\n")
    loaded = set(python("-c", ask).split())
    assert "epistemic.importers.yaml_entries" in loaded
    assert not loaded & {"sqlalchemy", "pydantic", "epistemic.importers.markdown_entries"}
