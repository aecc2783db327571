"""A nested tree in which a side gives a node another parent."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.merge.sides import TREE, merged, merged_file, node

BASE = {"N01": None, "N02": "N01", "N03": "N02", "N04": "N01", "N05": None}


def tree(parents, results=None, parent=None, indent=2):
    text = "" if parent else "tree:\n"
    for id in (id for id in parents if parents[id] == parent):
        text += node(id, f"Node {id.lower()}x", indent, result=(results or {}).get(id, "first"))
        if children := tree(parents, results, id, indent + 4):
            text += f"{' ' * indent}  children:\n{children}"
    return text


def parents_in(result):
    return {entry.id: entry.fields.get("parent", [None])[0] for entry in result.entries(TREE)}


@pytest.mark.parametrize("we_move", [True, False])
@pytest.mark.parametrize(
    "move",
    [{"N03": "N01"}, {"N03": "N04"}, {"N02": None}, {"N05": "N02"}, {"N06": "N05", "N02": "N06"}],
)
def test_a_move_and_an_edit_of_the_moved_node_both_land(move, we_move):
    edits = dict.fromkeys(BASE, "edited")
    sides = tree(BASE | move), tree(BASE, edits)
    result = merged_file(TREE, tree(BASE), *(sides if we_move else sides[::-1]))
    assert parents_in(result) == BASE | move
    assert sorted(result[TREE].splitlines()) == sorted(tree(BASE | move, edits).splitlines())
    assert (result.conflicts, result.merged.diagnostics) == ([], [])


@pytest.mark.parametrize(
    ("our_move", "their_move", "name"),
    [({"N03": "N04"}, {"N03": "N05"}, "N03"), ({"N04": "N05"}, {"N05": "N04"}, "N05")],
    ids=["to two parents", "each under the other"],
)
def test_moves_that_clash_are_a_conflict(our_move, their_move, name):
    base, theirs = {TREE: tree(BASE)}, {TREE: tree(BASE | their_move)}
    first = merged(base, {TREE: tree(BASE | our_move)}, theirs)
    assert (first.conflicts, first[TREE]) == ([(name, "parent")], tree(BASE | our_move))
    for side, move in (("ours", our_move), ("theirs", their_move)):
        settled = merged(base, first.files, theirs, keep={f"{name}.parent": side})
        again = merged(base, settled.files, theirs)
        assert parents_in(settled) == BASE | move
        assert (again.files, again.conflicts) == (settled.files, [])


def test_a_move_in_flow_style_is_a_conflict_over_the_file():
    base = "tree: [{id: N01, title: A, children: [{id: N02, title: B}]}]\n"
    theirs = "tree: [{id: N01, title: A}, {id: N02, title: B}]\n"
    assert merged_file(TREE, base, base.replace("A", "Ours"), theirs).conflicts == [(TREE, "")]


@st.composite
def versions(draw):
    """A parent always has a lower number than its child, so that no two moves make a loop."""
    ids = [f"N{n:02}" for n in range(1, 9)]
    owners = {id: draw(st.sampled_from(["all", "all", "all", "ours", "theirs"])) for id in ids}

    def parent(id, side):
        return draw(st.sampled_from([None, *(i for i in ids if i < id and owners[i] in ("all", side))]))

    base = {id: parent(id, "all") for id in ids if owners[id] == "all"}
    sides = [
        {
            id: base[id] if id in base and draw(st.booleans()) else parent(id, side)
            for id in ids
            if owners[id] in ("all", side)
        }
        for side in ("ours", "theirs")
    ]
    return base, *sides, {id: "edited" for id in base if draw(st.booleans())}


@pytest.mark.slow
@settings(max_examples=100)
@given(versions())
def test_any_moves_beside_new_children_and_edits(versions):
    base, ours, theirs, edits = versions
    result = merged_file(TREE, tree(base), tree(ours), tree(theirs, edits))
    assert parents_in(result) == theirs | ours | {id: theirs[id] for id in base if ours[id] == base[id]}
    assert {entry.id for entry in result.entries(TREE) if entry.fields["result"] == "edited"} == set(edits)
    clashes = {(id, "parent") for id in base if len({base[id], ours[id], theirs[id]}) == 3}
    assert (set(result.conflicts), result.merged.diagnostics) == (clashes, [])
    assert merged({TREE: tree(base)}, result.files, {TREE: tree(theirs, edits)}).files == result.files
