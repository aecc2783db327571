"""Entries that are table rows, glossary terms or JSON merge as the reader sees them."""

import json

import pytest

from tests.merge.sides import CLAIMS, TREE, merged, merged_file, node

EXPERIMENTS, CONCEPTS = "logic/experiments.md", "logic/concepts.md"


def table(header, *rows):
    lines = (header, " ".join("---" for _ in header.split()), *rows)
    return "# Table\n\n" + "".join(f"| {' | '.join(line.split())} |\n" for line in lines)


def test_rows_of_experiments_are_renumbered():
    base, ours, theirs = (table("id title", "E01 First", *new) for new in ([], ["E02 Oven"], ["E02 Kettle"]))
    result = merged_file(EXPERIMENTS, base, ours, theirs)
    assert result[EXPERIMENTS] == table("id title", "E01 First", "E02 Oven", "E03 Kettle")


@pytest.mark.parametrize("we_reorder", [True, False])
def test_a_row_never_lands_under_other_columns(we_reorder):
    base = table("id title status", "C01 One testing")
    sides = table("id status title", "C01 testing One"), base + "| C02 | Two | refuted |\n"
    ours, theirs = sides if we_reorder else sides[::-1]
    result = merged_file(CLAIMS, base, ours, theirs)
    assert (result[CLAIMS], result.conflicts) == (ours, [(CLAIMS, "")])
    assert merged_file(CLAIMS, base, base, theirs).files == {CLAIMS: theirs}


@pytest.mark.parametrize("title", ["# Terms\n\n", ""])
def test_terms_of_a_glossary_are_matched_by_name(title):
    base = f"{title}- **Wall**: A grey cell.\n- **Key**: It opens.\n"
    ours, theirs = base.replace("grey", "dark") + "- **Door**: Shut.\n", base + "- **Box**: Square.\n"
    first = merged_file(CONCEPTS, base, ours, theirs.replace("opens", "turns"))
    assert first.files == {CONCEPTS: ours.replace("opens", "turns") + "- **Box**: Square.\n"}
    clash = merged_file(CONCEPTS, base, ours, base + "- **Door**: Open.\n")
    assert (clash[CONCEPTS], clash.conflicts) == (ours, [("door", "text")])


def test_a_list_that_is_a_glossary_on_one_side_only_is_not_doubled():
    base = "# Terms\n\n## Cells\n- **Wall**: Grey.\n- **Key**: Red.\n- **Box**: Blue.\n"
    ours, theirs = base.replace("Grey", "Dark"), base.replace("- **Box**: Blue.\n", "")
    assert merged_file(CONCEPTS, base, ours, theirs)[CONCEPTS].count("Wall") == 1


def test_a_tree_that_is_json_stays_json():
    def tree(*tags):
        return json.dumps(
            {"tree": [{"id": "N01", "type": "question", "title": "Why", "tags": tags}]}, indent=2
        )

    theirs = "tree:\n" + node("N01", "Why", type="question", tags="[b, d]") + node("N02", "Next")
    nodes = json.loads(merged_file(TREE, tree("a", "b"), tree("a", "b", "c"), theirs)[TREE])["tree"]
    assert [found.get("tags") for found in nodes] == [["b", "c", "d"], None]


def test_items_of_the_taste_log_are_renumbered():
    path = "trace/taste_log.yaml"
    ours, theirs = ({path: f"entries:\n  - id: T01\n    comment: {text}\n"} for text in ("Neat", "Dull"))
    assert merged({}, ours, theirs)[path] == ours[path] + "  - id: T02\n    comment: Dull\n"


def test_an_id_that_starts_like_a_renumbered_one_stays():
    base = "tree:\n" + node("n2-cold-proof", "Cold")
    theirs = base + node("N02", "Theirs", also_depends_on="[n2-cold-proof]")
    result = merged_file(TREE, base, base + node("N02", "Ours"), theirs)
    assert result[TREE].endswith(node("N03", "Theirs", also_depends_on="[n2-cold-proof]"))
