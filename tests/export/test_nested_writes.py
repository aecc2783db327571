"""New nodes are written as the official tools read them, unless the file has a dialect of its own."""

import json
import random

import pytest
import yaml

import epistemic
from epistemic.export.official_nodes import MAX_GENERATIONS
from epistemic.workspace import tree_excerpts
from tests.export.test_splice import CLAIMS, NEW, TREE, compare_with_a_fresh_read

CLAIM = "## C01: Tea cools\n- **Status**: hypothesis\n"


def written_nodes(folder):
    """Each node's mapping by id, as a plain YAML reader sees it, with the ids that it is nested in."""
    document = yaml.load((folder / TREE).read_text(), yaml.CSafeLoader)
    pending, found = [(node, []) for node in document.get("tree") or [document["root"]]], {}
    while pending:
        node, above = pending.pop()
        found[node["id"]] = node | {"above": above}
        pending += [(child, [node["id"], *above]) for child in node.get("children") or () if "id" in child]
    return found


def log(type="experiment", **fields):
    return {"op": "log", "type": type, "title": "A step", **fields}


def record(folder, *operations):
    with epistemic.open(folder) as store:
        store.record(operations)
        compare_with_a_fresh_read(store, folder)
    return written_nodes(folder)


@pytest.mark.parametrize(
    "text",
    [
        "tree:\n  - id: N01\n    type: question\n  - id: N02\n    type: question\n",
        "tree:\n- id: N01\n  children: []\n- id: N02\n",
        "tree:\n- id: N01\n  children:\n  title: a\n- id: N02\n",
        "tree:\n- id: N01\n  children:\n  - id: N02\n  title: keys may follow children\n",
        "tree:\n  - {id: N01, type: question}\n  - {id: N02, type: question}\n",
        "root:\n  id: N02\n  children:\n    - id: N01\n      type: question\n",
        json.dumps({"tree": [{"id": "N01"}, {"id": "N02"}]}, indent=2),
    ],
)
def test_a_child_is_nested_in_its_parent(make_ara, text):
    nodes = record(make_ara({TREE: text}), log(parent="N01"), log(parent="$1"), log(parent="N01"))
    assert [nodes[id]["above"][0] for id in ("N03", "N04", "N05")] == ["N01", "N03", "N01"]
    assert not any("parent" in node for node in nodes.values())


@pytest.mark.parametrize(
    "text",
    ["tree:\n- id: N01\n- id: N02\n  parent: N01\n", "tree:\n- id: N01\n  children: [N02]\n- id: N02\n"],
)
def test_a_flat_tree_stays_flat(make_ara, text):
    node = record(make_ara({TREE: text}), log(parent="N02"))["N03"]
    assert (node["above"], node["parent"]) == ([], "N02")


def test_the_child_of_a_dead_end_stands_beside_it(make_ara):
    folder = make_ara({TREE: "tree: []\n"})
    on_top = [log("dead_end"), log(parent="$1"), log("dead_end", parent="$2")]
    nodes = record(folder, *on_top, log("dead_end", parent="$3"), log(parent="$4"), log(parent="$5"))
    assert [(node["above"], node.get("parent")) for _, node in sorted(nodes.items())] == [
        ([], None),
        ([], "N01"),
        (["N02"], None),
        (["N02"], "N03"),
        (["N02"], "N04"),
        (["N05", "N02"], None),
    ]
    with epistemic.open(folder) as store:
        assert store.query("nodes that are children of N02").ids == ["N03"]


def test_a_parent_key_that_names_no_id_leaves_the_nesting_link(make_ara):
    with epistemic.open(
        make_ara({TREE: "tree:\n- id: N1\n  children:\n  - {id: N2, parent: none}\n"})
    ) as store:
        assert store.query("nodes that are children of N1").ids == ["N2"]


def test_a_dead_end_has_its_three_fields_and_invents_none(make_ara):
    folder = make_ara({TREE: "tree: []\n"})
    node = record(folder, log("dead_end", lesson="Use a lid"))["N01"]
    assert all(node[key] for key in ("hypothesis", "failure_mode", "lesson", "support_level"))
    with epistemic.open(folder) as store:
        assert (store.get("N01").hypothesis, store.get("N01").lesson) == (None, "Use a lid")


@pytest.mark.parametrize("text", ["tree: []\n", json.dumps({"tree": []}, indent=1)])
def test_a_chain_starts_again_at_the_top(make_ara, text):
    chain = [log(), *(log(parent=f"${number}") for number in range(1, MAX_GENERATIONS + 2))]
    *_, deepest, restarted, child = (n for _, n in sorted(record(make_ara({TREE: text}), *chain).items()))
    assert len(deepest["above"]) == MAX_GENERATIONS - 1
    assert (restarted["above"], restarted["parent"]) == ([], deepest["id"])
    assert child["above"] == [restarted["id"]]


def test_only_nodes_stand_under_also_depends_on(make_ara):
    folder = make_ara({TREE: "tree: []\n", CLAIMS: CLAIM})
    nodes = record(folder, log(depends_on=["C01"]), log(depends_on=["C01", "N01"]))
    assert "also_depends_on" not in nodes["N01"]
    assert (nodes["N02"]["also_depends_on"], nodes["N02"]["builds_on"]) == (["N01"], ["C01"])
    with epistemic.open(folder) as store:
        assert store.query("which nodes directly depend on C01").ids == ["N01", "N02"]
        assert store.get("N02").fields["depends_on"] == ["N01", "C01"]


def test_nesting_and_a_dependency_do_not_close_a_cycle(make_ara):
    siblings = [log(parent="N01", depends_on="N01"), log(parent="N01", depends_on=["N02", "N03"])]
    node = record(make_ara({TREE: "tree: []\n"}), log(), log(depends_on="N01"), *siblings)["N04"]
    assert (node["also_depends_on"], node["builds_on"]) == (["N03"], ["N02"])


def test_values_get_the_shapes_that_the_official_parser_takes(make_ara):
    given = log("decision", alternatives="foil", source_refs="Table 1", result={"loss": 3}, mine={"a": 1})
    node = record(make_ara({TREE: "tree: []\n"}), given)["N01"]
    keys = ("alternatives", "source_refs", "result", "mine")
    assert [node[key] for key in keys] == [["foil"], ["Table 1"], "loss: 3", {"a": 1}]


@pytest.mark.parametrize(
    ("held", "key"), [("", "prior_direction"), ("from", "from"), ("prior_direction", "prior_direction")]
)
def test_a_pivot_is_spelt_as_the_files_last_one(make_ara, held, key):
    pivot = f"- id: N01\n  type: pivot\n  {held}: cups\n" if held else "- id: N01\n"
    node = record(make_ara({TREE: f"tree:\n{pivot}- id: N02\n"}), log("pivot", **{"from": "a"}))["N03"]
    assert node[key] == "a"


@pytest.mark.parametrize("indent", [None, 0, 2, "\t"])
def test_files_kept_as_json_stay_json(make_ara, indent):
    files = {
        TREE: {"tree": [{"id": "N01", "type": "question", "status": "open", "children": []}]},
        "staging/observations.yaml": {"observations": []},
        "trace/sessions/session_index.yaml": {"sessions": []},
        "trace/pm_reasoning_log.yaml": {},
        "trace/taste_log.yaml": [],
    }
    folder = make_ara({CLAIMS: CLAIM} | {p: json.dumps(v, indent=indent) + "\n" for p, v in files.items()})
    record(folder, {"op": "observe", "content": "It is “warm”\n"})
    (day,) = folder.glob("trace/sessions/2*.yaml")
    day.write_text(json.dumps(yaml.safe_load(day.read_text()), indent=indent))
    record(
        folder,
        log(parent="N01", alternatives=["a", "b"]),
        log(),
        {"op": "close", "id": "N01", "because": "$1", "reason": "Done"},
        {"op": "crystallize", "observation": "O01", "kind": "heuristic", "signal": "topic-abandonment"},
        {"op": "taste", "id": "C01", "text": "Fine"},
        {"op": "session", "summary": "Tea", "threads": ["Lids"], "actions": ["Poured"]},
        NEW,
    )
    for path in [day, *(folder / name for name in files)]:
        assert json.loads(path.read_text()) == yaml.load(path.read_text(), yaml.CSafeLoader)
    if indent:
        text = (folder / TREE).read_text()
        assert text == json.dumps(json.loads(text), indent=indent) + "\n"


def random_tree(chance, count):
    lines, depth = ["tree:"], 0
    for number in range(1, count + 1):
        margin = " " * (2 + 4 * depth)
        lines += chance.choice([[], [], [""], [f"{margin}# About N01"]])
        lines += [f"{margin}- id: N{number:02}", f"{margin}  type: question", f"{margin}  status: open"]
        lines += chance.choice(
            [[], [], [f"{margin}  result: |", f"{margin}    # text"], [f"{margin}  # mine"]]
        )
        if number < count and (number == 1 or chance.random() < 0.4):
            lines.append(f"{margin}  children:")
            depth += 1
        else:
            depth = chance.randint(1, depth)
    return "\n".join([*lines, "  - id: N90", ""])


@pytest.mark.parametrize("seed", range(4))
def test_writes_into_a_long_subtree_leave_the_store_as_a_fresh_read(make_ara, monkeypatch, seed):
    chance, patches, patch = random.Random(seed), [], tree_excerpts.Excerpt.patch
    monkeypatch.setattr(tree_excerpts.Excerpt, "patch", lambda *given: patches.append(1) or patch(*given))
    text = random_tree(chance, 20)
    folder = make_ara({TREE: text.replace("\n", "\r\n" if seed % 2 else "\n")})
    with epistemic.open(folder) as store:
        for id in chance.sample(store.query("nodes").ids, 6):
            child = store.log("question", "Why?", parent=id).id
            store.record([{"op": "close", "id": id, "because": child}])
            assert written_nodes(folder)[child]["above"][0] == id
            compare_with_a_fresh_read(store, folder)
    assert patches
    written = iter((folder / TREE).read_text().splitlines())
    assert all(line in written for line in text.splitlines() if "status" not in line)
