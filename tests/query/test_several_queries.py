"""Several queries in one call, at the command line and through the agent's tool."""

import json

import pytest

import epistemic
from epistemic.agent.ara_tools import query_tool
from epistemic.agent.tool_definition import call
from epistemic.cli.main import main
from epistemic.query.language.query_splitting import queries_in


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("claims; why C01;", ["claims", "why C01"]),
        ("claims;", ["claims;"]),
        (
            "find \"a; b\"; find 'c; d'; claims with [x;y]",
            ['find "a; b"', "find 'c; d'", "claims with [x;y]"],
        ),
        ("what didn't work; what's open", ["what didn't work", "what's open"]),
    ],
)
def test_a_semicolon_outside_quotes_parts_queries(text, queries):
    assert queries_in(text) == queries


def test_the_command_answers_each_and_fails_if_any_is_refused(example, capsys):
    assert main(["query", "refuted claims; show C99; count claims", "--ara", str(example), "--json"]) == 2
    first, second, third = map(json.loads, capsys.readouterr().out.splitlines())
    assert len(first["rows"]) == 2 and second["error"]["code"] == "unknown-id" and third["rows"]
    assert main(["query", "refuted claims; count claims", "--ara", str(example)]) == 0
    assert "\n\n> count claims\n" in capsys.readouterr().out
    assert main(["query", "claims; nodes", "--ara", str(example), "--format", "csv"]) == 2


def test_the_tool_answers_each_within_one_bound(example):
    with epistemic.open(example) as store:
        tool = query_tool(store)
        reply = call([tool], "query", {"text": "show C99; refuted claims"})
        assert not reply.refused and "unknown-id" in reply.text and "> refuted claims\n" in reply.text
        long = call([tool], "query", {"text": "show (entries);" * 7 + "count claims"})
        assert len(long.text) <= tool.room and long.text.endswith("11 claims")
        assert call([tool], "query", {"text": "claims;" * 9}).refused
        assert call([tool], "query", {"text": "show C98; show C99"}).refused
