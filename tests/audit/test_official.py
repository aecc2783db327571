"""`check --official` finds what the official tools would refuse, and all that we write passes it."""

import pytest
import yaml

import epistemic
from tests.export.test_nested_writes import log, written_nodes
from tests.export.test_splice import CLAIMS, NEW, TREE, compare_with_a_fresh_read

NODE = "type: question\n    description: Why?\n    support_level: explicit\n"
CLAIM = "## C01: Tea\n- **Statement**: It cools.\n"
DEAD_END = "type: dead_end, support_level: explicit, hypothesis: a, failure_mode: b, lesson: c"


def tree(*extras):
    nodes = (
        f"  - id: N0{n}\n    {NODE}" + f"    {extra}\n" * bool(extra) for n, extra in enumerate(extras, 1)
    )
    return {TREE: "tree:\n" + "".join(nodes), CLAIMS: CLAIM}


def official(findings, *severities):
    severities = severities or ("error", "warning")
    return [found for found in findings if found.code.startswith("official") and found.severity in severities]


def write(folder, files):
    for path, text in files.items():
        if text is None:
            (folder / path).unlink()
        else:
            (folder / path).write_bytes(text.encode())


def said(store):
    """What the entries say, apart from what the official dialect adds or reshapes."""
    entries = (entry for entry in store.entries() if entry.kind not in ("section", "evidence"))
    return sorted((e.id, e.title, e.status, sorted(e.depends_on), e.names("child_of")) for e in entries)


# The files, the code, words of the message, and whether --fix and --canonical each mend it.
FAULTS = {
    "no-file": ({"src/environment.md": None}, "file", "wants this file", True, False),
    "no-tree": ({TREE: None}, "file", "wants this file", True, True),
    "no-front-matter": ({"PAPER.md": "# Tea\r\n\r\n## Layer Index\r\n"},
        "file", "no front matter", True, False),
    "no-authors": ({"PAPER.md": "---\ntitle: Tea\nyear: 1\n---\nLayer Index\n"},
        "file", "authors", True, False),
    "bad-front-matter": ({"PAPER.md": "---\ntitle: a: b\n---\nLayer Index\n"}, "file", "YAML", False, False),
    "no-layer-index": ({"PAPER.md": "---\ntitle: T\nyear: 1\nauthors: []\n---\n"},
        "file", "Layer", True, False),
    "no-index-table": ({"evidence/README.md": "# Evidence\n"}, "file", "no table", True, False),
    "null-tree": ({TREE: "tree:  # none yet\n"}, "tree", "`tree: []`", True, True),
    "other-root": ({TREE: f"nodes:\n  - id: N01\n    {NODE}"}, "tree", "under `tree`", False, True),
    "one-root": ({TREE: f"root:\n    id: N01\n    {NODE}"}, "tree", "under `tree`", False, True),
    "second-list": ({TREE: tree("")[TREE] + f"a_stream:\n  - id: A1\n    {NODE}"},
        "tree", "A1: ", False, True),
    "broken-yaml": ({TREE: "tree: [a\n"}, "tree", "reads nothing", False, False),
    "no-id": ({TREE: f"tree:\n  - {NODE}"}, "tree", "no `id`", False, True),
    "same-id": ({TREE: "tree:\n" + f"  - id: N01\n    {NODE}" * 2}, "tree", "two nodes", False, False),
    "children-by-id": (tree("children: [N02]", ""), "tree", "whole nodes", False, True),
    "one-alternative": (tree("alternatives: foil"), "tree", "list of texts", True, True),
    "mapping-as-text": (tree("result: {loss: 3}"), "tree", "must be text", True, True),
    "claim-as-premise": (tree("", "also_depends_on: [C01, N01]"), "tree", "only nodes", True, True),
    "only-a-claim": (tree("also_depends_on: [C01]"), "tree", "only nodes", True, True),
    "one-premise": (tree("", "also_depends_on: N01"), "tree", "list of ids", True, True),
    "cycle": (tree("also_depends_on: [N02]", "also_depends_on: [N01]"), "tree", "N01, N02: ", True, True),
    "unknown-claim": (tree("evidence: [C07]"), "tree", "C07", False, False),
    "no-support-level": ({TREE: "tree:\n- {id: N1, type: question}\n"}, "node", "support_level", True, True),
    "no-lesson": ({TREE: f"tree:\n- {{id: N1, {DEAD_END[:-11]}}}\n"}, "node", "`lesson`", True, True),
    "dead-end-with-child": ({TREE: f"tree:\n- {{id: N1, {DEAD_END}, children: [{{id: N2, {DEAD_END}}}]}}\n"},
                            "node", "no children", False, True),
    "parent-key": (tree("", "parent: N01"), "link", "`parent` key", False, True),
    "claim-heading": ({CLAIMS: CLAIM.replace("## C01:", "### Claim C01:")}, "label", "## C01", False, True),
    "claim-label": ({CLAIMS: f"{CLAIM}- **Falsification**: No.\n"},
        "label", "Falsification criteria", True, True),
    "plain-label": ({CLAIMS: f"{CLAIM}- Status: testing\n"}, "label", "**Status**", False, True),
    "other-aras-claim": ({CLAIMS: f"{CLAIM}- **Dependencies**: [lab:C01]\n"},
        "label", "lab:C01", False, True),
    "concept-label": ({"logic/concepts.md": "## Lid\n- **Definition**: A top.\n- **Conditions**: Cups.\n"},
                      "label", "Boundary conditions", True, True),
    "problem-heading": ({"logic/problem.md": "## O1: Cold\n- **Statement**: a\n"},
        "label", "### O1", False, True),
    "doi": ({"logic/related_work.md": "## RW01: Pots\n- **Doi**: 10.1/a\n"}, "label", "**DOI**", True, True),
    "taste": ({"trace/taste_log.yaml": "entries:\n- {target: N01, comment: Fine}\n"},
        "taste", "tag", False, False),
}  # fmt: skip


@pytest.mark.parametrize("case", FAULTS)
def test_each_fault_is_found_and_is_mended_where_that_is_mechanical(tmp_path, case):
    files, code, words, is_fixed, is_canonical = FAULTS[case]
    folder = tmp_path / "ara"
    with epistemic.init(folder) as store:
        write(folder, files)
        (found,) = official(store.check(official=True))
        assert found.code == f"official-{code}"
        assert words in found.message
        assert official(store.check()) == []
        assert ("--fix" in found.hint) == is_fixed
        before = said(store)

        store.export(tmp_path / "out", canonical=True)
        with epistemic.open(tmp_path / "out") as copy:
            assert (official(copy.check(official=True)) == []) == is_canonical
            assert said(copy) == before or case == "children-by-id"

        report = store.fix(official=True)
        assert (len(report.fixed), len(official(report.diagnostics))) == (is_fixed, not is_fixed)
        assert report.diagnostics == store.check(official=True)
        assert said(store) == before
        compare_with_a_fresh_read(store, folder)


def test_a_new_ara_and_every_kind_of_write_conform(tmp_path):
    folder, closure = tmp_path / "ara", {"op": "add", "signal": "artifact-commitment"}
    with epistemic.init(folder, title='The "lid" question') as store:
        assert store.check(official=True) == []
        store.record(
            [
                NEW | {"depends_on": [], "signal": "verbal-affirmation"},
                log(result="Warm", depends_on="C01"),
                log("decision", parent="$2", choice="A lid", alternatives="Foil"),
                log("pivot", parent="$3", trigger="Cold"),
                closure | {"kind": "concept", "title": "Lid", "definition": "A top.", "conditions": "Cups."},
                closure | {"kind": "concept", "title": "Cup", "definition": "A vessel."},
                {"op": "revise", "id": "cup", "set": {"conditions": "Pots."}, "signal": "terminology-drift"},
                closure | {"kind": "problem", "title": "Cold tea", "statement": "It cools."},
                closure | {"kind": "related_work", "title": "Pots", "doi": "10.1/a"},
                closure | {"kind": "heuristic", "title": "Cover it"},
                {"op": "contradict", "id": "C01", "because": "$2"},
                {"op": "resolve", "id": "C01", "status": "refuted", "signal": "user-directive"},
                {"op": "taste", "id": "$2", "text": "Neat", "tag": "endorse"},
                {"op": "taste", "id": "C01", "text": "Hm"},
                {"op": "handoff", "hypothesis": "Lids help"},
            ]
        )
        assert official(store.check(official=True)) == []
    tastes = yaml.safe_load((folder / "trace/taste_log.yaml").read_text())["entries"]
    assert [(item["id"], item["tag"]) for item in tastes] == [("T01", "endorse"), ("T02", "uncertain")]
    assert yaml.safe_load((folder / "PAPER.md").read_text().split("---")[1])["title"] == 'The "lid" question'


def test_the_example_conforms(example):
    with epistemic.open(example) as store:
        assert store.check(official=True) == []


def test_a_canonical_tree_nests_a_long_chain_within_the_limit_and_keeps_a_cycle(make_ara, tmp_path):
    chain = "".join(f"- {{id: N{n}, type: question, parent: N{n - 1}}}\n" for n in range(60, 1, -1))
    loop = "- {id: A1, type: question, parent: A2}\n- {id: A2, type: question, parent: A1}\n"
    with epistemic.open(make_ara({TREE: f"nodes:\n{chain}- {{id: N1, type: question}}\n{loop}"})) as store:
        assert store.export(tmp_path / "out", canonical=True) == []
        with epistemic.open(tmp_path / "out") as copy:
            assert said(copy) == said(store)
    nodes = written_nodes(tmp_path / "out")
    assert sorted(id for id, node in nodes.items() if "parent" in node) == ["A1", "A2", "N25", "N49"]


def test_what_the_canonical_form_fills_in_is_not_read_as_the_authors(make_ara, tmp_path):
    with epistemic.open(
        make_ara({TREE: "tree:\n# Mine\n- {id: N1, type: dead_end, lesson: No lid}\n"})
    ) as store:
        store.export(tmp_path / "out", canonical=True)
        with epistemic.open(tmp_path / "out") as copy:
            assert (copy.get("N1").fields, copy.get("N1").comments) == (store.get("N1").fields, ("Mine",))
            assert written_nodes(tmp_path / "out")["N1"]["support_level"] == "inferred"
            path = tmp_path / "out" / TREE
            path.write_text(path.read_text().replace("inferred", "explicit"))
            assert copy.get("N1").fields["support_level"] == "explicit"


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ara-of-ara", "ls20", "nanogpt", "resnet", "speedrun"])
def test_the_canonical_form_of_a_real_ara_has_a_tree_that_loads(shared, tmp_path, name):
    with epistemic.open(shared / "aras" / name) as store:
        store.export(tmp_path / "out", canonical=True)
        with epistemic.open(tmp_path / "out") as copy:
            assert said(copy) == said(store)
            assert [found for found in official(copy.check(official=True)) if found.file == TREE] == []


def test_a_parent_that_differs_from_the_nesting_is_noted(cli, make_ara):
    tree = "tree:\n- id: N1\n  children:\n  - {id: N2, type: dead_end}\n  - {id: N3, KEY: N2}\n"
    for key, is_noted in (("parent", True), ("parents", False)):
        folder = make_ara({"trace/exploration_tree.yaml": tree.replace("KEY", key)}, key)
        assert ("ARA112" in cli("check", "--official", "--ara", folder).out) is is_noted
        rows = cli("query", "nodes that are children of N2", "--ara", folder, "--json").json["rows"]
        assert [row["id"] for row in rows] == ["N3"]
