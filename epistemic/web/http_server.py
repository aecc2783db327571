"""The viewer over HTTP: on loopback, for reading, and only for a browser that came to it by that name."""

import re
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from epistemic.api import Store
from epistemic.model.diagnostics import EpistemicError
from epistemic.web.routes import Address, Site
from epistemic.web.template_rendering import asset, render

# Any port, since a tunnel may change it. Another name is a web site that has rebound itself to loopback.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self';"
    " form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# An SVG that is opened by itself is a document. In a sandbox it runs no script and has no origin.
_FIGURE_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:"
_HTML, _TEXT = "text/html; charset=utf-8", "text/plain; charset=utf-8"
_ASSETS = {"/viewer.css": "text/css; charset=utf-8", "/viewer.js": "text/javascript; charset=utf-8"}


class HttpResponse(NamedTuple):
    status: HTTPStatus
    type: str
    body: str | bytes
    policy: str = _PAGE_POLICY


class Viewer(ThreadingHTTPServer):
    def __init__(self, store: Store, port: int, refusal_for: Callable[[Exception], EpistemicError]) -> None:
        """Port 0 is any that is free. `refusal_for` turns any exception into a message."""
        self.site, self.refusal_for = Site(store), refusal_for
        super().__init__(("127.0.0.1", port), _Request)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/"

    def server_bind(self) -> None:
        """HTTPServer's own also asks the network for this machine's name."""
        TCPServer.server_bind(self)

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a browser may leave before its answer
            super().handle_error(request, client_address)

    def reply(self, target: str) -> HttpResponse:
        path, _, query = target.partition("?")
        asked = dict(parse_qsl(query))
        if any("\0" in value for value in asked.values()):
            return HttpResponse(HTTPStatus.BAD_REQUEST, _TEXT, "An address can't hold a null character.")
        try:
            if path == "/":
                address = Address(*(asked.get(name, "") for name in Address._fields))
                return HttpResponse(HTTPStatus.OK, _HTML, self.site.page(address))
            if path == "/version":
                return HttpResponse(HTTPStatus.OK, _TEXT, self.site.version())
            if path in _ASSETS:
                return HttpResponse(HTTPStatus.OK, _ASSETS[path], asset(path[1:]))
            if path == "/figure" and (
                figure := self.site.figure(asked.get("ara", ""), asked.get("path", ""))
            ):
                return HttpResponse(HTTPStatus.OK, *figure, _FIGURE_POLICY)
        except Exception as fault:
            error = self.refusal_for(fault)
            status = HTTPStatus.NOT_FOUND if error.code == "unknown-ara" else HTTPStatus.SERVICE_UNAVAILABLE
            return HttpResponse(status, _HTML, render("unavailable.html", error=error))
        return HttpResponse(HTTPStatus.NOT_FOUND, _TEXT, "There is nothing here. The viewer is at /.")


class _Request(BaseHTTPRequestHandler):
    server: Viewer
    timeout = 30

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        if len(hosts) == 1 and _OWN_HOST.fullmatch(hosts[0]):
            self._send(self.server.reply(self.path))
        else:
            self._send(
                HttpResponse(HTTPStatus.FORBIDDEN, _TEXT, f"The viewer answers only at {self.server.url}")
            )

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        self._send(HttpResponse(HTTPStatus.METHOD_NOT_ALLOWED, _TEXT, "The viewer only reads."))

    do_PUT = do_PATCH = do_DELETE = do_POST  # noqa: N815

    def log_message(self, format: str, *args: Any) -> None:
        """Logs nothing: the page polls every second, and the log would push the URL off the screen."""

    def _send(self, reply: HttpResponse) -> None:
        body = reply.body if isinstance(reply.body, bytes) else reply.body.encode(errors="replace")
        self.send_response(reply.status)
        for name, value in {
            "Allow": "GET, HEAD",
            "Cache-Control": "no-store",
            "Content-Length": str(len(body)),
            "Content-Security-Policy": reply.policy,
            "Content-Type": reply.type,
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
