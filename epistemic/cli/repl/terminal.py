"""The REPL in a terminal: line editing, history and Ctrl-C."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style

from epistemic.cli.output import paint, say, wants_colour
from epistemic.cli.repl.completion import QueryCompleter
from epistemic.cli.repl.highlighting import STYLES, QueryLexer
from epistemic.cli.repl.line_handling import PROMPT, Conversation, is_blank_or_comment, is_exit_command
from epistemic.export.table_rendering import cell, cut

_WIDEST_NAMES = 40


def read_from_terminal(conversation: Conversation) -> None:
    session: PromptSession[str] = PromptSession(
        [("class:prompt", PROMPT)],
        history=_history(),
        auto_suggest=AutoSuggestFromHistory(),
        lexer=QueryLexer(),
        style=Style.from_dict(STYLES),
        color_depth=None if wants_colour(sys.stdout) else ColorDepth.MONOCHROME,
    )
    names = cut(cell(", ".join(conversation.store.names)), _WIDEST_NAMES) or "an empty store"
    say(paint(f"Asking {names}. Type help for examples; Tab completes, Ctrl-D leaves.", "aside"))
    while True:
        try:
            line = session.prompt(completer=QueryCompleter(conversation.store))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        if is_exit_command(line):
            return
        if is_blank_or_comment(line):
            continue
        try:
            with cancelling(conversation.store.workspace.interrupt):
                conversation.reply(line, PROMPT)
        except KeyboardInterrupt:
            say("\nCancelled.", sys.stderr)


@contextmanager
def cancelling(interrupt: Callable[[], None]) -> Iterator[None]:
    """Has Ctrl-C call `interrupt` from another thread.

    Python raises KeyboardInterrupt only once a call into the database returns, but it writes to
    the wake-up socket at once.
    """
    listener, wakeup = socket.socketpair()
    wakeup.setblocking(False)

    def watch() -> None:
        while signals := listener.recv(64):
            if signal.SIGINT in signals:
                interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    previous = signal.set_wakeup_fd(wakeup.fileno())
    try:
        yield
    finally:
        signal.set_wakeup_fd(previous)
        wakeup.close()
        watcher.join()
        listener.close()


def _history() -> History:
    """The history of typed lines. It is in the user's state folder, since the cache may be deleted."""
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    path = os.path.join(base, "epistemic", "history")
    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        open(path, "ab").close()
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
