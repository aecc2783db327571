"""A scripted stand-in for the Messages API, on loopback, and an MCP client. No test reaches further."""

import json
import os
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client

from epistemic.agent.claude_client import REPLY_TOKENS
from epistemic.agent.mcp_server import server_for


class Stub(HTTPServer):
    """Answers each request with the next step of its script, and keeps the requests."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [], []

    def says(self, *blocks, stop_reason=None, usage=(100, 20), streamed=True):
        """A block is text, a dict to give as JSON, or a call: (tool, arguments)."""
        content = []
        for block in blocks:
            if isinstance(block, tuple):
                id = f"toolu_{len(self.script)}_{len(self.requests)}_{len(content)}"
                content.append({"type": "tool_use", "id": id, "name": block[0], "input": block[1]})
            else:
                content.append(
                    {"type": "text", "text": block if isinstance(block, str) else json.dumps(block)}
                )
        calls = any(block["type"] == "tool_use" for block in content)
        message = {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": "stub",
            "content": content,
            "stop_reason": stop_reason or ("tool_use" if calls else "end_turn"),
            "usage": {"input_tokens": usage[0], "output_tokens": usage[1]},
        }
        self.script.append((200, list(events_of(message)) if streamed else message))

    def is_cut_off(self, *blocks):
        """On the first try and on the second."""
        for _ in REPLY_TOKENS:
            self.says(*blocks, stop_reason="max_tokens")

    def breaks_off(self, *last_events):
        self.says("Half a reply")
        self.script[-1] = (200, [*self.script[-1][1][:3], *last_events])

    def fails(self, status, message="no", times=1):
        self.script += [(status, {"type": "error", "error": {"type": "error", "message": message}})] * times

    def heard(self, number=-1):
        """The text of what one request added to its dialogue."""
        blocks = self.requests[number]["messages"][-1]["content"]
        return "\n".join(block.get("text") or block["content"] for block in blocks)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        fault = breach_in(request) or (None if self.server.script else "the script has ended")
        status, body = (400, {"error": {"message": fault}}) if fault else self.server.script.pop(0)
        streamed = isinstance(body, list)
        data = ("".join(map(as_event, body)) if streamed else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", "text/event-stream" if streamed else "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def events_of(message):
    usage = message["usage"]
    start = {"content": [], "stop_reason": None, "usage": usage | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | start}
    for index, block in enumerate(message["content"]):
        if block["type"] == "text":
            empty, delta = {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            text = json.dumps(block["input"])[: -2 if message["stop_reason"] == "max_tokens" else None]
            empty, delta = {"input": {}}, {"type": "input_json_delta", "partial_json": text}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": {"output_tokens": usage["output_tokens"]}}
    yield {"type": "message_stop"}


def as_event(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def breach_in(request):
    """The API's own rules: no empty message, and each call answered first thing in the next one."""
    calls = []
    for message in request["messages"]:
        blocks = message["content"]
        if not blocks:
            return "a message is empty"
        if any("parsed_output" in block for block in blocks):
            return "a block has a key that only the SDK knows"
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if results != calls or any(block["type"] != "tool_result" for block in blocks[: len(calls)]):
            return "tool_use and tool_result blocks do not pair up"
        calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
    return None


@pytest.fixture(autouse=True)
def no_real_service(monkeypatch):
    for name in list(os.environ):
        if name.startswith("ANTHROPIC_") or name.lower().endswith("_proxy") or name == "EPISTEMIC_MODEL":
            monkeypatch.delenv(name)


@pytest.fixture
def claude(no_real_service, monkeypatch):
    """The product hands these two variables to the SDK as `api_key` and `base_url`."""
    with Stub() as stub:
        threading.Thread(target=stub.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("ANTHROPIC_API_KEY", "stub-key")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", stub.url)
        monkeypatch.setattr("epistemic.agent.claude_client._SECONDS_BEFORE_EACH_TRY", (0, 0, 0))
        yield stub
        stub.shutdown()


@pytest.fixture
def connect():
    """`connect(tools or a command)` gives the SDK's own client, to call without `await`."""

    class Connection:
        def __init__(self, server):
            server = server_for(server) if isinstance(server, list) else server
            self.client = stack.enter_context(portal.wrap_async_context_manager(Client(server)))
            self.tools = {tool.name: tool for tool in portal.call(self.client.list_tools).tools}

        def contents(self, tool, /, **arguments):
            return portal.call(self.client.call_tool, tool, arguments).content

        def call(self, tool, /, refused=False, **arguments):
            result = portal.call(self.client.call_tool, tool, arguments)
            [content] = result.content
            assert result.is_error == refused, content.text
            assert result.structured_content is None
            return content.text

    with start_blocking_portal() as portal, ExitStack() as stack:
        yield Connection


@pytest.fixture
def files():
    """The bytes of each file under a folder."""
    return lambda folder: {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and ".epistemic" not in path.parts
    }
