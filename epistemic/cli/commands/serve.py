"""Show the claims, the exploration tree and their growth in a browser.

The page only reads, answers only on this machine, and follows the ARA as it changes.
"""

import errno
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from typing import TYPE_CHECKING

from epistemic.cli.ara_options import add_store_options, open_store
from epistemic.cli.output import plain, print_json, refusal_for, say
from epistemic.model.diagnostics import EpistemicError

if TYPE_CHECKING:
    from epistemic.api import Store
    from epistemic.web.http_server import Viewer

USUAL_PORT = 8741


def configure(parser: ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument(
        "--port",
        type=int,
        metavar="N",
        help=f"0 takes any that is free (default: {USUAL_PORT}, if it is free)",
    )


def run(options: Namespace) -> int:
    if not 0 <= (options.port or 0) < 2**16:
        raise EpistemicError("usage", f"there is no port {options.port}.", "Give one from 0 to 65535.")
    with open_store(options) as store, _listen(store, options.port) as viewer:
        names = store.names  # the first reading imports a folder, with its progress shown here
        if options.json:
            print_json({"url": viewer.url})
        else:
            what = plain(names[0]) if len(names) == 1 else f"{len(names):,} ARAs"
            say(f"Serving {what} at {viewer.url} (Ctrl-C stops it)")
        with suppress(KeyboardInterrupt):
            viewer.serve_forever()
        store.workspace.interrupt()
        store.workspace.turn.acquire()  # no request may be reading when the store closes
    return 0


def _listen(store: "Store", port: int | None) -> "Viewer":
    from epistemic.web.http_server import Viewer

    try:
        return Viewer(store, USUAL_PORT if port is None else port, refusal_for)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return Viewer(store, 0, refusal_for)
        message = f"port {USUAL_PORT if port is None else port} can't be used: {error.strerror}."
        raise EpistemicError("port-unavailable", message, "Give another, or --port 0.") from None
