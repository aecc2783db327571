import json

import pytest

import epistemic
from epistemic.cli.repl.line_handling import Conversation

CLAIMS = "logic/claims.md"


def replies(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def test_a_pipe_gets_a_line_for_each_query_and_an_error_never_ends_it(cli, example):
    lines = (
        b"\xef\xbb\xbfhow many claims\r\n\n# a remark\nshow C6O\nshow \xff\nhow many dead ends\nexit\nclaims"
    )
    outcome = cli("--ara", example, "--json", stdin=lines)
    first, slip, not_text, last = replies(outcome)
    assert (outcome.code, first["rows"], last["rows"]) == (0, [{"count": 11}], [{"count": 3}])
    assert slip == cli("query", "show C6O", "--ara", example, "--json").json
    assert not_text["error"]["code"] == "syntax"


def test_it_sees_edits_as_they_happen(make_ara, capsys):
    with epistemic.open(make_ara({CLAIMS: "## C01: Tea\n"})) as store:
        conversation = Conversation(store, "table")
        assert not conversation.reply("show C02")
        make_ara({CLAIMS: "## C01: Tea\n\n## C02: Coffee\n"})
        assert conversation.reply("show C02")
    assert "Coffee" in capsys.readouterr().out


def test_a_warning_is_spelt_out_once_then_counted(cli, make_ara):
    ara = make_ara(
        {CLAIMS: "## C01: Tea\n", "trace/exploration_tree.yaml": 'tree:\n- id: N01\n  title: "a "b"\n'}
    )
    _, out, err = cli("repl", "--ara", ara, stdin="claims\nclaims\n")
    assert err.count("invalid-yaml") == 1
    assert out.count("1 earlier warning still applies") == 1


def test_a_test_line_runs_the_falsifier(cli, example, monkeypatch):
    monkeypatch.chdir(example.parent)
    [reply] = replies(cli("--json", stdin='TEST C07 against "new_runs.csv"\n'))
    assert reply["verdicts"][0]["verdict"] == "falsified"


def examples_that_run(cli, *where):
    [examples] = replies(cli("repl", *where, "--json", stdin="help\n"))
    queries = [row["query"] for row in examples["rows"] if "FILE" not in row["query"]]
    answers = replies(cli("repl", *where, "--json", stdin="\n".join(queries)))
    assert [answer["error"] for answer in answers if "error" in answer] == []
    return dict(zip(queries, answers, strict=True))


def test_help_uses_this_aras_own_ids(cli, make_ara):
    ara = make_ara({CLAIMS: "## K7: Alone\n\n## K8: Tea\n\n## K9: Cups\n- **Dependencies**: [K8]\n"})
    assert examples_that_run(cli, "--ara", ara)["which claims depend on K8"]["rows"][0]["id"] == "K9"


@pytest.mark.parametrize("claims", ["", "## C01: 茶\n- **Tags**: green tea\n"])
def test_help_runs_on_a_bare_ara(cli, make_ara, claims):
    assert "claims" in examples_that_run(cli, "--ara", make_ara({CLAIMS: claims}))


def test_help_names_the_ara_where_there_are_several(cli, example, tmp_path):
    for name in ("one", "two"):
        cli("import", example, "--name", name, "--store", tmp_path / "store.db")
    assert "show one:C01" in examples_that_run(cli, "--store", tmp_path / "store.db")


def test_help_takes_a_topic(cli, example):
    [reply] = replies(cli("--ara", example, "--json", stdin="help why\n"))
    assert [row["query"] for row in reply["rows"]] == ["why C01"]


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("brief", "`epistemic brief`"),
        ('epistemic observe "x"', "`epistemic observe`"),
        ("query why", "alone"),
        ("epistemic validate new_runs.csv --only C07", "test C07 against"),
        ("test C07 against new_runs.csv", 'test C07 against "runs.csv"'),
    ],
)
def test_a_command_of_the_shell_is_told_apart(cli, example, line, advice):
    [reply] = replies(cli("--ara", example, "--json", stdin=line))
    assert advice in reply["error"]["hint"] and not reply["error"].get("passages")
