import pytest

import epistemic
from epistemic.audit.standing import standings, would_undermine


def claim(id, status="supported", *lines, proof="the log", **fields):
    fields = {"status": status, "proof": proof} | fields
    written = [
        f"- **{name.replace('_', ' ').capitalize()}**: {text}" for name, text in fields.items() if text
    ]
    return "\n".join([f"## {id}: Tea", *written, *lines, ""])


def unsound(folder, supposing=None):
    with epistemic.open(folder) as store, store.workspace.reading() as view:
        found = would_undermine(view, [view.find(supposing)[0].serial]) if supposing else standings(view)
        if not supposing:  # one entry's standing does not depend on who else was asked about
            for serial, *_ in view.select("e.serial", "e.kind IN ('claim', 'heuristic', 'recipe')"):
                assert standings(view, [serial]) == ({serial: found[serial]} if serial in found else {})
        return {
            head.id: f"{found[head.serial].word}: {found[head.serial].reason}" for head in view.heads(found)
        }


@pytest.fixture
def of(make_ara):
    def run(*claims, tree="", heuristics="", supposing=None):
        files = {"logic/claims.md": "".join(claims), "trace/exploration_tree.yaml": f"tree: [{tree}]\n"}
        return unsound(make_ara(files | {"logic/solution/heuristics.md": heuristics}), supposing)

    return run


def test_a_fallen_premise_undermines_all_above_it(of):
    assert of(
        claim("C01", "Superseded by C02"),
        claim("C02", dependencies="C01"),
        claim("C03", dependencies="C01", conflict="see the log"),
        claim("C04", dependencies="C02, C03"),
        claim("C05", dependencies="C01", acknowledged="[C01]"),
        claim("C06", dependencies="C05, N01"),
        tree="{id: N01, type: dead_end, also_depends_on: [C01]}",
    ) == {
        "C03": "undermined: rests on C01, which is superseded",
        "C04": "undermined: rests on C01, which is superseded, through C03",
    }


def test_a_heuristic_leans_on_a_claim_unless_it_warns_of_it(of):
    heuristics = "## H01: Lid on\n- **Rationale**: By C01.\n- **Sources**: the log\n"
    heuristics += "## H02: Stir\n- **Rationale**: C01 was wrong.\n- **Sources**: the log\n"
    found = of(claim("C01", "refuted"), claim("C02", statement="Unlike C01."), heuristics=heuristics)
    assert found == {"H01": "undermined: leans on C01, which is refuted"}


def test_what_would_be_undermined(of):
    claims = (
        claim("C01", dependencies="C03"),
        claim("C02", "refuted", dependencies="C01"),
        claim("C03", dependencies="C02"),
    )
    found = of(*claims, heuristics="## H01: Lid on\n- **Rationale**: By C03.\n", supposing="C01")
    assert list(found) == ["C03", "H01"]
    assert found["C03"] == "undermined: rests on C01, which would be refuted, through C02"


@pytest.mark.parametrize(
    ("comments", "contested"),
    [
        (["CONFLICT: see N31"], True),
        (["2026-06-29 (#10): POSSIBLE CONTRADICTION flagged (NOT resolved, NOT overwriting)"], True),
        (["Conflict with the second run, to be resolved"], True),
        (["There is an unresolved contradiction with the pilot."], True),
        (["CONFLICT RESOLVED (N34)", "CONFLICT: see N40"], True),
        (["CONFLICT: see N31", "CONFLICT CLEARED"], False),
        (["CONFLICT RESOLVED: N31 was a desync", "CONFLICT: see N31"], False),
        (["conflict resolved"], False),
        (["NO CONTRADICTION with C02"], False),
        (["It is free of any catch-22, and proved by contradiction."], False),
        (["Fixed a merge conflict here."], False),
        (["Conflict of interest: none"], False),
    ],
)
def test_comments_that_flag_a_contradiction(of, comments, contested):
    assert bool(of(claim("C01", "supported", *(f"<!-- {text} -->" for text in comments)))) == contested


@pytest.mark.parametrize(("status", "contested"), [("unresolved", ["C01"]), ("resolved", [])])
def test_a_recorded_contradiction_lasts_until_it_is_resolved(of, status, contested):
    tree = f"{{id: N01, type: decision, status: {status}, contradicts: [C01]}}"
    assert list(of(claim("C01"), tree=tree)) == list(of(claim("C01", conflict="N01"), tree=tree)) == contested


def test_two_beliefs_contest_each_other_while_both_are_held(of):
    assert list(of(claim("C01"), claim("C02", contradicts="C01"))) == ["C01", "C02"]
    assert of(claim("C01", "refuted"), claim("C02", contradicts="C01", conflict="none")) == {}


@pytest.mark.parametrize(
    ("proof", "reason"),
    [
        ("", "cites nothing"),
        ("[pending — the second sweep]", "cites nothing"),
        ("[]", "cites nothing"),
        ("[E07]", "cites only E07, which is not here"),
        ("evidence/gone.md, row 3", "cites only evidence/gone.md, which is not here"),
        ("[N01, evidence/gone.md]", None),
        ("evidence/gone.md, runs/elsewhere.log", None),
        ("None of the runs diverged", None),
        ("Table 2 of the paper", None),
    ],
)
def test_grounds(of, proof, reason):
    assert of(claim("C01", proof=proof), tree="{id: N01}").get("C01") == (reason and f"ungrounded: {reason}")


def test_it_does_not_cry_wolf_on_real_aras(shared):
    found = {folder.name: unsound(folder) for folder in (shared / "aras").iterdir() if folder.is_dir()}
    alarms = [
        (ara, id) for ara in found for id, why in found[ara].items() if not why.startswith("ungrounded")
    ]
    assert alarms == [("ls20", "C02")]
    assert not found["resnet"] | found["nanogpt"]
