"""`check --fix` corrects a source whose quote stands in exactly one other place, and no other source."""

import pytest

import epistemic

CLAIMS = "logic/claims.md"
FILES = {
    "trace/exploration_tree.yaml": (
        "tree:\n- {id: N01, type: experiment, title: Cups, result: Both cups cooled alike}\n"
        "- {id: N02, type: experiment, title: Lids, result: The lid kept six degrees. Done twice}\n"
        "- {id: N03, type: experiment, title: Foil, result: The foil tore. Done twice}\n"
    ),
    "evidence/log.txt": "start\nseen again\nwarm after\nten minutes\nseen again\nend\n",
}


def ara_citing(make_ara, *sources):
    listed = "".join(f"\n  - gap ← {source} [result]" for source in sources)
    return make_ara(
        FILES | {CLAIMS: f"## C01: Tea\n- **Statement**: Steam is the cause.\n- **Sources**:{listed}\n"}
    )


@pytest.mark.parametrize(
    ("source", "place"),
    [
        ("trace:N01 «kept six degrees»", "trace/exploration_tree.yaml:N02"),
        ("trace:N09 «the lid ... six degrees»", "trace/exploration_tree.yaml:N02"),
        ("evidence/log.txt:1 «warm after ten minutes»", "evidence/log.txt:3"),
        ("trace:N01 «warm after ten minutes»", "evidence/log.txt"),
        ("trace:N02 «kept six degrees»", None),
        ("trace:N01 «Done twice»", None),
        ("evidence/log.txt:1 «seen again»", None),
        ("trace:N01 «kept nine degrees»", None),
        ("trace:N01 «Steam is the cause»", None),
        ("trace:N01 «kept six degrees» «cooled alike»", None),
    ],
)
def test_only_a_quote_with_one_other_place_is_moved(make_ara, source, place):
    with epistemic.open(ara_citing(make_ara, source, "trace:N01 «never said»")) as store:
        report = store.fix()
        wanted = f"{place} {source.partition(' ')[2]}" if place else source
        assert store.get("C01").sources == [
            f"gap ← {wanted} [result]",
            "gap ← trace:N01 «never said» [result]",
        ]
        assert len(report.fixed) == len(store.query("revisions")) == bool(place)
        assert store.fix().fixed == []


def test_a_dry_run_shows_what_the_fix_then_does(cli, make_ara):
    folder = ara_citing(make_ara, "trace:N01 «kept six degrees»")
    before, options = (folder / CLAIMS).read_text(), ("--ara", folder, "--json")
    dry = cli("check", "--fix", "--dry-run", *options).json
    assert cli("check", "--fix", "--ignore", "quote-not-found", *options).json["fixed"] == []
    assert (folder / CLAIMS).read_text() == before
    assert "exploration_tree.yaml:N02" in dry.pop("diff")
    assert cli("check", "--fix", *options).json == dry
    assert [found["code"] for found in dry["fixed"]] == ["quote-not-found"]
    assert "quote-not-found" not in str(cli("check", *options).json)


def test_official_findings_fail_the_check_until_they_are_fixed(cli, make_ara):
    options = ("--ara", make_ara({"trace/exploration_tree.yaml": "tree:\n"}))
    assert [cli("check", *flags, *options).code for flags in ([], ["--official"], ["--dry-run"])] == [0, 1, 2]
    assert "fixed official-tree" in cli("check", "--official", "--fix", *options).out
    assert cli("check", "--official", "--strict", *options).code == 0
