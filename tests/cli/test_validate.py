import json
from xml.etree import ElementTree

import pytest

from tests.falsify.judging import write

CLAIMS = """\
## C01: Loss stays low
- **Status**: supported
- **Falsified when**: `loss > 4`
- **Tested on**: `runs/*.csv`

## C02: So we can ship \x1b[31m<it>
- **Falsification**: A user complains.
- **Dependencies**: C01

## C03: Loss is tiny
- **Status**: refuted
- **Falsified when**: `loss > 1`
"""


@pytest.fixture(autouse=True)
def project(make_ara, tmp_path, monkeypatch):
    make_ara({"logic/claims.md": CLAIMS})
    write(tmp_path, "runs/good.csv", "seed,loss\n1,3\n")
    write(tmp_path, "bad.csv", "seed,loss\n1,3\n2,9\n")
    monkeypatch.chdir(tmp_path)


def verdicts(outcome):
    return {verdict["id"]: verdict for verdict in outcome.json["verdicts"]}


def test_a_broken_belief_fails_and_names_what_rests_on_it(cli):
    outcome = cli("validate", "bad.csv", "--json")
    verdict = verdicts(outcome)["C01"]
    assert (outcome.code, verdict["first"]) == (1, {"file": "bad.csv", "line": 3})
    assert [dependent["id"] for dependent in verdict["dependents"]] == ["C02"]
    text = cli("validate", "bad.csv").out
    assert "bad.csv:3  9" in text and "Resting on it: C02" in text and "Prose only: C02" in text


def test_with_no_argument_each_runs_on_its_own_files(cli):
    outcome = cli("validate", "--json")
    assert [v["verdict"] for v in verdicts(outcome).values()] == ["survived", "unchecked", "untested"]
    assert (outcome.code, verdicts(outcome)["C01"]["files"]) == (0, ["runs/good.csv"])


def test_a_claim_already_refuted_fails_only_when_named(cli):
    assert cli("validate", "runs").code == 0
    assert cli("validate", "runs", "--only", "c3").code == 1


@pytest.mark.parametrize("text", ["loss\n9\n", '{"loss": 9}\n', "| loss |\n|---|\n| 9 |\n"])
def test_standard_input(cli, text):
    assert verdicts(cli("validate", "-", "--json", stdin=text))["C01"]["first"]["file"] == "<stdin>"


def test_a_checks_file_overrides_clause_by_clause(cli, tmp_path):
    write(tmp_path, "checks.yaml", "c1:\n  Holds when: seed = 1\n")
    verdict = verdicts(cli("validate", "bad.csv", "--checks", "checks.yaml", "--json"))["C01"]
    assert (verdict["verdict"], verdict["named"], verdict["outside"]["counterexamples"]) == (
        "survived",
        True,
        1,
    )


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("C01:\n  falsifed_when: loss > 1\n", 2, "Did you mean falsified_when?"),
        ("\nCO1: {falsified_when: loss > 1}\n", 2, "Did you mean C01?"),
        ("C01: loss > 1\n", 1, "falsified_when"),
        ("C01: {holds_when: a}\nc1: {holds_when: b}\n", 2, "twice"),
        ("C01:\n  falsified_when: [val loss] > 1\n", 2, "single quotes"),
        ("- C01\n", 1, "ids to clauses"),
    ],
)
def test_a_slip_in_the_checks_file_is_refused(cli, tmp_path, text, line, words):
    outcome = cli("validate", "bad.csv", "--checks", write(tmp_path, "checks.yaml", text), "--json")
    error = outcome.json["error"]
    assert (outcome.code, error["line"]) == (2, line) and words in error["message"] + error["hint"]


def test_prose_is_shown_beside_the_columns_and_stays_text(cli):
    text = cli("validate", "bad.csv", "--only", "C02").out
    assert "A user complains." in text and "loss    3, 9" in text and "\x1b" not in text
    assert text.endswith(": epistemic validate bad.csv --draft\n")


def test_a_draft_runs_as_written_and_when_filled_in(cli, tmp_path):
    assert cli("validate", "bad.csv", "--draft").code == 0
    draft = (tmp_path / "checks.yaml").read_text()
    assert "# Falsification: A user complains." in draft and "#   loss: 3, 9" in draft
    assert cli("validate", "bad.csv", "--checks", "checks.yaml", "--json") == cli(
        "validate", "bad.csv", "--json"
    )
    write(tmp_path, "checks.yaml", draft.replace("\n  falsified_when:", "\n  falsified_when: seed > 1"))
    assert (
        verdicts(cli("validate", "bad.csv", "--checks", "checks.yaml", "--json"))["C02"]["verdict"]
        == "falsified"
    )


@pytest.mark.parametrize("flag", ["--draft", "--junit"])
def test_evidence_mistaken_for_the_output_is_not_overwritten(cli, tmp_path, flag):
    assert cli("validate", flag, "bad.csv").code == 2
    assert (tmp_path / "bad.csv").read_text().startswith("seed")


def test_junit(cli):
    cli("validate", "bad.csv", "--junit", "out/verdicts.xml")
    suite = ElementTree.parse("out/verdicts.xml").find("testsuite")
    assert [case[0].tag for case in suite] == ["failure", "skipped", "skipped"]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "1")


def test_the_repl_tries_a_clause_but_a_query_reads_no_file(cli):
    lines = 'test C01 against "bad.csv"\ntest C02 against "bad.csv" falsified when loss > 10\n'
    replies = map(json.loads, cli("repl", "--json", stdin=lines).out.splitlines())
    assert [[v["verdict"] for v in reply["verdicts"]] for reply in replies] == [["falsified"], ["survived"]]
    assert cli("query", 'test C01 against "bad.csv"').code == 2
