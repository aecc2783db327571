import pytest

CLAIMS = "".join(
    f"## C0{n}: Claim {n}\n- **Statement**: Says {n}.\n- **Status**: {status}\n"
    f"- **Falsification criteria**: Not {n}.\n\n"
    for n, status in enumerate(["supported", "testing", "hypothesis", "hypothesis", "refuted"], 1)
)


def drafts(**clauses):
    rows = [
        {"id": id, "reason": "It fits.", "holds_when": None, "falsified_when": c} for id, c in clauses.items()
    ]
    return {"drafts": rows}


@pytest.fixture
def ara(make_ara, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs.csv").write_text("arm,final loss\na: #1,2\nb,5\n")
    return make_ara({"logic/claims.md": CLAIMS})


def test_drafts_are_tried_mended_once_and_written_for_review(cli, claude, ara, files):
    before = files(ara)
    claude.says(
        drafts(C01='[final loss] > 4 and arm != "a: #1"', C02="loss > > 9", C03="lost > 1", C04=None, C77="x")
    )
    claude.says(drafts(C02="[final loss] > 9", C03="arm > 1", C01="true"))
    outcome = cli("formalize", "runs.csv", "--json")
    assert "[final loss]" in claude.heard(0) and "Says 4." in claude.heard(0) and "C05" not in claude.heard(0)
    assert "C02" in claude.heard(1) and "C03" in claude.heard(1) and "C01" not in claude.heard(1)
    outcomes = {draft["id"]: draft["outcome"] for draft in outcome.json["drafts"]}
    assert outcomes == {"C01": "falsified", "C02": "survived", "C03": "unusable", "C04": "undrafted"}
    verdicts = cli("validate", "runs.csv", "--checks", "checks.yaml", "--json").json["verdicts"]
    assert [verdict["verdict"] for verdict in verdicts] == ["falsified", "survived", *["unchecked"] * 3]
    assert files(ara) == before


def test_claudes_words_stay_comments(cli, claude, ara):
    said = drafts(C01=None, C02="x\nC03: {falsified_when: 'true'}")
    said["drafts"][0]["reason"] = "No.\nC01: {falsified_when: 'true'}\u2028C04: {falsified_when: 'true'}"
    claude.says(said)
    claude.says(drafts())
    assert "No draft came back" in cli("formalize", "runs.csv").out
    verdicts = cli("validate", "runs.csv", "--checks", "checks.yaml", "--json").json["verdicts"]
    assert {verdict["verdict"] for verdict in verdicts} == {"unchecked"}


@pytest.fixture
def many(ara):
    ids = [f"C{number:02}" for number in range(1, 28)]
    text = "".join(f"## {id}: T\n- **Statement**: S.\n- **Falsification**: F.\n\n" for id in ids)
    (ara / "logic/claims.md").write_text(text)
    return ids


def test_a_failure_keeps_the_earlier_batches(cli, claude, ara, many):
    claude.says(drafts(**dict.fromkeys(many[:20], "[final loss] > 9")))
    claude.fails(529, times=3)
    outcome = cli("formalize", "runs.csv", "--json")
    assert (outcome.code, outcome.json["remaining"]) == (2, many[20:])
    assert "no-service" in outcome.err and "--only C21,C22" in outcome.err
    assert (ara.parent / "checks.yaml").read_text().count("falsified_when:") == 20


def test_a_batch_that_is_cut_off_is_asked_for_in_smaller_ones(cli, claude, many):
    claude.says(drafts(**dict.fromkeys(many[:20], "[final loss] > 9")))
    claude.is_cut_off('{"drafts": [')
    for ids in (many[20:25], many[25:]):
        claude.says(drafts(**dict.fromkeys(ids, "[final loss] > 9")))
    outcome = cli("formalize", "runs.csv", "--json")
    assert (outcome.code, [draft["outcome"] for draft in outcome.json["drafts"]]) == (0, ["survived"] * 27)


def test_a_failed_correction_keeps_the_first_drafts(cli, claude, ara):
    claude.says(drafts(C01="[final loss] > 9", C02="lost > 1"))
    claude.is_cut_off('{"drafts": [')
    outcomes = [draft["outcome"] for draft in cli("formalize", "runs.csv", "--json").json["drafts"]]
    assert outcomes[:2] == ["survived", "unusable"]


def test_a_cut_off_reply_writes_nothing(cli, claude, ara):
    claude.is_cut_off('{"drafts": [')
    assert cli("formalize", "runs.csv", "--json").json["error"]["code"] == "reply-cut-off"
    assert not (ara.parent / "checks.yaml").exists()


@pytest.mark.parametrize(
    "arguments",
    [
        ["gone.csv"],
        ["runs.csv", "--out", "runs.csv"],
        ["runs.csv", "--out", "no/c.yaml"],
        ["runs.csv", "--only", "C9"],
    ],
)
def test_what_is_bound_to_fail_is_refused_before_claude_is_asked(cli, claude, ara, arguments):
    assert (cli("formalize", *arguments).code, claude.requests) == (2, [])


def test_with_no_key_it_points_to_the_blank_draft(cli, ara):
    assert "--draft" in cli("formalize", "runs.csv", "--json").json["error"]["hint"]
