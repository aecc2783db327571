import hashlib
from pathlib import Path

import pytest

import epistemic
from epistemic.audit.check_codes import SEVERITIES
from epistemic.audit.check_rules import check

STAGING = "staging/observations.yaml"
BARE = "## C12: Tea\nStatus: supported\nScope: Cups.\nFalsifier: Ice.\n"
CLAIMS, TREE = "logic/claims.md", "trace/exploration_tree.yaml"


def findings(folder):
    with epistemic.open(folder) as store, store.workspace.reading() as view:
        return check(view)


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new, 1), "utf-8")


def test_the_example_is_clean(example):
    assert findings(example) == []


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "on_line"),
    [
        (CLAIMS, "[C07, C09]", "[C07, C90]", "dangling-ref", "C90"),
        (CLAIMS, "[N04]", "[N04, N40]", "dangling-ref", "N40"),
        (CLAIMS, "yaml:N04", "yaml:N44", "dangling-ref", "N44"),
        (TREE, "[N03, N04]", "[N03, N41]", "dangling-ref", "N41"),
        (TREE, "id: N10", "id: N09", "duplicate-id", "id: N09"),
        (TREE, "title: Look for bad batches", 'title: "Look "for" it"', "invalid-yaml", "Look"),
        (CLAIMS, "**Dependencies**: []", "**Dependencies**: [C02]", "dependency-cycle", "## C01"),
        (CLAIMS, "Skipping or reordering batches lets a run finish.", "TBD", "missing-falsifier", "## C04"),
        (CLAIMS, "- **Conditions**: Models of the same width.\n", "", "missing-scope", "## C11"),
        (CLAIMS, "`lr >= 0.006`", "`lr >=`", "invalid-clause", "## C01"),
        (CLAIMS, "run was 24.9", "run was 24", "quote-not-found", "run was 24"),
        (CLAIMS, "[E02]", "[E02, evidence/deep.csv]", "missing-source", "deep.csv"),
        (CLAIMS, "depth ← [pending: the", "x ← a.log «ok» [the", "external-source", "a.log"),
        (CLAIMS, "**Dependencies**: [C10]", "**Dependencies**: [C08]", "refuted-premise", "## C11"),
        (CLAIMS, ", data\n", ", data\n<!-- CONFLICT: a rerun -->\n", "open-contradiction", "## C04"),
        (CLAIMS, "# Claims\n", BARE, "ungrounded", "C12"),
        (STAGING, "null\n    stale: false", "null\n    stale: true", "stale-observation", "O02"),
    ],
)  # fmt: skip
def test_one_fault_gives_one_finding(example, file, old, new, code, on_line):
    edit(example / file, old, new)
    found = findings(example)
    assert [(each.code, each.file) for each in found] == [(code, file)]
    assert on_line in (example / file).read_text("utf-8").splitlines()[found[0].line - 1]
    assert found[0].hint


def test_an_observation_turns_stale_after_three_recorded_days(example):
    for day in (11, 12, 13):
        assert findings(example) == []
        (example / f"trace/sessions/2026-03-{day}_001.yaml").write_text("summary: Went back to O03.\n")
    assert [each.message[:3] for each in findings(example)] == ["O02"]
    assert epistemic.open(example).query("stale observations").ids == ["O02"]


@pytest.mark.parametrize(
    ("now", "changed"),
    [(b"a\n1\n", False), (b"a\r\n1\r\n", False), (b"a\n1\n2\n", False), (b"a\n2\n", True), (None, True)],
)
def test_evidence_must_stay_as_it_was_judged(make_ara, now, changed):
    digest = hashlib.sha256(b"a\n1\n").hexdigest()
    files = {TREE: f"tree:\n- id: N01\n  evidence_files: [{{path: evidence/a.csv, sha256: {digest}}}]\n"}
    found = findings(make_ara(files | ({"evidence/a.csv": now} if now else {})))
    assert [each.code for each in found] == ["evidence-changed"] * changed


def test_every_code_is_documented():
    reference = Path(__file__).parents[2] / "docs/reference"
    pages = "".join((reference / name).read_text("utf-8") for name in ("check.md", "format.md"))
    assert [code for code in SEVERITIES if f"`{code}`" not in pages] == []


@pytest.mark.parametrize("ends", ["from: N2, to: N9", "from: N9, to: N2"])
def test_a_dangling_edge_names_the_end_that_is_missing(make_ara, ends):
    folder = make_ara({TREE: f"nodes:\n- {{id: N2, title: Tea}}\nedges:\n- {{{ends}, type: depends_on}}\n"})
    [found] = findings(folder)
    assert found.code == "dangling-ref" and "N9, which does not exist" in found.message
