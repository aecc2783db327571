import http.client
import threading
from contextlib import ExitStack
from typing import NamedTuple
from urllib.parse import urlencode

import pytest

import epistemic
from epistemic.cli.output import refusal_for
from epistemic.web.http_server import Viewer


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    data: bytes

    @property
    def text(self):
        return self.data.decode()


class Served:
    def __init__(self, viewer):
        self.url, self.port = viewer.url, viewer.server_address[1]

    def get(self, route="/", method="GET", headers=None, **parameters):
        connection = http.client.HTTPConnection("127.0.0.1", self.port)
        try:
            connection.request(method, f"{route}?{urlencode(parameters)}", headers=headers or {})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def page(self, **parameters):
        reply = self.get(**parameters)
        assert reply.status == 200, reply.text
        return reply.text


@pytest.fixture
def serve():
    """`serve(folder_or_store)` starts a viewer on a free port of loopback."""
    with ExitStack() as stack:

        def start(place):
            store = stack.enter_context(epistemic.open(place))
            viewer = stack.enter_context(Viewer(store, 0, refusal_for))
            threading.Thread(target=viewer.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(store.workspace.turn.acquire)
            stack.callback(viewer.shutdown)
            return Served(viewer)

        yield start


@pytest.fixture
def markup():
    return """</template></script></title>"'><img src=x onerror=window.ran=1><script>window.ran=1</script>"""


@pytest.fixture
def marked_up(make_ara, markup):
    """An ARA with markup wherever people write, and a figure with a script in it."""
    claims = f"""# Claims

## C01: {markup}
- **Statement**: {markup} [a link](javascript:window.ran=1) ![a picture](/elsewhere.png)
- **Conditions**: {markup}
- **Falsified when**: `{markup}`
- **Sources**: [x ← {markup} «{markup}» [result]]
- **Status**: {markup}
- **Proof**: [evidence/figures/plot.svg, evidence/report.html]
- **Tags**: {markup}

## C02: A plain claim
- **Status**: supported
- **Dependencies**: [C01]
"""
    node = f"id: N01\n    type: dead_end\n    title: >\n      {markup}\n    lesson: >\n      {markup}"
    picture = '<svg xmlns="http://www.w3.org/2000/svg" width="40"><script>window.ran=1</script></svg>'
    return make_ara(
        {
            "PAPER.md": f"# {markup}\n",
            "logic/claims.md": claims,
            "trace/exploration_tree.yaml": f"tree:\n  - {node}\n",
            "evidence/figures/plot.svg": picture,
            "evidence/report.html": "<script>window.ran=1</script>",
        }
    )
