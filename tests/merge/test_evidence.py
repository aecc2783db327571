"""A merge never changes what evidence says, nor what a source points at."""

import pytest

from tests.merge.sides import CLAIMS, DAY, INDEX, STAGING, TREE, claim, merged, merged_file, node


def delimited(separator):
    return lambda header, *rows: "".join(separator.join(row.split()) + "\n" for row in (header, *rows))


def json_lines(header, *rows):
    pairs = (zip(header.split(), row.split(), strict=False) for row in rows)
    return "".join("{" + ", ".join(f'"{k}": {v}' for k, v in row) + "}\n" for row in pairs)


def markdown(header, *rows):
    lines = (header, " ".join("---" for _ in header.split()), *rows)
    return "# Runs\n\n" + "".join(f"| {' | '.join(line.split())} |\n" for line in lines) + "\nOne oven.\n"


JOINABLE = {
    "evidence/r.csv": delimited(","),
    "results/r.csv": delimited(";"),
    "evidence/r.tsv": delimited("\t"),
    "evidence/r.jsonl": json_lines,
    "evidence/tables/r.md": markdown,
    "results/r.md": markdown,
}
OTHERS = {"evidence/r.log": delimited(" "), "src/r.txt": delimited(" "), "src/r.json": json_lines}
HEAD = ("seed loss", "1 3.1")


@pytest.mark.parametrize("path", JOINABLE | OTHERS)
@pytest.mark.parametrize(
    "sides",
    [
        [("loss seed", "3.1 1"), (*HEAD, "3 7.5")],
        [("seed lr loss", "1 0.1 3.1"), (*HEAD, "3 7.5")],
        [("seed error", "1 3.1"), (*HEAD, "3 7.5")],
        [("seed loss", "1 310"), (*HEAD, "3 7.5")],
        [(*HEAD, "2 9", "2 9", "5 1"), (*HEAD, "2 9", "2 9", "6 1")],
        [(*HEAD, "2 9"), (*HEAD, "2 9", "6 1")],
    ],
    ids=["reordered", "widened", "renamed", "rescaled", "like-rows", "like-start"],
)
def test_data_that_both_sides_changed_is_a_conflict(path, sides):
    table = (JOINABLE | OTHERS)[path]
    for ours, theirs in (sides, sides[::-1]):
        result = merged_file(path, table(*HEAD), table(*ours), table(*theirs))
        assert (result[path], len(result.conflicts)) == (table(*ours), 1)
        again = merged({path: table(*HEAD)}, result.files, {path: table(*theirs)})
        assert (again.files, again.conflicts) == (result.files, result.conflicts)


@pytest.mark.parametrize("path", JOINABLE)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_different_rows_that_both_appended_are_joined_once(path, end):
    def side(*rows):
        return {path: JOINABLE[path](*HEAD, *rows).replace("\n", end)}

    first = merged(side(), side("2 9", "2 9"), side("3 1", "3 1"))
    assert (first[path], first.conflicts) == (side("2 9", "2 9", "3 1", "3 1")[path], [])
    assert merged(side(), first.files, side("3 1", "3 1")).files == first.files
    later = merged(side(), first.files, side("3 1", "3 1", "3 1"))
    assert (later[path], later.conflicts) == (side("2 9", "2 9", "3 1", "3 1", "3 1")[path], [])
    back = merged(side(), side("3 1", "3 1"), first.files, source="ours")
    assert (back[path], back.conflicts) == (side("3 1", "3 1", "2 9", "2 9")[path], [])


@pytest.mark.parametrize("added", ["loss,seed\n7.5,3\n", "a,b\n7.5,3\n", "3,0.1,7.5\n", '3,"7.5\n'])
def test_rows_that_do_not_fit_the_header_are_not_joined(added):
    base = "seed,loss\n1,3.1\n"
    assert merged_file("evidence/r.csv", base, base + added, base + "4,1\n").conflicts


def test_a_table_that_both_sides_began_is_a_conflict():
    for path, table in JOINABLE.items():
        assert merged({}, {path: table(*HEAD)}, {path: table(*HEAD, "2 9")}).conflicts


def test_prose_around_a_table_of_evidence_still_merges():
    path, base = "evidence/r.md", markdown(*HEAD)
    theirs = markdown("loss seed", "3.1 1")
    result = merged_file(path, base, base.replace("One oven", "Two ovens"), theirs)
    assert result.files == {path: theirs.replace("One oven", "Two ovens")}


@pytest.mark.parametrize("path", ["PAPER.md", "evidence/README.md", "logic/problem.md"])
def test_a_table_in_prose_merges_by_row_under_the_same_header(path):
    base, theirs = markdown(*HEAD), markdown(*HEAD, "3 7.5")
    assert merged_file(path, base, markdown("seed loss", "1 4"), theirs).files == {
        path: markdown("seed loss", "1 4", "3 7.5")
    }
    assert merged_file(path, base, markdown("loss seed", "3.1 1"), theirs).conflicts


BASE = {CLAIMS: "# Claims\n" + claim("C01", "One"), TREE: "tree:\n" + node("N01", "Root")}
OURS = BASE | {TREE: BASE[TREE] + node("N02", "Ours", result="Same crust.")}
THEIRS = BASE | {TREE: BASE[TREE] + node("N02", "Theirs", result="Same crust.") + node("N03", "Rerun")}


def merged_twice(base, ours, theirs):
    first = merged(base, ours, theirs)
    again = merged(base, first.files, theirs)
    assert (again.files, again.conflicts, first.conflicts) == (first.files, [], [])
    return first


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("See https://example.org/runs/N02?id=N02 on N02", "See https://example.org/runs/N02?id=N02 on N04"),
        ("Ran `run.py --name N02` as N02", "Ran `run.py --name N02` as N04"),
        ("Ran `run.py\n      --name N02` as N02", "Ran `run.py\n      --name N02` as N04"),
        ("It said «run\n      N02 done» of N02", "It said «run\n      N02 done» of N04"),
        ('1 ← run.log "N02 done"', None),
        ('"It said \\u00abN02\\u00bb"', None),
        ("|\n      ```\n      run N02\n      ```", None),
        ("See `N02` and `trace:N02`", "See `N04` and `trace:N04`"),
        ("A stray ` or « hides no N02", "A stray ` or « hides no N04"),
        ("See evidence/N02.md and resnet:N02", None),
        ("Runs N02-N03 look noisy", "Runs N04 / N03 look noisy"),
        ("Runs N01–03 look noisy", "Runs N01 / N04 / N03 look noisy"),
    ],
)
def test_only_references_are_renumbered_and_a_second_merge_adds_nothing(written, expected):
    staged = "observations:\n  - id: O01\n    content: {}\n"
    result = merged_twice(BASE, OURS, THEIRS | {STAGING: staged.format(written)})
    assert result[STAGING] == staged.format(expected or written)


def test_a_quote_stays_true_to_what_it_quotes():
    sources = "a ← trace:N03 «beats {0}»; b ← evidence/r.md «beats N02»"
    report = "Made by {0}.\n\nIt beats N02.\n\n| well | ph |\n|---|---|\n| N02 | 7 |\n"
    theirs = {
        CLAIMS: BASE[CLAIMS] + f"- **Sources**: {sources.format('N02')}\n",
        TREE: THEIRS[TREE] + "    result: It beats N02.\n",
        "evidence/r.md": report.format("N02"),
    }
    result = merged_twice(BASE, OURS, theirs)
    assert sources.format("N04") in result[CLAIMS]
    assert result["evidence/r.md"] == report.format("N04")
    assert [(found.code, found.line) for found in result.merged.diagnostics] == [
        ("unclear-reference", 3),
        ("unclear-reference", 7),
    ]


@pytest.mark.parametrize(
    ("cited", "expected"),
    [
        (f"{TREE}:8", f"{TREE}:12"),
        (f"`ara/{TREE}:5-8`", f"`ara/{TREE}:9-12`"),
        ("exploration_tree.yaml#L2, L5", "exploration_tree.yaml#L2, L9"),
        ("evidence/r.csv:3", "evidence/r.csv:4"),
        (f"other/{TREE}:8", f"other/{TREE}:8"),
    ],
)
def test_a_source_by_line_follows_its_line(cited, expected):
    base, ours, theirs = (
        side | {"evidence/r.csv": f"seed,loss\n1,3\n{row}"}
        for side, row in ((BASE, ""), (OURS, "2,4\n"), (THEIRS, "3,5\n"))
    )
    theirs[CLAIMS] += claim("C02", "Two", sources=f"x ← {cited} «Same crust.»")
    assert f"x ← {expected} «" in merged_twice(base, ours, theirs)[CLAIMS]


def test_our_own_source_follows_a_line_that_their_work_moves():
    ours = OURS | {CLAIMS: BASE[CLAIMS] + f"- **Sources**: x ← {TREE}:8\n"}
    theirs = BASE | {TREE: BASE[TREE] + "    lesson: Wait.\n"}
    assert merged_twice(BASE, ours, theirs)[CLAIMS] == ours[CLAIMS].replace(":8", ":9")


TWO = {CLAIMS: claim("C01", "One") + claim("C02", "Two", statement="Old."), "src/a.py": "a\n"}
TWO[TREE] = BASE[TREE] + node("N02", "Run", result="Old.")


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (TWO | {CLAIMS: TWO[CLAIMS].replace("C02", "C07")}, "C02"),
        (TWO | {CLAIMS: claim("C01", "One")}, "C02"),
        (TWO | {TREE: BASE[TREE]}, "N02"),
        ({CLAIMS: TWO[CLAIMS], TREE: TWO[TREE], "src/b.py": "a\n"}, "src/a.py"),
    ],
)
def test_their_edit_of_what_we_removed_or_renamed_is_a_conflict(ours, name):
    theirs = {path: text.replace("Old.", "Newer.") for path, text in TWO.items()} | {"src/a.py": "Newer.\n"}
    first = merged(TWO, ours, theirs)
    assert first.conflicts == [(name, "")]
    assert "".join(first.files.values()).count("Newer.") == 3
    assert merged(TWO, first.files, theirs).files == first.files
    restored = merged(TWO, first.files, theirs, keep={name: "theirs"})
    assert all("Newer." in restored[path] for path in TWO)
    declined = merged(TWO, first.files, theirs, keep={name: "ours"})
    assert not merged(TWO, declined.files, theirs).conflicts
    assert merged(TWO, ours, TWO | {"notes.md": "Hello\n"}).files == ours | {"notes.md": "Hello\n"}


def test_a_removed_node_returns_with_its_new_children_and_a_warning():
    theirs = TWO[TREE] + "    children:\n" + node("N03", "Child", 6)
    result = merged_file(TREE, TWO[TREE], BASE[TREE], theirs)
    assert (result[TREE], [found.code for found in result.merged.diagnostics]) == (theirs, ["restored"])


def test_a_day_that_both_sides_began_has_the_earlier_timestamp():
    def side(time):
        head = f'id: "2026-03-09_001"\n    timestamp: "2026-03-09T{time}"\n'
        return {DAY: f"session:\n    {head}", INDEX: f"sessions:\n  - {head}"}

    for sides in ((side("09:00"), side("17:30")), (side("17:30"), side("09:00"))):
        assert merged({}, *sides).files == side("09:00")
    assert merged(side("09:00"), side("09:00"), side("17:30")).files == side("17:30")


@pytest.mark.parametrize("path", JOINABLE)
def test_the_same_rows_on_both_sides_are_kept_once_with_a_warning(path):
    base, both = JOINABLE[path](*HEAD), JOINABLE[path](*HEAD, "2 9", "2 9")
    result = merged_file(path, base, both, both)
    [warning] = result.merged.diagnostics
    assert (result[path], warning.code, warning.file) == (both, "like-rows", path)
    assert "2 rows" in warning.message


def test_rows_that_an_earlier_merge_brought_get_no_warning(cli, make_ara):
    files = {CLAIMS: claim("C01", "a"), "evidence/r.csv": "a,b\n1,2\n"}
    base, ours = make_ara(files, "base"), make_ara(files, "ours")
    theirs = make_ara(files | {"evidence/r.csv": "a,b\n1,2\n3,4\n"}, "theirs")
    for _ in range(2):
        assert cli("merge", theirs, "--base", base, "--ara", ours, "--json").json["diagnostics"] == []
    assert (ours / "evidence/r.csv").read_text() == "a,b\n1,2\n3,4\n"


def test_a_table_of_words_in_a_results_folder_is_data():
    base = "model outcome\nsvm pass\n"
    result = merged_file("results/r.txt", base, "outcome model\npass svm\n", base + "rf fail\n")
    assert result.conflicts == [("results/r.txt", "")]


def test_a_new_link_to_an_entry_that_we_removed_gets_a_warning(cli, make_ara):
    first = claim("C01", "a")
    base, ours = make_ara({CLAIMS: first}, "base"), make_ara({CLAIMS: "# Claims\n"}, "ours")
    theirs = make_ara({CLAIMS: first + claim("C02", "b", dependencies="[C01]")}, "theirs")
    [found] = cli("merge", theirs, "--base", base, "--ara", ours, "--json").json["diagnostics"]
    assert (found["code"], found["severity"]) == ("dangling-ref", "warning")


def test_their_edit_follows_our_rename_once_and_with_a_warning():
    path, text = "logic/concepts.md", "# Concepts\n\n## {}\n- **Definition**: {}\n".format
    result = merged_file(path, text("Lid", "x"), text("Cover", "x"), text("Lid", "y"))
    assert (result[path], [found.code for found in result.merged.diagnostics]) == (
        text("Cover", "y"),
        ["renamed"],
    )
    again = merged({path: text("Lid", "x")}, result.files, {path: text("Lid", "y")})
    assert (again.files, again.conflicts) == (result.files, [])


def test_a_folder_named_after_a_renumbered_node_keeps_its_name():
    base = "tree:\n" + node("N01", "first")
    said = "in runs/N02 and exp/N02/out, as {0}/N01 and nodes/{0} show".format
    result = merged_file(
        TREE, base, base + node("N02", "ours"), base + node("N02", "new", result=said("N02"))
    )
    assert said("N03") in result[TREE]
