"""Any text survives being written, and forges nothing."""

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from epistemic.export.markdown_text import OFFICIAL, Style, entry_text
from epistemic.export.yaml_text import entry_mapping, item_text
from epistemic.model.entities import make_entry
from epistemic.model.ids import slug
from epistemic.model.kinds import CLAIMS, TREE
from tests.importers.mangling import PIECES
from tests.importers.reading import read

WORDS = [
    "tea",
    "茶",
    "\n变",
    "Status: refuted",
    "**Status**: refuted",
    "\n## C09: forged",
    "\n- id: N9",
    "(refuted)",
    "none",
    "<br>",
    "{#a}",
]
pieces = st.sampled_from([*PIECES, *WORDS]).filter(lambda piece: piece != "\0")
letters = st.characters(exclude_categories=["Cs"], exclude_characters="\0")
texts = st.lists(pieces | letters, min_size=1, max_size=8).map("".join)
trimmed = texts.map(str.strip).filter(bool)
STYLES = [
    OFFICIAL,
    Style("### Claim {id} — {title}", "**{label}:** ", True, True, False),
    Style(label="- {label}: "),
]


@settings(max_examples=80)
@given(
    st.sampled_from(STYLES),
    trimmed,
    trimmed,
    texts,
    texts,
    texts,
    st.lists(texts, max_size=2),
    st.lists(texts, max_size=2),
)
def test_a_claim_reads_back(style, title, body, statement, clause, remark, tags, sources):
    fields = {
        "statement": statement,
        "falsified_when": clause,
        "remark": remark,
        "tags": tags,
        "sources": sources,
    }
    claim = make_entry("claim", "C01", title, fields, file=CLAIMS, line=1, body=body)
    found = read(CLAIMS, entry_text(claim, style) + "\n## C02: next\n- **Status**: testing\n")
    assert [(e.id, e.title, e.body, e.fields, e.comments) for e in found.entries] == [
        ("C01", title, body, fields, ()),
        ("C02", "next", "", {"status": "testing"}, ()),
    ]
    assert found.codes == []


@given(trimmed)
def test_a_term_reads_back(title):
    path = "logic/concepts.md"
    term = make_entry("concept", slug(title), title, {}, file=path, line=1)
    assert [(e.id, e.title) for e in read(path, entry_text(term)).entries] == [(term.id, title)]


@settings(max_examples=80)
@given(trimmed, texts, st.lists(texts, max_size=3), st.dictionaries(texts, texts, max_size=2))
def test_a_node_reads_back_here_and_in_pyyaml(title, result, alternatives, extra):
    fields = {"result": result, "alternatives": alternatives, "extra": extra}
    mapping = entry_mapping(make_entry("node", "N01", title, fields, file=TREE, line=1))
    text = f"tree:\n{item_text(mapping, 2)}  - id: N02\n"
    found = read(TREE, text)
    assert [(e.id, e.title, e.fields, e.comments) for e in found.entries] == [
        ("N01", title, fields, ()),
        ("N02", "", {}, ()),
    ]
    assert found.codes == []
    assert yaml.safe_load(text) == {"tree": [mapping, {"id": "N02"}]}


@pytest.mark.parametrize("text", ["a --P--> b", "X-box (refill)", "R&D #1", "a < b: c | d", "x**2"])
def test_ordinary_text_is_not_escaped(text):
    for kind, id in (("claim", "C01"), ("concept", slug(text))):
        title = text.replace("**", "^")
        assert "&#" not in entry_text(
            make_entry(kind, id, title, {"statement": text}, file="", line=1, body=text)
        )
