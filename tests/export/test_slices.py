"""A slice holds only what it says that it holds, says that it is a slice, and can be tested again."""

import json
import re

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import epistemic
from epistemic.agent.answer_text import answer_text
from epistemic.model.kinds import CLAIMS, PREDICTIONS, STAGING, TREE

# Every entry has its own word, MARKnn, in a file that it shares with others where its kind allows.
EVERY_KIND = {
    "PAPER.md": "---\ntitle: Tea\nauthors: [A. Author]\nyear: 2020\n---\n# Tea\nMARK01\n## Aims\nMARK02\n",
    CLAIMS: "# Claims\nMARK03\n## C01: MARK04\n- Proof: N02, evidence/a.md\n- Code ref: src/a.py\n"
    "<!-- MARK05 -->\n## C02: MARK06\n- Dependencies: C01\n## C03: MARK07\n- Tested on: runs/*.csv\n",
    "logic/concepts.md": "# Concepts\nMARK08\n## Lid\nMARK09\n## Saucer\nMARK10\n",
    "logic/experiments.md": "| id | title | verifies |\n|-|-|-|\n"
    "| E01 | MARK11 | C01, C03 |\n| E02 | MARK12 | |\n",
    "logic/solution/heuristics.md": "## H01: MARK13\n- Rationale: x\n## H02: MARK14\n- Rationale: x\n",
    TREE: "note: MARK15\ntree:\n- id: N01\n  title: MARK16\n  children:\n  - {id: N02, title: MARK17}\n"
    "  - {id: N03, title: MARK18, also_depends_on: [N02], evidence: [C03]}\n",
    STAGING: "observations:\n- {id: O01, content: MARK19, bound_to: [N03]}\n- {id: O02, content: MARK20}\n",
    "trace/sessions/session_index.yaml": "sessions:\n- {id: s1, summary: MARK21}\n"
    "- {id: s2, summary: MARK22}\n",
    "trace/pm_reasoning_log.yaml": "about: MARK23\nentries:\n- {turn: t1, notes: [MARK24]}\n"
    "- {turn: t2, notes: [MARK25]}\n",
    "trace/sessions/2026-01-02_001.yaml": "session: {id: 2026-01-02_001, summary: MARK26}\nlogic_revisions:\n"
    "- {entry: C01, field: Status, before: MARK27}\nturn2_logic_revisions:\n"
    "- {entry: C03, field: Status, before: MARK28}\n",
    PREDICTIONS: '{"id": "P01", "statement": "MARK29"}\n{"id": "P02", "statement": "MARK30"}\n'
    '{"id": "P01", "outcome": "confirmed", "because": "MARK31", "timestamp": "2026-01-03"}\n',
    "evidence/README.md": "| File | Claims | About |\n|-|-|-|\n| b.md | C02, C03 | MARK32 |\n",
    "evidence/a.md": "MARK33\n",
    "evidence/a.csv": "MARK34\n",
    "evidence/a.png": "MARK35\n",
    "evidence/b.md": "MARK36\n",
    "notes/lab.md": "# One\nMARK37\n# Two\nMARK38\n",
    "src/a.py": "MARK39\n",
    "src/b.py": "MARK40\n",
    "runs/a.csv": "MARK41\n",
}


def marks(text):
    return set(re.findall(r"MARK\d\d", text.upper()))


def own_marks(entry):
    """A session's revisions, and the rows of a section's table, are entries of their own."""
    if entry.id == "logic/experiments.md#top":
        return set()
    fields = {name: value for name, value in entry.fields.items() if "logic_revisions" not in name}
    whole = EVERY_KIND[entry.file] if entry.kind == "evidence" else ""
    return marks(f"{entry.title} {fields} {entry.body} {entry.comments} {whole}")


def paper_section(folder, heading):
    return (folder / "PAPER.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n#")[0]


def listed(folder, *headings):
    lines = (line for heading in headings for line in paper_section(folder, heading).splitlines())
    return {name for line in lines for name in line.partition("): ")[2].split(", ") if name}


@pytest.fixture(scope="module")
def every_kind(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds") / "ara"
    for path, text in EVERY_KIND.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    with epistemic.open(folder) as store:
        yield store


def check_slice(store, ids, out):
    """Gives the marks that the slice says it holds."""
    entries = {entry.id: entry for entry in store.entries()}
    query = f"entries where id in ({', '.join(map(json.dumps, ids))})"
    store.export(out, select=query)
    held = listed(out, "Chosen", "Brought along")
    assert listed(out, "Chosen") == set(ids)
    said = {name: own_marks(entries[name]) if name in entries else marks(EVERY_KIND[name]) for name in held}
    found = marks(" ".join(path.read_text() for path in out.rglob("*") if path.is_file()))
    assert set().union(*(said[id] for id in ids)) <= found <= set().union(*said.values())
    counts = re.findall(r"\((\d+)\)", paper_section(out, "Left out"))
    assert sum(map(int, counts)) == len(entries.keys() - held)
    with epistemic.open(out) as part:
        read_back = {entry.id: entry for entry in part.entries()}
        assert {id for id in held & entries.keys() if not id.startswith("PAPER.md")} <= read_back.keys()
        assert {id for id, entry in read_back.items() if entry.kind != "section"} <= held | {
            "evidence/README.md"
        }
        assert [found for found in part.check() if found.severity == "error"] == []
    assert isinstance(yaml.safe_load((out / TREE).read_text())["tree"], list)
    return query, found


@pytest.mark.slow
def test_each_entry_alone_brings_only_what_is_listed(every_kind, tmp_path):
    for number, entry in enumerate(every_kind.entries()):
        check_slice(every_kind, [entry.id], tmp_path / str(number))


@settings(max_examples=8)
@given(st.data())
def test_a_slice_and_its_page_hold_only_what_is_listed(every_kind, cli, tmp_path_factory, data):
    choices = st.sampled_from([entry.id for entry in every_kind.entries()])
    out = tmp_path_factory.mktemp("slice")
    query, found = check_slice(
        every_kind, data.draw(st.lists(choices, min_size=1, max_size=5)), out / "folder"
    )
    assert cli("export", out / "page.html", "--select", query, "--ara", every_kind.workspace.folder).code == 0
    assert marks((out / "page.html").read_text()) <= found


def test_a_revision_brings_nothing_of_its_session_but_the_date(every_kind, tmp_path):
    assert check_slice(every_kind, ["2026-01-02_001.2"], tmp_path / "out")[1] == {"MARK28"}


def test_left_out_names_only_what_the_slice_cites(every_kind, tmp_path):
    every_kind.export(tmp_path / "out", select="show N02")
    left_out = paper_section(tmp_path / "out", "Left out")
    assert "- claims (3)\n" in left_out
    assert re.findall("cites (.*)", left_out) == ["N01"]
    front_matter = yaml.safe_load((tmp_path / "out/PAPER.md").read_text().split("---")[1])
    assert front_matter == {"title": "A slice of ara", "authors": ["A. Author"], "year": 2020}


def test_a_node_names_no_claim_that_is_left_out(make_ara, tmp_path):
    """The official parser refuses such a tree."""
    tree = "tree:\n- {id: N01, title: a, evidence: [C02, Table 1], also_depends_on: [N02]}\n- id: N02\n"
    folder = make_ara({CLAIMS: "## C01: a\n- Proof: N01\n## C02: b\n", TREE: tree})
    epistemic.open(folder).export(tmp_path / "out", select="show C01")
    (node,) = yaml.safe_load((tmp_path / "out" / TREE).read_text())["tree"]
    assert (node["evidence"], node["left_out"], node.get("also_depends_on")) == (
        ["Table 1"],
        "C02, N02",
        None,
    )


def test_the_index_of_evidence_keeps_its_links_to_what_is_kept(every_kind, tmp_path):
    every_kind.export(tmp_path / "out", select="show C02")
    assert epistemic.open(tmp_path / "out").query("what verifies C02").ids == ["evidence/b.md"]


def test_every_door_says_that_it_is_a_slice(example, cli, tmp_path):
    out, notice = tmp_path / "out", "This is a slice of a larger ARA"
    cli("export", out, "--select", "show C01", "--ara", example)
    for query in (
        "what if C01 is refuted",
        "history of C01",
        "how many claims",
        'has "tea" been tried',
        "show C01",
    ):
        assert notice in cli("query", query, "--ara", out).out
        assert notice in answer_text(epistemic.open(out).query(query))
        assert notice not in cli("query", query, "--ara", example).out
    assert "in this slice" in epistemic.open(out).query("what if C01 is refuted").summary
    assert notice in cli("brief", "--ara", out).out
    cli("export", tmp_path / "page.html", "--select", "show C01", "--ara", example)
    page = (tmp_path / "page.html").read_text()
    assert notice in page
    assert not re.search(r"None is (recorded|on file)\.|undermine nothing\.", page)


def test_a_slice_of_a_slice_counts_all_that_is_missing(every_kind, tmp_path):
    every_kind.export(tmp_path / "one", select="show C02")
    epistemic.open(tmp_path / "one").export(tmp_path / "two", select="show N02")
    assert "claims (3)" in epistemic.open(tmp_path / "two").query("claims").notes[-1]


def project(make_ara, tested_on, files):
    claim = f"## C01: a\n- Falsified when: `loss > 4`\n- Tested on: {tested_on}\n"
    return make_ara({f"ara/{CLAIMS}": claim, ".git/HEAD": "", **files}, "project") / "ara"


@pytest.mark.parametrize(
    ("tested_on", "paths"),
    [
        ("`results/*.csv`", ["ara/results/a.csv", "ara/results/b.csv"]),
        ("`*.csv`", ["ara/evidence/a.csv", "b.csv"]),
        ("runs", ["runs/a.csv", "runs/old/b.csv"]),
        ("`../runs/*.csv`, `ara/b.csv`", ["runs/a.csv", "ara/b.csv"]),
        ("`**/?.csv`", ["ara/x/a.csv", "y/b.csv"]),
    ],
)
@pytest.mark.parametrize("dest", ["far/away/slice", "project/slice"])
def test_a_slice_gives_the_same_verdict_wherever_it_lies(make_ara, tmp_path, tested_on, paths, dest):
    files = {paths[0]: "loss\n3\n", paths[1]: "loss\n5\n1\n", "ara/unrelated.tsv": "a\n1\n"}
    assert epistemic.open(project(make_ara, tested_on, files)).export(tmp_path / dest, select="claims") == []
    if "**" in tested_on and dest.startswith("project"):
        return  # this pattern also finds the originals around the slice
    (verdict,) = epistemic.open(tmp_path / dest).validate()
    assert (verdict.verdict, verdict.trials) == ("falsified", 3)
    assert not list((tmp_path / dest).rglob("unrelated.tsv"))


def test_a_slice_of_a_store_brings_the_evidence_that_the_store_holds(make_ara, tmp_path):
    with epistemic.open(tmp_path / "store.db", create=True) as store:
        store.import_ara(project(make_ara, "results", {"ara/results/a.csv": "loss\n3\n"}))
        store.export(tmp_path / "slice", select="claims")
    assert [verdict.verdict for verdict in epistemic.open(tmp_path / "slice").validate()] == ["survived"]


def test_evidence_that_stays_behind_is_listed_and_validate_says_so(make_ara, tmp_path, monkeypatch):
    monkeypatch.setattr("epistemic.workspace.slice_evidence.LARGEST_KEPT", 10)
    (tmp_path / "private.csv").write_text("loss\n9\n")
    files = {"ara/small.csv": "loss\n3\n", "ara/large.csv": "loss\n" + "5\n" * 9}
    ara = project(make_ara, "`*.csv`, `../../private.csv`", files)
    (warning,) = epistemic.open(ara).export(tmp_path / "far/slice", select="claims")
    assert warning.code == "evidence-left-out"
    assert [path.name for path in (tmp_path / "far").rglob("*.csv")] == ["small.csv"]
    reasons = paper_section(tmp_path / "far/slice", "Evidence left behind")
    assert "large.csv: it is larger" in reasons
    assert "private.csv: it lies outside" in reasons
    report = epistemic.open(tmp_path / "far/slice").validate()
    assert "evidence-left-out" in [found.code for found in report.diagnostics]


@pytest.mark.parametrize("command", ["stats", "check"])
def test_stats_and_check_say_that_it_is_a_slice(cli, example, tmp_path, command):
    assert cli("export", tmp_path / "part", "--select", "show C01", "--ara", example).code == 0
    [note] = cli(command, "--ara", tmp_path / "part", "--json").json["notes"]
    assert "is a slice" in note and note in cli(command, "--ara", tmp_path / "part").out
    assert "notes" not in cli(command, "--ara", example, "--json").json


def test_a_comment_above_the_next_heading_stays_behind(cli, make_ara, tmp_path):
    text = "## C01: Lids\n- **Status**: testing\n<!-- own -->\n\n<!-- on foil -->\n"
    text += "## C02: Foil\n- **Status**: testing\n\n<!-- last -->\n"
    folder = make_ara({"logic/claims.md": text})
    for id, comments in (("C01", ["own"]), ("C02", ["last"])):
        assert cli("export", tmp_path / id, "--select", f"show {id}", "--ara", folder).code == 0
        written = (tmp_path / id / "logic/claims.md").read_text()
        assert [word for word in ("own", "on foil", "last") if f"<!-- {word} -->" in written] == comments
