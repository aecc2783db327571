"""A write changes the lines that it concerns, in the file's own dialect, and any text stays text."""

import difflib
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

import epistemic
from epistemic.importers.ara_file import read_folder
from epistemic.model.public_entries import public_entry

CLAIMS, TREE = "logic/claims.md", "trace/exploration_tree.yaml"
NEW = {
    "op": "add", "signal": "artifact-commitment", "title": "Saucers help", "statement": "A saucer slows it.",
    "conditions": "Cups.", "falsification": "No gap.", "depends_on": ["C01"],
}  # fmt: skip


def claims(heading, field):
    def one(number, title):
        fields = {"Statement": f"{title}.", "Scope": "Mugs.", "Status": "hypothesis"}
        return heading.format(number, title) + "".join(field.format(*pair) for pair in fields.items())

    return f"# Claims\n\n{one(1, 'Tea cools')}\n{one(2, 'Lids help')}"


# A file, and what a new claim in it must hold.
OFFICIAL = "- **{}**: {}\n"
DIALECTS = {
    "official": (claims("## C0{}: {}\n", OFFICIAL), "## C03: Saucers help\n- **Statement**: A saucer"),
    "dashed": (claims("## C0{} — {}\n\n", "**{}:** {}\n\n"),
               "## C03 — Saucers help\n\n**Statement:** A saucer slows it.\n\n**Scope:**"),
    "dotted": (claims("## C0{}: {}\n", "**{}.** {}\n\n"), "**Status.** hypothesis\n"),
    "starred": (claims("### Claim C0{}: {}\n", "* **{}:** {}\n"),
                "### Claim C03: Saucers help\n* **Statement:** "),
    "plain": (claims("## C0{} - {}\n", "- {}: {}\n"),
              "## C03 - Saucers help\n- Statement: A saucer slows it.\n- Scope: Cups."),
    "full-width": (claims("## C0{}：{}\n", "{}：{}\n\n"), "## C03：Saucers help\nStatement：A saucer"),
    "below": (claims("## C0{}: {}\n", "**{}**\n{}\n\n"), "**Status**\nhypothesis\n"),
    "subheadings": (claims("## C0{}: {}\n\n", "### {}\n{}\n\n"), "### Status\nhypothesis\n"),
    "underlined": (claims("C0{}: {}\n-----\n", OFFICIAL), "C03: Saucers help\n-----\n"),
    "listed": (claims("- **C0{}**: {}\n", "  - **{}**: {}\n"), "- **C03**: Saucers help\n  - **Statement**"),
    "id-last": (claims("## {1} (C0{0})\n", OFFICIAL), "## Saucers help (C03)\n"),
    "closing-section": (claims("## C0{}: {}\n", OFFICIAL) + "\n## Notes\nNone.", "[C01]\n\n## Notes"),
    "no-last-line-end": (claims("## C0{}: {}\n", OFFICIAL).rstrip(), "hypothesis\n\n## C03"),
    "table": ("| ID | Claim | Scope | Status |\n|-|-|-|-|\n| C01 | Tea cools | Mugs. | hypothesis |\n",
              "## C02: Saucers"),
}  # fmt: skip
SAVED_AS = {"lf": str.encode, "windows": lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()}

TREES = {
    "indented": ("tree:\n  - id: N01\n    type: question\n", "  - id: N02\n    type: dead_end\n"),
    "flush": ("tree:\n- id: N9\n  type: question\n\n- id: N10\n  why_failed: x\n", "\n\n- id: N11\n"),
    "own-keys": ("nodes:\n- id: N1\n  label: a\n  why_failed: x\n", "  why_failed: Leaked\n"),
    "flow-items": ("tree:\n  - {id: N1, type: question}\n", "  - {id: N2, type: dead_end, "),
    "nested": (
        "tree:\n  - id: N1\n    children:\n      - id: N2\n    title: a\n# end\n",
        "    title: a\n  - id: N3\n",
    ),
    "one-root": ("root:\n  id: N1\n  type: question\n  children:\n    - id: N2\n", "    - id: N3\n"),
    "bare-root": ("root:\n  id: N1\n  type: question\n", "  children:\n    - id: N2\n"),
    "streams": (
        "a_stream:\n- id: A1\n  type: question\nb_stream:\n- id: B1\n  type: question\nz: 1\n",
        "\n- id: B2\n",
    ),
    "empty": ("tree: []  # none yet\n", "tree:  # none yet\n  - id: N01\n"),
    "null": ("tree:\n", "tree:\n  - id: N01\n"),
    "comments-only": ("# The tree\n", "# The tree\ntree:\n  - id: N01\n"),
    "block-scalar-last": ("tree:\n- id: N1\n  result: >\n    Long\n    text\n\n", "    text\n- id: N2\n"),
    "empty-last-value": ("tree:\n- id: N1\n  type: question\n  status:\n", "  status:\n- id: N2\n"),
    "own-last-comment": ("tree:\n- id: N1\n  title: a\n  # mine\n# end\n", "  # mine\n- id: N2\n"),
    "no-last-line-end": ("tree:\n- id: N1\n  title: a", "  title: a\n- id: N2\n"),
}


def lost_lines(before, after):
    return [
        line[2:] for line in difflib.ndiff(before.splitlines(), after.splitlines()) if line.startswith("- ")
    ]


def text_of(path):
    return path.read_text("utf-8-sig")


def compare_with_a_fresh_read(store, folder):
    """What the store holds after a splice is what reading the files again would give, lines and all."""
    fresh = [replace(entry, ara=folder.name) for entry in read_folder(folder)]
    assert store.entries() == list(map(public_entry, fresh))


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("dialect", DIALECTS)
def test_claims_are_added_and_revised_in_their_dialect(make_ara, dialect, saved_as):
    text, wanted = DIALECTS[dialect]
    folder = make_ara({CLAIMS: SAVED_AS[saved_as](text)})
    with epistemic.open(folder) as store:
        store.record([NEW])
        added = text_of(folder / CLAIMS)
        assert wanted in added
        assert lost_lines(text, added) == []

        store.revise("C01", {"conditions": "Pots."}, signal="terminology-drift")
        (lost,) = lost_lines(added, text_of(folder / CLAIMS))
        assert "Mugs." in lost
        assert store.get("C01").conditions == "Pots."
        store.revise("C01", {"title": "Tea chills", "tags": ["heat"]}, signal="terminology-drift")
        assert (store.get("C01").title, store.get("C01").tags) == ("Tea chills", ["heat"])
        compare_with_a_fresh_read(store, folder)
    data = (folder / CLAIMS).read_bytes()
    assert data.count(b"\r\n") == data.count(b"\n") * (saved_as == "windows")


@pytest.mark.parametrize("shape", TREES)
def test_nodes_are_added_and_closed_in_the_trees_shape(make_ara, shape):
    text, wanted = TREES[shape]
    folder = make_ara({TREE: text})
    with epistemic.open(folder) as store:
        id = store.log("dead_end", "A sieve", failure_mode="Leaked", status="open").id
        written = text_of(folder / TREE)
        assert wanted in written
        assert lost_lines(text, written) == ([text.rstrip()] if shape == "empty" else [])
        for node in store.query("nodes").ids:
            store.record([{"op": "close", "id": node}])
        assert store.query("resolved nodes").ids == store.query("nodes").ids
        assert store.get(id).failure_mode == "Leaked"
        compare_with_a_fresh_read(store, folder)
    assert yaml.safe_load(text_of(folder / TREE))


def test_a_field_that_shares_its_line_or_holds_a_comment(make_ara):
    text = "## C01: Tea\n**Statement:** It cools <!-- check -->\nslowly.\n\n"
    text += "**Status:** hypothesis. Provenance: user.\n"
    folder = make_ara({CLAIMS: text})
    with epistemic.open(folder) as store:
        store.revise("C01", {"status": "testing", "statement": "It cools."}, signal="terminology-drift")
    kept = "**Statement:** It cools.\n<!-- check -->\n\n**Status:** testing. Provenance: user.\n"
    assert kept in text_of(folder / CLAIMS)


TABLE = "| ID | Claim | Estado (atual) |\n|-|-|-|\n| C01 | Tea | hypothesis |\n| C02 | Lids | hypothesis |\n"
# A file, what is set on C01, and what the file must then hold.
REVISIONS = {
    "row": (TABLE, {"status": "testing"}, TABLE.replace("hypothesis", "testing", 1)),
    "summary-row": (f"{TABLE}\n## C01: Tea\n- **Status**: hypothesis\n", {"status": "testing"},
                    "testing |\n| C02 | Lids | hypothesis |\n\n## C01: Tea\n- **Status**: testing"),
    "tag-in-title": ("## C01: Tea [HYPOTHESIS]\n", {"status": "testing"}, "## C01: Tea [TESTING]\n"),
    "status-in-old-title": ("## C01: Tea [testing]\n", {"title": "Cups"}, "Cups\n- **Status**: testing\n"),
    "bracketed-tags": ("## C01: Tea\n- **Tags**: [a, b]\n", {"tags": ["c", "d"]}, "- **Tags**: [c, d]\n"),
    "below-a-long-comment": ("## C01: Tea\n- **Status**: testing <!-- a\nb -->\n", {"tags": ["c"]},
                             "b -->\n- **Tags**: c\n"),
    "removed-with-a-comment": ("## C01: Tea\n- **Bounds**: x <!-- why -->\n- **Tags**: c\n", {"bounds": None},
                               "## C01: Tea\n<!-- why -->\n- **Tags**: c\n"),
    "body-with-a-comment": ("## C01: Tea\nOld <!-- why -->\nwords.\n- **Claim**: A.\n", {"body": "New."},
                            "<!-- why -->\n"),
    "body-beside-a-paragraph": ("## C01: Tea\nIt cools.\n", {"body": "New."}, "- **Statement**: It cools.\n"),
}  # fmt: skip


@pytest.mark.parametrize("case", REVISIONS)
def test_a_revision_keeps_the_rest_of_its_entry_true(make_ara, case):
    text, changes, wanted = REVISIONS[case]
    folder = make_ara({CLAIMS: text})
    with epistemic.open(folder) as store:
        store.revise("C01", changes, signal="terminology-drift")
        compare_with_a_fresh_read(store, folder)
    assert wanted in text_of(folder / CLAIMS)


@pytest.mark.parametrize("item", ["It is warm", "text: It is warm", "content: It is warm\n    promoted_to:"])
def test_an_observation_with_no_id_crystallizes(make_ara, item):
    folder = make_ara({"staging/observations.yaml": f"observations:\n  - {item}\n"})
    with epistemic.open(folder) as store:
        (id,) = store.query("open observations").ids
        store.crystallize(id, signal="topic-abandonment", kind="heuristic")
        assert store.query("observations promoted to H01").ids == [id]
        compare_with_a_fresh_read(store, folder)


def test_a_closing_comment_does_not_block_the_last_node(make_ara):
    tree = "tree:\n  - id: N01\n    type: experiment\n\n# The end\n"
    folder = make_ara({CLAIMS: DIALECTS["official"][0], TREE: tree})
    with epistemic.open(folder) as store:
        contradict = {"op": "contradict", "id": "C01", "because": "N01"}
        store.record([contradict, {"op": "resolve", "id": "C01", "signal": "user-directive"}])
        compare_with_a_fresh_read(store, folder)
    assert lost_lines(tree, text_of(folder / TREE)) == []


def test_a_concepts_definition_is_its_body(make_ara):
    folder = make_ara(
        {"logic/concepts.md": "# Concepts\n\n### lid\nA cover.\n\nOf any kind.\n\n### cup\nA vessel.\n"}
    )
    with epistemic.open(folder) as store:
        store.revise("lid", {"body": "A top."}, signal="terminology-drift")
        store.record(
            [
                {
                    "op": "add",
                    "kind": "concept",
                    "title": "pot",
                    "body": "Big.",
                    "signal": "artifact-commitment",
                }
            ]
        )
        assert [(entry.id, entry.body) for entry in store.entries("concepts")] == [
            ("lid", "A top."),
            ("cup", "A vessel."),
            ("pot", "Big."),
        ]


@pytest.mark.parametrize("item", ["- **{}**: {}\n", "* **{}:** {}\n", "- **{}** — {}\n", "**{}**: {}\n\n"])
def test_a_glossary_stays_one(make_ara, item):
    path, pot = "logic/concepts.md", {"kind": "concept", "title": "pot", "body": "Big."}
    folder = make_ara(
        {path: "# Concepts\n\n" + item.format("lid", "A cover.") + item.format("cup", "Small.")}
    )
    with epistemic.open(folder) as store:
        store.record([{"op": "add", **pot, "signal": "artifact-commitment"}])
        store.revise("lid", {"body": "A top.\n\n- **flat**: or not"}, signal="terminology-drift")
        assert [(entry.id, entry.body) for entry in store.entries("concepts")] == [
            ("lid", "A top.\n\n- **flat**: or not"),
            ("cup", "Small."),
            ("pot", "Big."),
        ]
    assert item.format("cup", "Small.") + item.format("pot", "Big.").strip() in text_of(folder / path)


@pytest.mark.parametrize(
    "below", ["# see N1\n", "edges:\n- {parent: N1, child: N2}\n", "by: me\n# the end\n"]
)
def test_what_stands_below_a_tree_has_an_official_form(make_ara, tmp_path, below):
    folder = make_ara({TREE: f"nodes:\n# first\n- id: N1\n- id: N2\n{below}"})
    with epistemic.open(folder) as store:
        assert store.export(tmp_path / "out", canonical=True) == []
    was, now = (
        [(e.id, e.comments, e.names("child_of")) for e in read_folder(f)] for f in (folder, tmp_path / "out")
    )
    assert was == now


TRAPS = [
    "\n", "\n\n", "\r", " ", "  ", "\t", "## C99: x", "- **Status**: refuted", "Status: x", "- id: O99",
    "<!--", "-->", "```", "---", "===", "|", "\\", "&#10;", "**", ": ", " #", '"', "'", "[", "]", "{", ";",
    ",", "«", "»", "no", "010", "null", "\u2028", "\x85", "\ufeff", "\x1b", "茶", "🫖", "<<<<<<< ours",
    "word",
]  # fmt: skip
any_text = st.lists(st.sampled_from(TRAPS), min_size=1, max_size=6).map("".join).filter(str.strip)


@settings(max_examples=30)
@given(text=any_text, dialect=st.sampled_from(sorted(DIALECTS)))
def test_any_text_comes_back_and_forges_nothing(tmp_path_factory, text, dialect):
    folder = tmp_path_factory.mktemp("ara")
    (folder / "logic").mkdir()
    (folder / CLAIMS).write_text(DIALECTS[dialect][0], "utf-8")
    with epistemic.open(folder) as store:
        held = len(store.query("claims"))
        node, staged, claim, _ = store.record(
            [
                {"op": "log", "type": "experiment", "title": text, "result": text, "alternatives": [text]},
                {"op": "observe", "content": text},
                NEW | {"title": text, "statement": text, "tags": [text]},
                {"op": "revise", "id": "C01", "set": {"conditions": text}, "signal": "terminology-drift"},
            ]
        ).ids
    entries = {entry.id: entry for entry in read_folder(folder)}
    assert sum(entry.kind in ("claim", "node", "observation") for entry in entries.values()) == held + 4
    assert (entries[node].result, entries[node].fields["alternatives"], entries[staged].content) == (
        text,
        [text],
        text,
    )
    assert (entries[claim].title, entries[claim].statement, entries[claim].tags) == (
        text.strip(),
        text,
        [text],
    )
    assert (entries["C01"].conditions, entries[claim].status, entries[claim].depends_on) == (
        text,
        "hypothesis",
        ["C01"],
    )
    assert yaml.safe_load(text_of(folder / TREE))["tree"][0]["result"] == text


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["ara-of-ara", "ls20", "nanogpt", "resnet", "restricted-mlm", "rust-codecontests", "speedrun"]
)
def test_every_belief_of_a_real_ara_can_be_revised(shared, tmp_path, name):
    folder = tmp_path / name
    for part in ("logic", "trace", "staging"):
        for path in filter(Path.is_file, (shared / "aras" / name / part).rglob("*")):
            copy = folder / path.relative_to(shared / "aras" / name)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(path.read_bytes())
    with epistemic.open(folder) as store:
        beliefs = [e for e in store.entries() if e.file.startswith("logic/") and e.kind != "section"]
        change = {"op": "revise", "set": {"conditions": "Anywhere."}, "signal": "terminology-drift"}
        question = {"op": "log", "type": "question", "title": "Next?"}
        store.record([NEW, question, *(change | {"id": belief.id} for belief in beliefs)])
        assert len(store.query('entries where conditions = "Anywhere."')) == len(beliefs)
        compare_with_a_fresh_read(store, folder)
