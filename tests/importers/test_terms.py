"""Concepts as the items of a glossary, and the lists that only look like one."""

import pytest

import epistemic
from tests.importers.reading import read

CONCEPTS = "logic/concepts.md"
ITEMS = [
    "- **{}**: {}", "* **{}:** {}", "- **{}** — {}", "- **{}** - {}", "1. **{}.** {}", "- **{}**：{}",
    "- **{}**\n  {}", "**{}**: {}", "**{}** — {}\n",
]  # fmt: skip
TERMS = [("Lid", "A cover."), ("Tea cup", "A vessel."), ("Evidence", "What was seen.")]


def listed(item, terms=TERMS):
    return "".join(item.format(*term) + "\n" for term in terms)


@pytest.mark.parametrize("above", ["", "# Concepts\n\nOur words.\n\n", "# Concepts\n\n## Kitchen\n\n"])
@pytest.mark.parametrize("item", ITEMS)
def test_each_item_is_a_concept(item, above):
    found = read(CONCEPTS, above + listed(item))
    assert [(e.title, e.body) for e in found.entries] == TERMS
    assert (found.ids, found.codes) == (["lid", "tea-cup", "evidence"], [])
    assert not any("cover" in section.body for section in found.sections)


def test_a_term_keeps_what_stands_under_it():
    text = "# T\n- **Lid** (n.): a cover\n  for C01. <!-- why -->\n  - **Tags**: tea\n- **Cup**: a vessel\n"
    lid, cup = read(CONCEPTS, text).entries
    assert (lid.line, lid.body, lid.tags, lid.comments) == (2, "(n.): a cover\nfor C01.", ["tea"], ("why",))
    assert [(r.target, lid.line + r.line_offset) for r in lid.references] == [("C01", 3)]
    assert (cup.line, cup.body) == (5, "a vessel")


def test_bullets_under_a_term_that_has_none_are_its_fields():
    lid, cup = read(CONCEPTS, "**Lid**: a cover\n- **Size**: small\n\n**Cup**: a vessel\n").entries
    assert (lid.fields, cup.body) == ({"size": "small"}, "a vessel")


FIELDS = listed(ITEMS[0], [("Material", "steel"), ("Size", "small"), ("Use", "daily")])


@pytest.mark.parametrize(
    "text",
    [
        f"## Lid\n{FIELDS}## Cup\n{FIELDS}",
        f"## Lid\nA cover.\n{FIELDS}## Cup\n",
        f"## Lid\n- **Definition**: a cover\n{FIELDS}## Cup\n",
        "## Lid\n- **Material**: steel\n## Cup\n- **Size**: small\n",
        f"## Lid\n{FIELDS}## Cup\nA vessel.\n",
        f"## Lid\nA cover.\n### Sorts\n{FIELDS}{listed(ITEMS[0], [(c, 'x') for c in 'ABCDE'])}## Cup\n",
        "## Lid\n- **What it is**: a\n- **Intuition**: b\n- **Origin**: c\n## Cup\n- **Size**: small\n",
        "- **Paper**: ours\n- **Version**: 2\n## Lid\n## Cup\n",
        "- **Lid**: in short\n- **Cup**: in short\n## Lid\nAt length.\n## Cup\nAt length.\n",
    ],
)
def test_fields_a_preamble_and_an_index_are_no_glossary(text):
    assert read(CONCEPTS, f"# Concepts\n{text}").ids == ["lid", "cup"]


def test_a_grouped_glossary_has_an_official_form(make_ara, tmp_path):
    text = f"# Concepts\n\n## Kitchen\n{listed(ITEMS[2])}\n## Garden\n- **Hose**: a tube\n  of rubber.\n"
    with epistemic.open(make_ara({CONCEPTS: text})) as store:
        assert store.export(tmp_path / "out", canonical=True) == []
        before = [(e.id, e.body) for e in store.entries("concepts")]
    with epistemic.open(tmp_path / "out") as store:
        assert [(e.id, e.body) for e in store.entries("concepts")] == before
    assert before[-1] == ("hose", "a tube\nof rubber.")


def test_the_first_of_several_top_headings_is_no_title():
    assert read(CONCEPTS, f"# Lid\n{FIELDS}# Cup\nA vessel.\n").ids == ["lid", "cup"]


@pytest.mark.parametrize("remark", ["**Convention:** read on.", "**Author**: me\n**Last updated**: today"])
def test_a_remark_in_bold_is_no_term(remark):
    found = read(CONCEPTS, f"# Concepts\n\n{remark}\n\n" + "A lid is a cover for a cup. " * 10)
    assert (found.ids, found.codes) == ([], ["no-entries"])
    assert read(CONCEPTS, f"# Concepts\n\n{remark}\n\n{FIELDS}").ids == ["material", "size", "use"]
