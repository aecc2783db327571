import json
import re
from contextlib import ExitStack

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError

import epistemic
from epistemic.agent.ara_tools import ara_tools
from epistemic.agent.mcp_prompts import PROMPTS, prompt_text
from epistemic.agent.mcp_server import server_for


@pytest.fixture
def store(example):
    with epistemic.open(example) as store:
        yield store


@pytest.fixture
def client(store, example):
    """`client()` connects, and gives a function that calls a method of the SDK's client."""

    def connect(read_only=False):
        server = server_for(ara_tools(store, str(example.parent), read_only=read_only), store=store)
        session = stack.enter_context(portal.wrap_async_context_manager(Client(server)))
        return lambda method, *arguments: portal.call(getattr(session, method), *arguments)

    with start_blocking_portal() as portal, ExitStack() as stack:
        yield connect


def test_each_listed_resource_can_be_read(client):
    ask = client()
    texts = {
        each.name: ask("read_resource", each.uri).contents[0].text for each in ask("list_resources").resources
    }
    assert "C06" in texts.pop("brief") and "0 errors" in texts.pop("check")
    assert "C06" in texts and all(text.startswith(name) for name, text in texts.items())
    [template] = ask("list_resource_templates").resource_templates
    assert ask("read_resource", template.uri_template.format(id="O02")).contents[0].text.startswith("O02")


def test_resources_follow_the_files(client, example):
    ask = client()
    ask("read_resource", "epistemic://check")
    with (example / "logic/claims.md").open("a") as claims:
        claims.write("\n## C77: New\n- **Dependencies**: C99\n")
    assert "C99" in ask("read_resource", "epistemic://check").contents[0].text
    assert "C77" in [each.name for each in ask("list_resources").resources]


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        (("read_resource", "epistemic://entry/C99"), "unknown-id"),
        (("read_resource", "epistemic://entry/C06%22%2C%20%22C07"), "unknown-id"),
        (("read_resource", "epistemic://other"), "unknown-resource"),
        (("get_prompt", "review"), "unknown-prompt"),
        (("get_prompt", "review-rigor", {"claim": "C06"}), "invalid-arguments"),
    ],
)
def test_refusals(client, request_, code):
    with pytest.raises(MCPError, match=code):
        client()(*request_)


@pytest.mark.parametrize("read_only", [False, True])
def test_prompts_end_in_record_validate_and_check_with_the_tools_on_offer(client, read_only):
    ask = client(read_only)
    tools, prompts = {tool.name for tool in ask("list_tools").tools}, ask("list_prompts").prompts
    assert len(prompts) == 4
    for prompt in prompts:
        [message] = ask("get_prompt", prompt.name, {prompt.arguments[0].name: "{C06}"}).messages
        text = message.content.text
        assert "{C06}" in text and set(re.findall(r"[Cc]all `(\w+)`", text)) <= tools
        record, validate, check = text.splitlines()[-3:]
        assert "record`" in record and "`validate`" in validate and "epistemic://check" in check
        assert ("read-only" in record) is read_only


def test_the_examples_in_the_prompts_run(store):
    text = "\n".join(prompt_text(name, {}, ["record"]) for name in PROMPTS)
    examples = re.findall(r"`([^`]*)`", text)
    operations = [json.loads(example) for example in examples if example.startswith("{")]
    queries = [each for each in examples if " " in each and not each.startswith(("{", "epistemic"))]
    assert len(queries) == 6 and all(store.query(query).summary for query in queries if "show" not in query)
    assert len(store.query("show C06")) and len(store.record(operations).ids) == 3
