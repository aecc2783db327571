import pytest
import yaml

from tests.merge.sides import ALIASES, CLAIMS, CONFLICTS, DAY, STAGING, TREE, claim, merged, node

BASE = {
    CLAIMS: "# Claims\n" + claim("C01", "One", statement="Well C02 is empty."),
    TREE: "tree:\n" + node("N01", "Root"),
}
OURS = BASE | {CLAIMS: BASE[CLAIMS] + claim("C02", "Ours", statement="Mine.")}
THEIRS = BASE | {CLAIMS: BASE[CLAIMS] + claim("C02", "Theirs", statement="Yours.")}


def titles(result, path=CLAIMS):
    return {entry.id: entry.title for entry in result.entries(path)}


def test_the_incoming_entry_is_renumbered_on_record():
    result = merged(BASE, OURS, THEIRS)
    assert result[CLAIMS] == OURS[CLAIMS] + claim("C03", "Theirs", statement="Yours.")
    record = yaml.safe_load(result[ALIASES])
    assert record["format"] == "ara.aliases/v1"
    (alias,) = record["aliases"]
    assert list(alias) == ["source_key", "label", "original", "target", "revision"]
    assert (alias["original"], alias["target"]) == ("C02", "C03")


@pytest.mark.parametrize(
    ("label", "written", "expected"),
    [
        ("Dependencies", "[C01, C02]", "[C01, C03]"),
        ("Dependencies", "c2", "C03"),
        ("Sources", "x ← logic/claims.md#C02 «as C02 says»", "x ← logic/claims.md#C03 «as C02 says»"),
        ("Statement", "Unlike C02, see C02/C01 (C02).", "Unlike C03, see C03/C01 (C03)."),
        ("Statement", "claim:C02, trace:C02", "claim:C03, trace:C03"),
        ("Statement", "见C02的结果", "见C03的结果"),
        ("Statement", "C01–C02 hold", "C01 / C03 hold"),
        ("Statement", "C2 C020 AC02 T-C02 C02b resnet:C02", None),
        ("Proof", "evidence/C02.md, runs/C02/log.txt", None),
        ("Holds when", '`well = "C02"`', None),
    ],
)
def test_references_follow(label, written, expected):
    theirs = THEIRS | {CLAIMS: THEIRS[CLAIMS] + f"- **{label}**: {written}\n"}
    assert merged(BASE, OURS, theirs)[CLAIMS].endswith(f"- **{label}**: {expected or written}\n")


def test_only_their_own_words_change():
    theirs = THEIRS | {
        DAY: 'events_logged:\n  - {id: C02, summary: "Made\\nC02"}\n',
        "evidence/t.md": "Supports C02\n",
        "evidence/t.csv": "well\nC02\n",
        "src/a.py": "C02 = 1\n",
    }
    result = merged(BASE, OURS, theirs)
    assert "Well C02 is empty." in result[CLAIMS]
    assert "C02" not in result[DAY] + result["evidence/t.md"]
    assert (result["evidence/t.csv"], result["src/a.py"]) == (theirs["evidence/t.csv"], theirs["src/a.py"])


def test_the_same_words_about_different_entries_are_different_entries():
    dead_end = BASE[TREE] + node("N02", "Refutes C02", refutes="[C02]")
    result = merged(BASE, OURS | {TREE: dead_end}, THEIRS | {TREE: dead_end})
    assert titles(result, TREE) == {"N01": "Root", "N02": "Refutes C02", "N03": "Refutes C03"}


def test_two_runs_with_one_title_stay_two():
    ours, theirs = (BASE | {TREE: BASE[TREE] + node("N02", "Rerun", result=text)} for text in ("Won", "Lost"))
    assert merged(BASE, ours, theirs).renumbered == {"N02": "N03"}


def test_an_entry_that_both_sides_have_is_not_doubled():
    assert merged(BASE, THEIRS, THEIRS | {"notes.md": "Hello\n"})[CLAIMS] == THEIRS[CLAIMS]


def test_merging_again_after_more_work():
    first = merged(BASE, OURS, THEIRS)
    more = THEIRS[CLAIMS].replace("Yours.", "Yours, sharper.") + claim("C03", "Later", dependencies="[C02]")
    revision = (
        "logic_revisions:\n  - {entry: C02, field: Statement, before: Yours., after: 'Yours, sharper.'}\n"
    )
    theirs = THEIRS | {CLAIMS: more, DAY: revision}
    second = merged(BASE, first.files, theirs)
    assert titles(second) == {"C01": "One", "C02": "Ours", "C03": "Theirs", "C04": "Later"}
    assert second.entries(CLAIMS)[2].fields["statement"] == "Yours, sharper."
    assert (second.entries(CLAIMS)[3].depends_on, second.conflicts) == (["C03"], [])
    assert merged(BASE, second.files, theirs).files == second.files


def test_three_copies_that_all_took_one_id():
    third = BASE | {CLAIMS: BASE[CLAIMS] + claim("C02", "Third", statement="Another.")}
    result = merged(BASE, merged(BASE, OURS, THEIRS).files, third, source="third")
    assert titles(result) == {"C01": "One", "C02": "Ours", "C03": "Theirs", "C04": "Third"}
    assert merged(BASE, result.files, THEIRS, source="moved").files == result.files


def test_merging_back_the_other_way():
    ours = merged(BASE, OURS, THEIRS).files
    back = merged(BASE, THEIRS, ours, source="ours")
    assert titles(back) == {"C01": "One", "C02": "Theirs", "C04": "Ours"}
    assert titles(merged(BASE, ours, back.files)) == {"C01": "One", "C02": "Ours", "C03": "Theirs"}


def test_a_node_keeps_an_id_that_an_observation_gives_up():
    base = {TREE: "tree:\n" + node("O01", "A node"), STAGING: "observations:\n"}
    ours = base | {STAGING: "observations:\n  - id: O01\n    content: Ours\n"}
    theirs = {
        TREE: base[TREE] + node("N02", "Next", parent="O01"),
        STAGING: "observations:\n  - id: O01\n    content: Theirs\n    bound_to: [O01]\n",
    }
    result = merged(base, ours, theirs)
    assert result[TREE] == theirs[TREE]
    assert result[STAGING].endswith("  - id: O02\n    content: Theirs\n    bound_to: [O01]\n")


def test_one_id_taken_in_two_files_of_beliefs():
    paths = ("logic/solution/heuristics.md", "logic/solution/tuning.md")
    ours, theirs = (BASE | {path: claim("H01", path, rationale=f"See {path}.")} for path in paths)
    result = merged(BASE, ours, theirs)
    assert titles(result, paths[1]) == {"H02": paths[1]}
    assert merged(BASE, result.files, theirs).files == result.files


def test_a_file_whose_references_cannot_follow_is_named():
    result = merged(BASE, OURS, THEIRS | {"notes.md": "Café: C02".encode("latin-1")})
    assert [(found.code, found.file) for found in result.merged.diagnostics] == [
        ("unclear-reference", "notes.md")
    ]


# A branch goes on after it was merged. That version is the next base, and its C02 is C03 on main.
DEAD_END = {TREE: BASE[TREE] + node("N02", "Refutes C02", refutes="[C02]")}
MERGED = THEIRS | DEAD_END
BRANCH = {
    CLAIMS: THEIRS[CLAIMS] + "- **Tags**: late\n" + claim("C03", "Later", dependencies="[C02]"),
    TREE: DEAD_END[TREE] + "    lesson: Late\n",
}


@pytest.fixture
def main():
    return merged(BASE, OURS | DEAD_END, MERGED).files


def check_branches(result, expected):
    claims = {entry.title: entry for entry in result.entries(CLAIMS)}
    assert {title: entry.id for title, entry in claims.items()} == {"One": "C01", **expected}
    assert [title for title, entry in claims.items() if "tags" in entry.fields] == ["Theirs"]
    assert claims["Later"].depends_on == [expected["Theirs"]]
    assert {entry.title: entry.fields.get("lesson") for entry in result.entries(TREE)[1:]} == {
        f"Refutes {expected['Ours']}": None,
        f"Refutes {expected['Theirs']}": "Late",
    }
    assert (result.conflicts, result.merged.diagnostics) == ([], [])


def test_a_merged_branch_is_merged_again(main):
    result = merged(MERGED, main, BRANCH)
    check_branches(result, {"Ours": "C02", "Theirs": "C03", "Later": "C04"})
    assert merged(MERGED, result.files, BRANCH).files == result.files


def test_a_merged_branch_takes_in_main(main):
    result = merged(MERGED, BRANCH, main, source="main")
    check_branches(result, {"Theirs": "C02", "Later": "C03", "Ours": "C04"})
    assert merged(MERGED, result.files, main, source="main").files == result.files


def test_an_alias_does_not_concern_a_branch_with_our_entry_of_that_id(main):
    base = OURS | DEAD_END
    result = merged(base, main, base | {CLAIMS: OURS[CLAIMS].replace("Mine.", "Sharper.")})
    assert (result.renumbered, result[CLAIMS]) == ({}, main[CLAIMS].replace("Mine.", "Sharper."))


def test_a_merged_entry_is_followed_though_it_was_rewritten_by_hand():
    main = merged(BASE, OURS, THEIRS).files
    main[CLAIMS] = main[CLAIMS].replace("Theirs", "Retitled").replace("Yours.", "Restated.")
    result = merged(THEIRS, main, THEIRS | {CLAIMS: THEIRS[CLAIMS] + "- **Tags**: late\n"})
    assert result[CLAIMS] == main[CLAIMS] + "- **Tags**: late\n"


def test_an_entry_rewritten_by_hand_is_not_mistaken_for_one_with_the_same_provenance():
    base, other = ({CLAIMS: side[CLAIMS] + "- **Provenance**: ai-suggested\n"} for side in (OURS, THEIRS))
    main = merged(BASE, base, other).files
    main[CLAIMS] = (
        main[CLAIMS].replace("Ours", "New").replace("Mine", "New").replace("ai-suggested", "user", 1)
    )
    result = merged(base, main, {CLAIMS: base[CLAIMS] + "- **Tags**: late\n"})
    assert [entry.id for entry in result.entries(CLAIMS) if "tags" in entry.fields] == ["C02"]


def test_the_conflicts_on_record_follow_their_entry():
    base = {CLAIMS: claim("C01", "Old")}
    item = "conflicts:\n  - file: logic/claims.md\n    entry: {0}\n    field: proof\n    ours: See {0}\n"
    ours = {CLAIMS: base[CLAIMS] + claim("C02", "Ours")}
    theirs = {CLAIMS: base[CLAIMS] + claim("C02", "Theirs"), CONFLICTS: item.format("C02")}
    first = merged(base, ours, theirs)
    assert first[CONFLICTS] == item.format("C03")
    assert merged(base, first.files, theirs).files == first.files
