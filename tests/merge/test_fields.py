import pytest

from epistemic.model.diagnostics import EpistemicError
from tests.merge.sides import CLAIMS, CONFLICTS, DAY, INDEX, TREE, claim, merged, merged_file, node

BASE = (
    "# Claims\n"
    + claim("C01", "One", statement="First.", conditions="Always.", status="testing", dependencies="[]")
    + claim(
        "C02", "Two", statement="Second.", dependencies="[C01]", last_revised="2026-03-01 (2026-03-01_001#2)"
    )
)
NESTED = "tree:\n" + node("N01", "Root", status="open") + "    children:\n" + node("N02", "Child", 6)


def test_neighbouring_fields_of_one_entry_merge():
    result = merged_file(CLAIMS, BASE, BASE.replace("First.", "Ours."), BASE.replace("Always.", "Theirs."))
    assert result.files == {CLAIMS: BASE.replace("First.", "Ours.").replace("Always.", "Theirs.")}


def test_a_conflict_keeps_both_sides_until_it_is_settled():
    ours, theirs = (
        BASE.replace("Always.", "Ours."),
        BASE.replace("Always.", "Theirs.").replace("Second", "2nd"),
    )
    first = merged_file(CLAIMS, BASE, ours, theirs)
    assert first.conflicts == [("C01", "conditions")]
    assert first[CLAIMS] == ours.replace("Second", "2nd")
    assert "Theirs." in first[CONFLICTS]
    again = merged({CLAIMS: BASE}, first.files, {CLAIMS: theirs})
    assert (again.files, again.conflicts) == (first.files, first.conflicts)
    for side, text in (("ours", first[CLAIMS]), ("theirs", theirs)):
        settled = merged({CLAIMS: BASE}, first.files, {CLAIMS: theirs}, keep={"c1.Conditions": side})
        later = merged({CLAIMS: BASE}, settled.files, {CLAIMS: theirs})
        assert (settled[CLAIMS], settled.conflicts) == (text, [])
        assert (later.files, later.conflicts) == (settled.files, [])


def test_lists_are_joined_and_the_later_revision_date_stands():
    ours = BASE.replace("[C01]", "[C01, H01]").replace("03-01 (2026-03-01_001#2", "03-09 (2026-03-09_001#9")
    theirs = BASE.replace("[C01]", "[H02]").replace("03-01 (2026-03-01_001#2", "03-09 (2026-03-09_001#10")
    result = merged_file(CLAIMS, BASE, ours, theirs)
    assert result.files == {CLAIMS: theirs.replace("[H02]", "[H01, H02]")}


def test_a_field_is_added_or_removed_but_an_entry_is_never_deleted():
    theirs = BASE.partition("\n## C02")[0].replace("- **Conditions**: Always.\n", "") + "- **Tags**: new\n"
    result = merged_file(CLAIMS, BASE, BASE, theirs)
    assert result[CLAIMS] == theirs + "\n## C02" + BASE.partition("\n## C02")[2]
    assert [found.code for found in result.merged.diagnostics] == ["not-deleted"]


def test_removing_a_field_that_the_other_side_changed_is_a_conflict():
    without, changed = BASE.replace("- **Conditions**: Always.\n", ""), BASE.replace("Always.", "Seldom.")
    for ours, theirs in ((without, changed), (changed, without)):
        assert merged_file(CLAIMS, BASE, ours, theirs).conflicts == [("C01", "conditions")]
        assert merged_file(CLAIMS, BASE, ours, theirs, keep={"": "theirs"})[CLAIMS] == theirs


@pytest.mark.parametrize("we_edit", [True, False])
@pytest.mark.parametrize(("our_end", "their_end"), [("\r\n", "\n"), ("\n", "\r\n")])
def test_our_line_ends_are_kept(our_end, their_end, we_edit):
    ours = BASE.replace("First.", "Ours.") if we_edit else BASE
    added = claim("C03", "Three", statement="Third.")
    result = merged_file(CLAIMS, BASE, ours.replace("\n", our_end), (BASE + added).replace("\n", their_end))
    assert result[CLAIMS] == (ours + added).replace("\n", our_end)


def test_an_entry_from_another_dialect_is_written_in_ours():
    base = "# Claims\n\n## C01 — One\n**Statement:** First.\n**Status:** testing\n"
    theirs = "# Claims\n" + claim("C01", "One", statement="First.", status="supported")
    theirs += claim("C02", "Two", statement="Second.")
    result = merged_file(CLAIMS, base, base.replace("First.", "Ours."), theirs)
    expected = "# Claims\n\n## C01 — One\n**Statement:** Ours.\n**Status:** supported\n"
    assert result[CLAIMS] == expected + "\n## C02 — Two\n**Statement:** Second.\n"


def test_fields_that_share_a_line():
    base = "## C01: One\n**Status:** testing | **Provenance:** ai-suggested\n"
    result = merged_file(
        CLAIMS, base, base.replace("testing", "supported"), base.replace("ai-suggested", "user")
    )
    assert result.files == {CLAIMS: "## C01: One\n**Status:** supported | **Provenance:** user\n"}


def test_a_table_of_claims_merges_by_cell():
    base = "# Claims\n\n| ID | Statement | Status |\n|---|---|---|\n| C01 | First | testing |\n"
    ours = base.replace("First", "Ours") + "| C02 | Mine | testing |\n"
    theirs = base.replace("testing", "refuted") + "| C02 | Yours | testing |\n"
    result = merged_file(CLAIMS, base, ours, theirs)
    assert result[CLAIMS].endswith(
        "| C01 | Ours | refuted |\n| C02 | Mine | testing |\n| C03 | Yours | testing |\n"
    )


def test_comments_come_along():
    theirs = BASE.replace("- **Status**", "<!-- ask Monday -->\n- **Status**")
    result = merged_file(CLAIMS, BASE, BASE.replace("testing", "supported"), theirs)
    assert result.files == {CLAIMS: theirs.replace("testing", "supported")}
    theirs = NESTED.replace("title: Root", "title: Root  # why").replace(
        "      - id", "      # next\n      - id"
    )
    result = merged_file(TREE, NESTED, NESTED.replace("open", "resolved"), theirs)
    assert result.files == {TREE: theirs.replace("open", "resolved")}


def test_a_comment_on_a_line_that_we_changed_is_not_dropped_in_silence():
    result = merged_file(
        TREE, NESTED, NESTED.replace("open", "resolved"), NESTED.replace("open", "open # soon")
    )
    assert result.conflicts == [("N01", "status")]


def test_children_go_under_their_parent_at_our_indentation():
    ours = NESTED + node("N03", "Our child", 6) + node("N04", "Our root")
    theirs = NESTED + "        children:\n" + node("N03", "Grandchild", 10) + node("N04", "Their child", 6)
    theirs = "tree:\n" + "".join(line[2:] for line in theirs.splitlines(keepends=True)[1:])
    result = merged_file(TREE, NESTED, ours, theirs)
    parents = {entry.title: entry.fields.get("parent") for entry in result.entries(TREE)}
    expected = {"Child": ["N01"], "Grandchild": ["N02"], "Our child": ["N01"], "Their child": ["N01"]}
    assert parents == {"Root": None, "Our root": None, **expected}
    assert node("N06", "Their child", 6) in result[TREE]


def test_a_tree_hundreds_of_generations_deep():
    base = "tree:\n" + "".join(
        node(f"N{n}", "Step", 2 * n) + f"{' ' * 2 * n}  children:\n" for n in range(1, 400)
    )
    base += node("N400", "Leaf", 800)
    result = merged_file(TREE, base, base + node("N401", "Ours", 800), base + node("N401", "Theirs", 800))
    assert result[TREE] == base + node("N401", "Ours", 800) + node("N402", "Theirs", 800)


@pytest.mark.parametrize("base", ["tree: []\n", "tree:\n", "", "# Nothing yet\n"])
def test_both_sides_fill_an_empty_tree(base):
    ours, theirs = ("tree:\n" + node("N01", title) for title in ("Ours", "Theirs"))
    result = merged_file(TREE, base, ours, theirs)
    assert (result[TREE], result.conflicts) == (ours + node("N02", "Theirs"), [])


def test_nodes_in_flow_style():
    base = "tree: [{id: N01, type: question, title: Why, status: open}]\n"
    ours = base.replace("Why", "How")
    theirs = base.replace("open}", "resolved, tags: [a]}, {id: N02, type: question, title: Next}")
    assert merged_file(TREE, base, ours, theirs).files == {TREE: theirs.replace("Why", "How")}


def day(turns, *events, threads=("Old thread",)):
    record = f'session:\n  id: "2026-03-09_001"\n  turn_count: {turns}\n\nevents_logged:\n'
    record += "".join(f"  - {{turn: {turn}, id: {id}, summary: {text}}}\n" for turn, id, text in events)
    record += "\nopen_threads:\n" + "".join(f"  - {thread}\n" for thread in threads)
    index = f'sessions:\n  - id: "2026-03-09_001"\n    turn_count: {turns}\n    events_count: {len(events)}\n'
    tree = "tree:\n" + "".join(node(id, text) for _, id, text in events)
    return {DAY: record, INDEX: index, TREE: tree}


@pytest.mark.parametrize("base_has_the_day", [True, False])
def test_both_sides_wrote_on_one_day(base_has_the_day):
    first = [(1, "N01", "Start")] * base_has_the_day
    base = day(1, *first) if first else {}
    ours = day(2, *first, (2, "N02", "Ours"), threads=("Old thread", "Mine"))
    theirs = day(2, *first, (2, "N02", "Theirs"), threads=("Old thread", "Yours"))
    result = merged(base, ours, theirs)
    expected = day(
        2, *first, (2, "N02", "Ours"), (2, "N03", "Theirs"), threads=("Old thread", "Mine", "Yours")
    )
    assert {path: result[path] for path in expected} == expected
    assert not result.conflicts
    assert merged(base, result.files, theirs).files == result.files


def test_a_log_item_that_one_side_went_on_with_stays_one_item():
    path, base = "trace/pm_reasoning_log.yaml", "entries:\n  - turn: a1\n    notes:\n      - First\n"
    result = merged_file(path, base, base + "  - turn: a2\n    notes: [Ours]\n", base + "      - More\n")
    assert result.files == {path: base + "      - More\n  - turn: a2\n    notes: [Ours]\n"}


def test_the_side_that_revised_further_wins():
    def side(*statuses):
        steps = zip(("testing", *statuses), statuses, strict=False)
        items = "".join(f"  - {{entry: C01, field: Status, before: {a}, after: {b}}}\n" for a, b in steps)
        return {CLAIMS: BASE.replace("testing", statuses[-1]), DAY: f"logic_revisions:\n{items}"}

    near, far = side("supported"), side("supported", "weakened")
    assert merged({CLAIMS: BASE}, near, far).files == merged({CLAIMS: BASE}, far, near).files == far


def test_predictions():
    path, made = "predictions.jsonl", '{"id": "P01", "statement": "Rain"}\n'

    def settled(outcome, because="N01"):
        return f'{{"id": "P01", "outcome": "{outcome}", "because": "{because}"}}\n'

    ours = made + '{"id": "P02", "statement": "Sun"}\n'
    theirs = made + '{"id": "P02", "statement": "Snow"}\n' + settled("refuted").replace("P01", "P02")
    statuses = {e.id: (e.title, e.status) for e in merged_file(path, made, ours, theirs).entries(path)}
    assert statuses == {"P01": ("Rain", "open"), "P02": ("Sun", "open"), "P03": ("Snow", "refuted")}
    ours = made + settled("confirmed")
    assert merged_file(path, made, ours, made + settled("confirmed", "N02")).files == {path: ours}
    assert merged_file(path, made, ours, made + settled("refuted")).conflicts == [("P01", "")]


def test_prose_merges_by_line():
    base = "# Paper\n\nOne.\nTwo.\nThree.\n\n## Index\n\n| a |\n"
    ours, theirs = (
        base.replace("One", "1") + "| ours |\n",
        base.replace("Two", "2") + "| theirs |\n\n## New\nText.\n",
    )
    result = merged_file("PAPER.md", base, ours, theirs)
    assert result.files == {
        "PAPER.md": "# Paper\n\n1.\n2.\nThree.\n\n## Index\n\n| a |\n| ours |\n| theirs |\n\n## New\nText.\n"
    }
    assert merged_file("PAPER.md", base, result["PAPER.md"], theirs).files == result.files
    assert merged_file("PAPER.md", base, ours, base.replace("One", "I")).conflicts == [
        ("PAPER.md#paper", "text")
    ]


def test_code_merges_by_line_unless_both_add_at_one_place():
    assert merged_file("src/a.py", "a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n").files == {"src/a.py": "A\nb\nC\n"}
    assert merged_file("src/a.py", "a\n", "a\nb\n", "a\nc\n").conflicts == [("src/a.py", "")]


def test_both_versions_of_a_figure_are_kept():
    path = "evidence/plot.png"
    for keep in (None, {path: "theirs"}):
        result = merged({}, {path: b"\0ours"}, {path: b"\0theirs"}, keep=keep)
        assert result[path] == ("\0theirs" if keep else "\0ours")
        assert {"\0ours", "\0theirs"} <= set(result.files.values())


def test_a_file_that_does_not_parse_is_refused_with_its_line():
    with pytest.raises(EpistemicError) as refusal:
        merged_file(TREE, NESTED, NESTED, NESTED.replace("Child", '"The "best" child"'))
    assert (refusal.value.code, refusal.value.file, refusal.value.line) == ("invalid-yaml", TREE, 9)


def test_a_mended_file_is_taken():
    broken = NESTED.replace("Child", '"The "best" child"')
    assert merged_file(TREE, broken, broken, NESTED).files == {TREE: NESTED}


def test_a_note_in_a_list_is_never_dropped():
    base = BASE.replace("[C01]", "C01 (same kettle)")
    ours, theirs = base.replace("First.", "Ours."), base.replace("same kettle", "same pot")
    assert merged_file(CLAIMS, base, ours, theirs).files == {CLAIMS: theirs.replace("First.", "Ours.")}
    ours, theirs = (base.replace("kettle)", f"kettle), {id}") for id in ("H01", "H02"))
    result = merged_file(CLAIMS, base, ours, theirs)
    assert (result[CLAIMS], result.conflicts) == (ours, [("C02", "depends_on")])


def test_a_comment_in_a_list_that_both_changed_is_never_dropped():
    base = "open_threads:\n  - Old\n  - Older\n"
    commented, shortened = base + "  - New  # ask Monday\n", base.replace("  - Old\n", "")
    result = merged_file(DAY, base, commented, shortened)
    assert (result[DAY], result.conflicts) == ("# ask Monday\nopen_threads: [Older, New]\n", [])
    assert merged_file(DAY, base, shortened, commented).conflicts == [(DAY, "open_threads")]


def test_a_note_on_the_same_revision_date_is_taken():
    theirs = BASE.replace("#2)", "#2), by hand")
    result = merged_file(CLAIMS, BASE, BASE.replace("First.", "Ours."), theirs)
    assert result[CLAIMS] == theirs.replace("First.", "Ours.")


@pytest.mark.parametrize("path", ["PAPER.md", "src/a.py"])
def test_edits_to_neighbouring_lines_merge_only_once(path):
    base = "# Paper\n\nOne.\nTwo.\n"
    first = merged_file(path, base, base.replace("One", "1"), base.replace("Two", "2"))
    again = merged_file(path, base, first[path], base.replace("Two", "2"))
    assert first.files == again.files == {path: "# Paper\n\n1.\n2.\n"}


def test_entries_in_another_encoding_are_refused():
    theirs = (BASE + claim("C03", "Café")).encode("latin-1")
    with pytest.raises(EpistemicError) as refusal:
        merged_file(CLAIMS, BASE, BASE + claim("C03", "Ours"), theirs)
    assert (refusal.value.code, refusal.value.line) == ("not-utf8", theirs.count(b"\n"))


def test_entries_that_a_broken_base_hides_are_not_taken_for_new_ones():
    whole = NESTED + node("N03", "Last")
    broken = whole.replace("Child", '"The "best" child"')
    result = merged_file(TREE, broken, whole, whole.replace("Last", "Final"))
    assert (result.renumbered, result.conflicts) == ({}, [("N03", "title")])


def test_a_change_with_no_room_on_a_shared_line_concerns_only_its_entry():
    base = "## C01: One\n**Status:** testing | **Provenance:** user\n\n## C02: Two\n**Status:** testing\n"
    theirs = base.replace("user", "user | **Tags:** new").replace("Two", "2")
    assert merged_file(CLAIMS, base, base + "**Tags:** mine\n", theirs).files == {
        CLAIMS: theirs + "**Tags:** mine\n"
    }
    result = merged_file(CLAIMS, base, base.replace("One", "1"), theirs)
    assert (result[CLAIMS], result.conflicts) == (base.replace("One", "1").replace("Two", "2"), [("C01", "")])
    assert (
        merged_file(CLAIMS, base, base.replace("One", "1"), theirs, keep={"C01": "theirs"})[CLAIMS] == theirs
    )


@pytest.mark.parametrize("we_reword", [True, False])
def test_a_reworded_heading_and_an_edit_below_it_merge_only_once(we_reword):
    path, base = (
        "logic/concepts.md",
        "# Terms\n\n## Wall\nA grey cell that no block is able to pass through.\n",
    )
    sides = base.replace("Wall", "Barrier"), base.replace("grey", "dark")
    ours, theirs = sides if we_reword else sides[::-1]
    first = merged_file(path, base, ours, theirs)
    again = merged_file(path, base, first[path], theirs)
    assert first.files == again.files == {path: sides[0].replace("grey", "dark")}
