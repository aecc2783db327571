"""Trees, observations and days' records as people write them, and as they break."""

import pytest

from epistemic.model.kinds import PREDICTIONS, STAGING, TREE, LinkType
from tests.importers.reading import read

A, B = "{id: N1, type: question, title: a}", "{id: N2, type: dead_end, title: b, parent: N1}"


def edges(entries):
    return {
        (r.source or entry.id, r.target or entry.id)
        for entry in entries
        for r in entry.references
        if r.type is LinkType.CHILD_OF
    }


@pytest.mark.parametrize(
    "text",
    [
        f"tree:\n- {A}\n- {B}\n",
        f"- {A}\n- {B}\n",
        f"tree:\n\xa0\xa0-\xa0id:\xa0N1\n    type:\xa0question\n    title: a\n  - {B}\n",
        f"nodes: [{A}, {B}]\n",
        f"meta: {{id: x, by: me}}\nresearch_dag:\n  nodes:\n  - {A}\n  - {B}\n",
        f"a_stream:\n- {A}\nb_stream:\n- {B}\n",
        f"id: tea\ntitle: Tea\nsteps:\n- {A}\n- {B}\n",
        f"journey:\n  graph:\n    steps:\n    - {A}\n    - {B}\n",
        f"tree:\n- {A}\ntree:\n- {B}\n",
        f"---\n{A}\n---\n{B}\n",
        f"tree:\n- {A}\n---\n- {B}\n",
        f"tree:\n- node: {A}\n- node: {B}\n",
        f"tree:\n- - {A}\n  - {B}\n",
        f"phases:\n- phase: one\n  nodes:\n  - {A}\n- phase: two\n  nodes:\n  - {B}\n",
        f"tree:\n- phase: one\n  nodes:\n  - {A}\n  - {B}\n",
        f"root: N1\nnodes:\n- {A}\n- {B}\n",
        f"```yaml\ntree:\n- {A}\n- {B}\n```\n",
        "root:\n  id: N1\n  type: question\n  label: a\n  children:\n  - {id: N2, type: dead-end, name: b}\n",
        "ID: N1\nType: Question\nTitle: a\nChildren:\n- {ID: N2, Type: Dead End, Title: b}\n",
        "nodes:\n- {id: N1, type: question, title: a, children: [N2]}\n- {id: N2, kind: deadEnd, title: b}\n",
        "nodes:\n- {id: N1, type: question, title: a}\n- {id: N2, type: dead_end, title: b, parents: [N1]}\n",
        "nodes:\n- {id: N1, type: question, title: a}\n"
        "- {id: N2, type: 'dead_end (final)', title: b, parentId: N1}\n",
        "nodes:\n  N1: {type: question, title: a}\n  N2: {type: dead_end, title: b, parent: N1}\n",
        "nodes:\n  N1: {id: N1, type: question, title: a}\n  N2: {type: dead_end, title: b, parent: N1}\n",
        "N1: {type: question, title: a}\nN2: {type: dead_end, title: b, parent: N1}\n",
        "tree:\n- N1: {type: question, title: a, children: [{N2: {type: dead_end, title: b}}]}\n",
        "tree:\n- id: N1\n  type: question\n  title: a\n  branches:\n"
        "  - {id: N2, type: dead_end, title: b}\n",
        '{"tree": [{"id": "N1", "type": "question", "title": "a",\n'
        '\t"children": [{"id": "N2", "type": "dead_end", "title": "b"}]}]}',
        "base: &b {type: dead_end}\ntree:\n- {id: N1, type: question, title: a}\n"
        "- {<<: *b, id: N2, title: b, parent: N1}\n",
    ],
)  # fmt: skip
def test_shapes(text):
    found = read(TREE, text)
    assert [(e.id, e.type, e.title) for e in found.entries] == [
        ("N1", "question", "a"),
        ("N2", "dead_end", "b"),
    ]
    assert edges(found.entries) == {("N2", "N1")}


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("why_failed: x", {"failure_mode": "x"}),
        ("prior_direction: a\n  new_direction: b\n  reason: c", {"from": "a", "to": "b", "trigger": "c"}),
        ("outcome: x\n  result: y", {"outcome": "x", "result": "y"}),
        ("decision: x", {"choice": "x"}),
        ("depends_on: N2, C01", {"depends_on": ["N2", "C01"]}),
        ("also_depends_on: [q_cooling, N1]", {"depends_on": ["q_cooling", "N1"]}),
        ("parent: null", {"parent": []}),
        (
            "result: no\n  n: 010\n  v: 1.10\n  t: 12:30",
            {"result": "no", "n": "010", "v": "1.10", "t": "12:30"},
        ),
        ("timestamp: 2026-13-45", {"timestamp": "2026-13-45"}),
        (f"n: {'9' * 5000}", {"n": "9" * 5000}),
        ("result: !!python/object/apply:os.getcwd []", {"result": []}),
        ("result: |\n    a\n    # b\n", {"result": "a\n# b"}),
    ],
)  # fmt: skip
def test_fields(line, fields):
    found = read(TREE, f"tree:\n- id: N1\n  {line}\n")
    assert (found.entries[0].fields, found.codes) == (fields, [])


@pytest.mark.parametrize(
    "id", ["N07b", "RQ1", "q_cooling", "O01", "010", "1", "1.10", "root", "none-1", "节点1", "first try"]
)
def test_any_id_can_be_linked_to(id):
    text = f"tree:\n- id: {id}\n  children:\n  - id: N2\n    also_depends_on: [{id}]\n"
    parent, child = read(TREE, text).entries
    assert (parent.id, child.depends_on, child.names(LinkType.CHILD_OF)) == (id, [id], [id])


def node(number, indent, children=False):
    lines = [
        f"- id: N{number}",
        "  type: experiment",
        f'  title: "step {number}"',
        f"  result: fine {number}",
    ]
    return "".join(f"{' ' * indent}{line}\n" for line in lines + ["  children:"] * children)


FLAT = "tree:\n" + "".join(node(n, 2) for n in range(1, 6))
FLUSH = "tree:\n" + "".join(node(n, 0) for n in range(1, 6))
NESTED = "tree:\n" + node(1, 2, True) + node(2, 6, True) + node(3, 10) + node(4, 6) + node(5, 2)
FAULTS = {
    "stray quote": ('"step {}"', '"step "{}"'),
    "unclosed quote": ('"step {}"', '"step {}'),
    "unclosed single quote": ("fine {}", "'fine {}"),
    "apostrophe": ("fine {}", "'it's {}'"),
    "colon": ("fine {}", "fine: {}: yes"),
    "unclosed list": ("fine {}", "[fine, {}"),
    "unclosed mapping": ("fine {}", "{{fine: {}"),
    "text after a list": ("fine {}", "[fine] {}"),
    "bad escape": ('"step {}"', '"C:\\step\\q {}"'),
    "lone surrogate": ('"step {}"', '"\\ud800 {}"'),
    "backtick": ("fine {}", "`fine` {}"),
    "bold": ("fine {}", "**fine** {}"),
    "unknown alias": ("fine {}", "*fine{}"),
    "control character": ("fine {}", "fine \x1b[0m {}"),
    "no colon": ("result: fine {}", "result fine {}"),
    "no space": ("result: fine {}", "result:fine {}"),
    "field too shallow": (" result: fine {}", "result: fine {}"),
    "field too deep": ("result: fine {}", " result: fine {}"),
    "tab": ("  result: fine {}", "\tresult: fine {}"),
    "flush wrap": ("fine {}", "fine {}\nand more"),
    "flush wrap with a colon": ("fine {}", "fine {}\nnote: more"),
    "flush bullet": ("fine {}", "fine {}\n- more"),
    "twice": ("fine {}", "fine {0}\n{1}result: again"),
    "dash too deep": ("- id: N{}", " - id: N{}"),
    "dash without space": ("- id: N{}", "-id: N{}"),
    "no dash": ("- id: N{}", "  id: N{}"),
    "broken id": ("- id: N{}", '- id: "N{}'),
    "conflict": ("fine {}", "fine {0}\n<<<<<<< ours\n{1}a: 1\n=======\n{1}b: 2\n>>>>>>> theirs"),
    "rule": ("result: fine {}", "result: fine {0}\n---\n{1}note: 'x"),
}


@pytest.mark.parametrize("victim", range(1, 6))
@pytest.mark.parametrize("tree", [FLAT, FLUSH, NESTED], ids=["flat", "flush", "nested"])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_costs_only_its_own_entry_and_is_told(fault, tree, victim):
    sound = read(TREE, tree).entries
    margin = tree.split(f"result: fine {victim}")[0].rpartition("\n")[2]
    old, new = (text.format(victim, margin) for text in FAULTS[fault])
    found = read(TREE, tree.replace(old, new))
    after = {entry.id: entry for entry in found.entries}
    for entry in sound:
        if entry.id != f"N{victim}":
            assert (after[entry.id].title, after[entry.id].result) == (entry.title, entry.result)
    kept = {edge for edge in edges(sound) if f"N{victim}" not in edge}
    assert kept <= edges(found.entries)
    is_valid_yaml = (fault, victim) == ("flush wrap with a colon", 5) or (fault, tree, victim) == (
        "no dash",
        NESTED,
        3,
    )
    assert found.diagnostics or is_valid_yaml
    assert not {edge for edge in edges(found.entries) if set(edge) <= {e.id for e in sound}} - edges(sound)


@pytest.mark.parametrize(
    "text", ["fine: a: b", '"fine "a" b"', "`fine` a", "[fine] a", "**fine** a", "'it's a'"]
)
def test_a_value_that_is_no_yaml_is_kept_as_text(text):
    found = read(TREE, f"tree:\n- id: N1\n  result: {text}\n  lesson: x\n")
    assert found.entries[0].result in (text, text[1:-1])
    assert [(d.code, d.line) for d in found.diagnostics] == [("invalid-yaml", 3)]


def test_a_fault_in_a_list_of_flow_mappings_costs_one_item():
    found = read(TREE, 'tree:\n- {id: N1}\n- {id: N2, title: "a}\n- {id: N3, title: "b"}\n')
    assert ({"N1", "N3"} <= set(found.ids), "invalid-yaml" in found.codes) == (True, True)


def test_comments_belong_to_the_node_below():
    found = read(TREE, "tree:\n# ====\n# first\n- id: N1\n# see C07\n- id: N2\n  title: a  # dubious\n")
    assert [entry.comments for entry in found.entries] == [("first",), ("see C07", "dubious")]


@pytest.mark.parametrize("more", ["", "by: me\n"])
def test_a_comment_under_the_last_node_is_its_own_only_if_indented(more):
    found = read(TREE, f"tree:\n- id: N1\n  # one\n# above\n- id: N2\n  # two\n\n# see C07\n{more}")
    assert [entry.comments for entry in found.entries] == [("one",), ("above", "two")]
    footer = found.sections[-1]
    assert (footer.line, footer.comments, footer.names(LinkType.MENTIONS)) == (8, ("see C07",), ["C07"])


@pytest.mark.parametrize(
    ("edge", "link"),
    [
        ("{parent: N1, child: N2}", LinkType.CHILD_OF),
        ("{from: N1, to: N2, type: parent-of}", LinkType.CHILD_OF),
        ("{Source: N2, Target: N1, Relation: Depends on}", LinkType.DEPENDS_ON),
        ("{src: N2, dst: N1, label: refutes}", LinkType.CONTRADICTS),
        ("{from: N1, to: N2}", None),
        ("{from: N1, to: N2, type: parent}", None),
        ("{from: N1, to: N2, type: leads_to}", None),
        ("{parent: N1, child: [N2]}", None),
        ("[N1, N2]", None),
        ("N1 -> N2", None),
    ],
)
def test_an_edge_is_a_link_only_if_it_says_which(edge, link):
    found = read(TREE, f"nodes:\n- id: N1\n- id: N2\nedges:\n- {edge}\n")
    (section,) = found.sections
    links = [(r.source, r.type, r.target, section.line + r.line_offset) for r in section.references]
    told = [(d.code, d.line) for d in found.diagnostics]
    assert (links, told) == (([("N2", link, "N1", 5)], []) if link else ([], [("unread-edges", 5)]))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("We tried a lid, and it leaked.\n", "no-entries"),
        ("tree:\n- just words\n- id: N1\n", "not-an-entry"),
        ("tree:\n- title: a\n", "missing-id"),
        ("tree:\n- {id: N1, timestamp: 01/02/2026}\n", "unclear-date"),
        ('tree:\n- id: N1\n  title: "a\n- id: N2\n  title: b"\n', "invalid-yaml"),
        ("tree: " + "[" * 950 + "]" * 950, "past-limit"),
        ("tree:\n- id: N1\n  x: " + "[" * 50 + "]" * 50, "past-limit"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12)),
            "past-limit",
        ),
        ("tree: &a\n- id: N1\n  children: *a\n", "invalid-yaml"),
    ],
    ids=lambda value: value[:20],
)  # fmt: skip
def test_doubts_and_limits_are_told(text, code):
    assert code in read(TREE, text).codes


def test_a_field_nested_too_deeply_costs_no_other_node():
    assert read(TREE, "tree:\n- id: N1\n  x: " + "[" * 50 + "]" * 50 + "\n- id: N2\n").ids == ["N1", "N2"]


def test_a_chain_of_four_hundred_generations():
    text = "tree:\n" + "".join(node(n, 2 * n, children=True) for n in range(400))
    assert len(edges(read(TREE, text).entries)) == 399


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ("", "open"),
        ("promoted: false, promoted_to: null", "open"),
        ("promoted: true", "promoted"),
        ("promoted: yes", "promoted"),
        ("promoted: C07", "promoted"),
        ("promoted: 'true (to C07)'", "promoted"),
        ("promoted: 'no'", "open"),
        ("promoted: not yet", "open"),
        ("promoted_to: 'logic/claims.md:C07'", "promoted"),
        ("promoted_to: none", "open"),
        ("status: promoted", "promoted"),
    ],
)
def test_an_observation_is_open_until_promoted(fields, status):
    assert read(STAGING, f"observations:\n- {{id: O1, text: a, {fields}}}\n").entries[0].status == status


@pytest.mark.parametrize("item", ["text: tea", "content: tea", "observation: tea", "tea"])
def test_an_observation_needs_no_id(item):
    (observation,) = read(STAGING, f"observations:\n- {item}\n").entries
    assert observation.content == "tea"


def test_a_days_record_holds_revisions_under_any_key():
    text = "session: {id: 2026-06-02_003}\nturn9_logic_revisions:\n- {entry: C07, after: refuted}\n"
    session, revision = read("trace/sessions/2026-06-02_003.yaml", text).entries
    assert (session.id, session.timestamp) == ("2026-06-02_003", "2026-06-02")
    assert (revision.kind, revision.line, revision.fields["after"]) == ("revision", 3, "refuted")


def test_a_later_line_settles_a_prediction_and_a_bad_line_costs_itself():
    text = '{"id": "P01", "statement": "a"}\n{"id": \n"\\ud800"\n{"id": "P01", "outcome": "refuted"}\n'
    found = read(PREDICTIONS, text)
    assert [(entry.id, entry.status) for entry in found.entries] == [("P01", "refuted")]
    assert [(d.code, d.line) for d in found.diagnostics] == [("invalid-json", 2), ("invalid-json", 3)]


def test_an_unfinished_git_merge_is_told_as_one():
    text = "tree:\n- id: N1\n<<<<<<< HEAD\n  title: Ours\n=======\n  title: Theirs\n>>>>>>> side\n"
    assert [(found.code, found.line) for found in read(TREE, text).diagnostics] == [("conflict-marker", 3)]
