"""Exports byte for byte, in the official dialect, and in slices."""

import os
import random
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import epistemic
from epistemic.export.personal_paths import personal_paths
from epistemic.model.ara_files import File
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.kinds import CLAIMS, PREDICTIONS, STAGING, TREE
from tests.importers.mangling import mangled
from tests.importers.test_claims import HEADINGS, LABELS

REAL = ["ls20", "nanogpt", "resnet", "ara-of-ara", "restricted-mlm", "rust-codecontests", "speedrun"]
PATHS = [
    CLAIMS,
    TREE,
    STAGING,
    PREDICTIONS,
    "trace/sessions/a.yaml",
    "evidence/图 1.png",
    "evidence/README.md",
    "src/.x",
]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): (
            os.readlink(path)
            if path.is_symlink()
            else path.is_dir() or (path.read_bytes(), os.access(path, os.X_OK))
        )
        for path in folder.rglob("*")
    }


def meaning(folder):
    """Entries and links, without the lines that they stand on."""
    with epistemic.open(folder) as store:
        entries = [
            (e.file, e.kind, e.id, e.title, e.status, e.fields, e.body, e.comments) for e in store.entries()
        ]
        links = set(store.workspace.db.rows("SELECT type, source_id, target_id FROM link"))
        return entries, links, [row["id"] for row in store.query("claims where status = supported").rows]


def dangling(store):
    store.query("how many entries")
    return set(
        store.workspace.db.rows(
            "SELECT e.id, r.type, coalesce(r.target, r.source) FROM reference AS r"
            " JOIN entry AS e ON e.serial = r.owner"
            " WHERE r.required"
            " AND NOT EXISTS (SELECT 1 FROM link WHERE owner = r.owner AND number = r.number)"
        )
    )


def refusal(action):
    with pytest.raises(EpistemicError) as caught:
        action()
    return caught.value.code


@settings(max_examples=15)
@given(st.dictionaries(st.sampled_from(PATHS), st.binary(max_size=60) | st.text("#- a:\r\n", max_size=30)))
def test_any_bytes_come_back_from_the_store_alone_and_through_an_archive(tmp_path_factory, make_ara, files):
    scratch = tmp_path_factory.mktemp("trip")
    folder = make_ara({"PAPER.md": "", **files}, scratch.name)
    before = contents(folder)
    with epistemic.open(scratch / "store.db", create=True) as store:
        store.import_ara(folder)
        folder.rename(scratch / "gone")
        store.export(scratch / "out.zip")
    with epistemic.open(scratch / "out.zip") as store:
        store.export(scratch / "out")
    assert contents(scratch / "out") == before


@pytest.mark.parametrize("through_zip", [False, True])
def test_links_modes_and_empty_folders_are_kept_and_no_link_is_followed(make_ara, tmp_path, through_zip):
    (tmp_path / "private.md").write_text("## C01: private\n")
    folder = make_ara({"src/run.sh": "true\n", "logic/concepts.md": ""})
    (folder / "src/run.sh").chmod(0o755)
    (folder / "evidence").mkdir()
    (folder / CLAIMS).symlink_to(tmp_path / "private.md")
    (folder / "loop").symlink_to(".")
    if through_zip:
        epistemic.open(folder).export(tmp_path / "a.zip")
    with epistemic.open(tmp_path / "a.zip" if through_zip else folder) as store:
        assert store.entries("claims") == []
        assert {found.code for found in store.export(tmp_path / "out")} >= {"link-not-followed"}
    assert contents(tmp_path / "out") == contents(folder)


def test_an_export_overwrites_nothing(example, tmp_path):
    store, before = epistemic.open(example), contents(tmp_path)
    assert refusal(lambda: store.export(example.parent)) == "dest-not-empty"
    assert refusal(lambda: store.export(example / "copy")) == "dest-in-ara"
    assert (
        refusal(lambda: store.export(tmp_path / "out", select="claims tagged none_such")) == "empty-selection"
    )
    assert contents(tmp_path) == before


def test_a_file_that_was_not_read_stops_a_whole_export(make_ara, tmp_path):
    folder = make_ara({CLAIMS: "## C01: a\n"})
    with open(folder / "weights.bin", "wb") as sparse:
        sparse.truncate(257 * 2**20)
    with epistemic.open(folder) as store:
        assert [found.code for found in store.query("claims").diagnostics] == ["unread-file"]
        assert refusal(lambda: store.export(tmp_path / "out")) == "unread-file"


def zipped(path, names):
    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(zipfile.ZipInfo(name), "## C01: a\n")
    return path


@pytest.mark.parametrize(
    "name", ["../x", "logic/../../x", "/x", "C:/x", "..\\x", "logic/claims.md/x", "./logic/claims.md"]
)
def test_an_unsafe_archive_is_refused(tmp_path, name):
    archive = zipped(tmp_path / "a.zip", [CLAIMS, name])
    assert refusal(lambda: epistemic.open(archive).query("claims")) == "unsafe-path"


@pytest.mark.parametrize(
    "names",
    [
        ["tea/ara/logic/claims.md"],
        ["logic\\claims.md"],
        ["ara/logic/claims.md", "__MACOSX/ara/._logic"],
        ["ara/logic/claims.md", ".DS_Store"],
    ],
)
def test_an_archive_may_wrap_its_ara(tmp_path, names):
    assert [entry.id for entry in epistemic.open(zipped(tmp_path / "a.zip", names)).entries("claims")] == [
        "C01"
    ]


def test_a_bad_archive_is_refused(tmp_path, monkeypatch):
    (tmp_path / "cut.zip").write_bytes(zipped(tmp_path / "a.zip", [CLAIMS, "PAPER.md"]).read_bytes()[:40])
    assert refusal(lambda: epistemic.open(tmp_path / "cut.zip").query("claims")) == "bad-archive"
    assert refusal(lambda: epistemic.open(zipped(tmp_path / "b.zip", ["x.txt"])).query("claims")) == "no-ara"
    monkeypatch.setattr("epistemic.importers.zip_archive.MAX_UNPACKED_BYTES", 15)
    assert refusal(lambda: epistemic.open(tmp_path / "a.zip").query("claims")) == "past-limit"


def check_canonical(folder, out):
    told = epistemic.open(folder).export(out, canonical=True)
    assert meaning(out)[1:] == meaning(folder)[1:]
    assert [e[:5] for e in meaning(out)[0]] == [e[:5] for e in meaning(folder)[0]]
    return [found for found in told if found.code == "not-canonical"]


def test_the_official_dialect_says_the_same_and_is_its_own_official_form(example, tmp_path):
    assert check_canonical(example, tmp_path / "once") == []
    assert meaning(tmp_path / "once") == meaning(example)
    epistemic.open(tmp_path / "once").export(tmp_path / "twice", canonical=True)
    assert contents(tmp_path / "twice") == contents(tmp_path / "once")


@pytest.mark.parametrize(("heading", "label"), list(zip(HEADINGS[::4], LABELS[::3], strict=False)))
def test_a_dialect_becomes_the_official_one(make_ara, tmp_path, heading, label):
    text = f"{heading}\n{label.format('Status', 'supported')}\n"
    assert check_canonical(make_ara({CLAIMS: text}), tmp_path / "out") == []
    assert (tmp_path / "out" / CLAIMS).read_text().startswith("## C01: Tea cools\n")


@pytest.mark.parametrize("seed", range(8))
def test_a_damaged_ara_loses_nothing_in_the_official_dialect(example, tmp_path, seed):
    chance = random.Random(seed)
    for path in (CLAIMS, TREE, STAGING):
        (example / path).write_bytes(mangled(chance, (example / path).read_bytes()))
    for kept in check_canonical(example, tmp_path / "out"):
        assert (tmp_path / "out" / kept.file).read_bytes() == (example / kept.file).read_bytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", REAL)
def test_real_aras_come_back_both_ways(shared, tmp_path, name):
    folder = shared / "aras" / name
    epistemic.open(folder).export(tmp_path / "same")
    assert contents(tmp_path / "same") == contents(folder)
    assert check_canonical(folder, tmp_path / "official") == []


def check_slice(store, query, out):
    store.export(out, select=query)
    with epistemic.open(out) as part:
        assert dangling(part) <= dangling(store)
        for entry in store.entries(query):
            assert part.get(entry.id).title == entry.title
            premises = f"what does {entry.id} depend on"
            assert {row["id"] for row in part.query(premises).rows} == {
                row["id"] for row in store.query(premises).rows
            }
        return {entry.id for entry in part.entries()}


@pytest.mark.parametrize(
    "query", ["show C01", "show C07", "show C11", "refuted claims", "dead ends", "heuristics", "observations"]
)
def test_a_slice_stands_alone(example, tmp_path, query):
    check_slice(epistemic.open(example), query, tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "query"),
    [
        ("ls20", "show C05"),
        ("ls20", "show N30"),
        ("ls20", "show H03"),
        ("resnet", "show C04"),
        ("ara-of-ara", "show C04"),
        ("nanogpt", "show C05"),
    ],
)
def test_a_slice_of_a_real_ara_stands_alone(shared, tmp_path, name, query):
    check_slice(epistemic.open(shared / "aras" / name), query, tmp_path / "out")


def test_a_slice_leaves_the_rest_behind_however_its_links_are_spelt(make_ara, tmp_path):
    claims = """
## C01: chosen
- Proof: N01, O01
- Status: superseded by C02
## C02: successor
- Dependencies: C03 (the kettle)
- Sources: a ← trace:N03
## C03: its premise
## C04: unrelated
## C05: cited by a node
"""
    files = {
        CLAIMS: claims,
        "logic/experiments.md": "## E01: both\n- Verifies: C01 (fully), C04\n",
        TREE: "- {id: N01, depends_on: ['N02 (why)'], evidence: logic/claims.md#C05}\n- id: N02\n- id: N03\n",
        STAGING: "observations:\n- {id: O01, promoted_to: 'logic/claims.md:C04'}\n",
    }
    kept = check_slice(epistemic.open(make_ara(files)), "show C01", tmp_path / "out")
    assert kept >= {"C01", "C02", "C03", "C05", "E01", "N01", "N03", "O01"}
    assert not kept & {"C04", "N02"}
    assert epistemic.open(tmp_path / "out").get("O01").status == "promoted"
    assert "C04" in (tmp_path / "out" / "PAPER.md").read_text().partition("Left out")[2]


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("/home/kim/runs", True), ("at /Users/kim", True), ("C:\\Users\\kim\\x", True),
        ("/mnt/c/Users/kim", True), ("`/root/x`", True), ("/home/.../runs", False), ("/home/…/runs", False),
        ("/home/<user>/x", False), ("/home/$USER", False), ("docs/home/index", False),
        ("https://example.org/home/kim", False),
    ],
)  # fmt: skip
def test_personal_paths(text, personal):
    found = personal_paths(File("a.md", f"first\n{text}".encode()))
    assert (found and found.line) == (2 if personal else None)


def test_a_slice_says_what_it_is_of_and_defines_its_terms(make_ara, tmp_path):
    concepts = {
        "Lid (a cover)": "On top.",
        "Mug / Beaker": "A cup.",
        "Saucer": "Below.",
        "Heat": "- Dependencies: C02",
    }
    files = {
        "PAPER.md": '---\ntitle: "Why tea cools"\n---\n# Layers\n',
        CLAIMS: "## C01: Lids keep heat\n- Conditions: In a beaker.\n## C02: Saucers do not\n",
        "logic/concepts.md": "".join(f"## {term}\n{text}\n" for term, text in concepts.items()),
    }
    kept = check_slice(epistemic.open(make_ara(files)), "show C01", tmp_path / "out")
    assert {id for id in kept if ".md" not in id} == {"C01", "lid-a-cover", "mug-beaker"}
    assert "“Why tea cools”" in (tmp_path / "out/PAPER.md").read_text()


def test_a_place_in_the_ara_is_refused_however_it_is_spelt(example, monkeypatch):
    monkeypatch.setenv("HOME", str(example.parent))
    assert refusal(lambda: epistemic.open(example).export("~/ara/copy")) == "dest-in-ara"
    assert not (example / "copy").exists()


@pytest.mark.parametrize(("held", "said"), [("PAPER.md", "is an ARA already"), (".hidden", "is not empty")])
def test_init_says_what_is_in_its_way(make_ara, held, said):
    with pytest.raises(EpistemicError, match=said):
        epistemic.init(make_ara({held: ""}))


def test_a_slice_keeps_the_links_of_a_list_of_edges(make_ara, tmp_path):
    nodes = "".join(f"- {{id: N{n}, type: experiment, title: Cup {n}}}\n" for n in (1, 2, 3, 4))
    edges = "- {from: N3, to: N2, type: depends_on}\n- {parent: N2, child: N3}\n- {parent: N1, child: N2}\n"
    with epistemic.open(
        make_ara({"trace/exploration_tree.yaml": f"nodes:\n{nodes}edges:\n{edges}"})
    ) as store:
        assert store.export(tmp_path / "slice", select="show N3") == []
    with epistemic.open(tmp_path / "slice") as store:
        assert store.query("nodes").ids == ["N2", "N3"]
        assert store.query("what does N3 depend on").ids == ["N2"]
        assert store.query("nodes that are children of N2").ids == ["N3"]
        assert store.get("N2").fields["left_out"] == "N1"
        assert store.check() == []
