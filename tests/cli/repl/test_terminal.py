import os
import signal
import sqlite3
import threading
from contextlib import closing

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

import epistemic
from epistemic.cli.repl.line_handling import Conversation
from epistemic.cli.repl.terminal import cancelling, read_from_terminal

CTRL_C, CTRL_D = "\x03", "\x04"


@pytest.fixture(autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


def type_in(store, keys):
    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):
        keyboard.send_text(keys)
        read_from_terminal(Conversation(store, "table"))


def test_neither_ctrl_c_nor_an_error_ends_it_and_queries_are_kept(example, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    with epistemic.open(example) as store:
        type_in(store, f"nodes{CTRL_C}show C6O\rrefuted claims\r{CTRL_D}")
    out, err = capsys.readouterr()
    assert err.split("\n")[0] == " " * len("epistemic> show ") + "^^^"
    assert "C08" in out and "N01" not in out
    assert "refuted claims" in (tmp_path / "epistemic/history").read_text()


def test_a_cancelled_query_returns_to_the_prompt(example, capsys, monkeypatch):
    with epistemic.open(example) as store:
        query = store.query
        monkeypatch.setattr(
            type(store),
            "query",
            lambda _, text: signal.raise_signal(signal.SIGINT) if text == "nodes" else query(text),
        )
        type_in(store, "nodes\rrefuted claims\rexit\r")
    out, err = capsys.readouterr()
    assert "Cancelled." in err and "C08" in out


def test_ctrl_c_stops_sql_that_is_running():
    slow = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1e8) SELECT max(i) FROM n"
    )
    ctrl_c = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with (
        closing(sqlite3.connect(":memory:")) as database,
        pytest.raises(KeyboardInterrupt) as stop,
        cancelling(database.interrupt),
    ):
        ctrl_c.start()
        database.execute(slow)
    assert "interrupted" in str(stop.value.__context__)
