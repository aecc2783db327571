"""Files that repeat one thing many times. Each of these once took time or space by the square of its size."""

from epistemic.importers import markdown_outline
from epistemic.importers.source_text import Source
from epistemic.model.kinds import CLAIMS, TREE, LinkType
from tests.importers.reading import read

MANY = 2000


def test_the_end_of_a_fence_is_not_looked_for_twice_in_the_same_lines(monkeypatch):
    looks = []

    class Counted(list):
        def __getitem__(self, index):
            looks.append(index)
            return super().__getitem__(index)

    outline = markdown_outline.Outline
    monkeypatch.setattr(markdown_outline, "Outline", lambda lines: outline(Counted(lines)))
    fences = "".join("~" * (3 + number % 200) + "a\n" for number in range(MANY))
    source = Source(CLAIMS, f"## C1: a\n{fences}## C2: b\n".encode())
    assert len(markdown_outline.outline_of(source).headings) == 2
    assert MANY < len(looks) < 50 * MANY


def test_a_field_that_is_given_again_is_joined():
    fields = "- **Tags**: a, b\n- **Proof**: p\n- **Status**: testing\n- **Status**: refuted\n"
    (claim,) = read(CLAIMS, "## C1: a\n" + fields * MANY).entries
    assert (claim.tags, claim.proof, claim.status) == (["a", "b"] * MANY, "\n\n".join("p" * MANY), "refuted")
    assert claim.fields["earlier_status"].startswith("testing\n\nrefuted\n\ntesting")


def test_a_key_in_many_documents_gets_short_names():
    (session,) = read("trace/sessions/a.yaml", "---\na: 1\n" * MANY).entries
    assert len(session.fields) == MANY
    assert max(map(len, session.fields)) < 10


def test_a_repeated_key_takes_the_place_of_no_other():
    (node,) = read(TREE, "tree:\n- id: N1\n  a: x\n  a_3: y\n  a: z\n").entries
    assert list(node.fields.values()) == ["x", "y", "z"]


def test_a_line_of_the_index_with_too_many_files_and_ids_only_mentions_them():
    text = "a.md C1\n" + "".join(f"t{number}.md C{number} " for number in range(2, 100))
    (index,) = read("evidence/README.md", text).entries
    assert [(r.source, r.target) for r in index.references if r.type is LinkType.VERIFIES] == [("a.md", "C1")]
    assert "C99" in index.names(LinkType.MENTIONS)
