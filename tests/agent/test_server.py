"""The MCP server, through the SDK's own client."""

import json
import os
import re
import subprocess
import sys

import pytest
from mcp import StdioServerParameters

import epistemic
from epistemic.agent import language_prompts
from epistemic.agent.ara_tools import ara_tools, project_of
from epistemic.agent.tool_definition import MAX_REPLY, Arguments, Tool
from epistemic.discipline.operations import OPERATIONS

NOTE = {"op": "observe", "content": "Loss spikes follow long documents."}


@pytest.fixture
def serve(connect):
    def start(ara, **rights):
        return connect(ara_tools(epistemic.open(ara), str(ara.parent), **rights))

    return start


def test_the_command_serves_over_stdio(connect, example):
    arguments = ["-m", "epistemic", "mcp", "--ara", "ara"]
    launch = StdioServerParameters(
        command=sys.executable, args=arguments, env=dict(os.environ), cwd=example.parent
    )
    server = connect(launch)
    assert list(server.tools) == ["query", "brief", "validate", "measure", "record"]
    assert "C11|3|hypothesis|One learning rate suits every depth|C10|logic/claims.md:" in server.call(
        "query", text="which claims depend on C06"
    )
    assert "C07 falsified" in server.call("validate", evidence=["new_runs.csv"])


def test_the_tool_list_is_small(serve, example):
    tools = serve(example, as_person=True).tools.values()
    assert len(json.dumps([tool.model_dump(by_alias=True, exclude_none=True) for tool in tools])) <= 8000


def test_every_query_on_the_card_runs(serve, example):
    server = serve(example)
    queries = [
        line.strip().split("    ")[0]
        for line in language_prompts.QUERIES.split("\n")
        if line.startswith("  ")
    ]
    assert len(queries) > 15
    for query in queries:
        assert server.call("query", text=query)


def test_every_operation_on_the_card_is_taken(serve, example):
    batch = [
        json.loads(text) for text in re.findall(r'^  (\{"op".*)', language_prompts.OPERATIONS, re.MULTILINE)
    ]
    assert serve(example).call("record", operations=batch).count(",") >= len(batch) - 1 > 4
    for name, keys in re.findall(r"(\w+) \{(\w[^}]*)\}", language_prompts.OPERATIONS.partition("Also:")[2]):
        required = {key for key, field in OPERATIONS[name].model_fields.items() if field.is_required()}
        assert required - {"data"} <= set(re.findall(r"\w+", keys))


def test_a_write_is_seen_by_the_next_query_and_a_dry_run_is_not(serve, example, files):
    server, before = serve(example), files(example)
    assert "+" in server.call("record", operations=[NOTE], dry_run=True)
    assert files(example) == before
    id = re.search(r"Recorded (O\d+)", server.call("record", operations=[NOTE]))[1]
    assert NOTE["content"] in server.call("query", text=f"show {id}")


def test_read_only_offers_nothing_that_writes(serve, example, files):
    server, before = serve(example, read_only=True), files(example)
    assert all(tool.annotations.read_only_hint for tool in server.tools.values())
    assert "unknown-tool" in server.call("record", operations=[NOTE], refused=True)
    assert "no argument `record`" in server.call(
        "validate", evidence=["new_runs.csv"], record=True, refused=True
    )
    assert "C07 falsified" in server.call("validate", evidence=["new_runs.csv"])
    assert files(example) == before


def test_verdicts_are_recorded_when_asked(serve, example):
    server = serve(example)
    server.call("validate", evidence=["new_runs.csv"], record=True)
    assert "C07" in server.call("query", text="contested claims")


def test_a_proposed_scope_is_accepted_after_a_dry_run(serve, example, files):
    server, before = serve(example), files(example)
    accepting = {"evidence": ["new_runs.csv"], "accept": "C07=layers"}
    assert "A dry run" in server.call("validate", **accepting, dry_run=True)
    assert "Leave `only` out" in server.call("validate", **accepting, only=["C01"], refused=True)
    assert "no argument `accept`" in serve(example, read_only=True).call(
        "validate", **accepting, refused=True
    )
    assert files(example) == before
    assert "narrowed" in server.call("validate", **accepting)
    assert "layers <= 24" in server.call("query", text="claims where id = C07 with holds_when")
    assert "user" not in server.call("query", text="nodes order by id desc limit 1 with provenance")


@pytest.mark.parametrize(
    "operation",
    [
        NOTE | {"provenance": "user"},
        {"op": "revise", "id": "C07", "set": {"status": "refuted"}, "signal": "user-directive"},
        {"op": "taste", "id": "C07", "text": "I like it."},
    ],
)
def test_a_persons_word_needs_leave_at_launch(serve, example, operation):
    assert "not-a-person" in serve(example).call("record", operations=[operation], refused=True)
    assert "Recorded" in serve(example, as_person=True).call("record", operations=[operation])


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("query", {"text": "which claims depend on C6O"}, "Did you mean C06?"),
        ("query", {"query": "claims"}, "query takes text, skip"),
        ("query", {}, "`text`: field required"),
        ("query", {"text": "x" * 100_000}, "4,000"),
        ("record", {"operations": [NOTE], "dryrun": True}, "Did you mean dry_run?"),
        ("record", {"operations": [NOTE, {"op": "delete"}]}, "operation 2 of 2"),
        ("brief", {"tokens": 10**6}, "10000"),
        ("validate", {"evidence": ["new_runs.csv"], "checks": {"C07": "lr > 1"}}, "falsified_when"),
    ],
)
def test_a_refusal_arrives_with_its_hint(serve, example, files, tool, arguments, told):
    before = files(example)
    reply = serve(example).call(tool, refused=True, **arguments)
    assert told in reply and len(reply) <= MAX_REPLY
    assert files(example) == before


def test_a_fault_does_not_end_the_server(connect):
    server = connect(
        [Tool("fail", "", Arguments, lambda _: 1 / 0), Tool("work", "", Arguments, lambda _: "done")]
    )
    assert "internal-error" in server.call("fail", refused=True)
    assert server.call("work") == "done"


def test_nothing_outside_the_project_is_read(serve, example, tmp_path):
    outside = tmp_path / "outside.csv"
    outside.write_text("word\nhidden\n")
    (example.parent / "link.csv").symlink_to(outside)
    server = serve(example)
    for path in (str(outside), "../outside.csv", "link.csv", "..", "-"):
        assert "hidden" not in server.call("validate", evidence=[path], refused=True)
    checks = {"C07": {"falsified_when": 'word != ""', "tested_on": str(outside)}}
    assert "hidden" not in server.call("validate", checks=checks, only=["C07"])


def test_a_quote_is_not_looked_for_outside_the_project(serve, make_ara, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / "notes.md").write_text("the words\n")
    ara = make_ara({"logic/claims.md": "## C01: A\n- **Sources**: x ← notes.md «the words»\n"}, "project/ara")
    assert "verified" in str(epistemic.open(ara).query("why C01").rows[0])
    assert "quote, external" in serve(ara).call("query", text="why C01")


def test_the_project_is_never_the_home_folder_unasked(example, tmp_path, monkeypatch):
    store = epistemic.open(example)
    monkeypatch.chdir(tmp_path)
    assert project_of(store) == str(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert project_of(store) == str(example.parent)
    monkeypatch.setenv("HOME", str(example.parent))
    assert project_of(store) == str(example)
    assert project_of(store, str(tmp_path)) == str(tmp_path)


def test_a_long_answer_comes_in_pages_that_lose_no_row(serve, make_ara):
    claims = "".join(f"## C{n}: Claim number {n} of a great many\n\n" for n in range(1, 501))
    server, seen, skip = serve(make_ara({"logic/claims.md": claims})), [], 0
    while skip is not None:
        reply = server.call("query", text="claims", skip=skip)
        assert len(reply) <= MAX_REPLY and "500 claims" in reply
        seen += re.findall(r"^C(\d+)\|", reply, re.MULTILINE)
        skip = (more := re.search(r"Left out .* skip=(\d+)", reply)) and int(more[1])
    assert seen == [str(n) for n in range(1, 501)]
    assert "only 500 rows" in server.call("query", text="claims", skip=500)


def test_one_huge_entry_is_cut_and_says_so(serve, make_ara):
    server = serve(make_ara({"logic/claims.md": f"## C01: Long\n- **Statement**: {'word ' * 9000}\n"}))
    reply = server.call("query", text="show C01")
    assert len(reply) <= MAX_REPLY and "Left out the last" in reply


def test_what_could_not_be_read_is_told(serve, make_ara):
    server = serve(make_ara({"logic/claims.md": "## C01: A\n", "trace/exploration_tree.yaml": "tree: [\n"}))
    assert "invalid-yaml" in server.call("query", text="claims")
    assert "invalid-yaml" in server.call("brief")


@pytest.mark.parametrize("arguments", [["--help"], ["query", "claims"], ["ask", "why"], ["setup"]])
def test_other_commands_load_neither_sdk(example, arguments):
    program = (
        "import sys, epistemic.cli.main as m; assert m.main() == 0; print(*sys.modules, file=sys.stderr)"
    )
    run = [sys.executable, "-c", program, *arguments]
    loaded = subprocess.run(run, cwd=example.parent, capture_output=True, text=True, check=True).stderr
    assert not {"mcp", "anthropic"} & set(loaded.split())
