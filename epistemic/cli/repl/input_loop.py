"""Feeds the REPL its lines, from a terminal or a pipe."""

import io
import sys

from epistemic.cli.repl.line_handling import Conversation, is_blank_or_comment, is_exit_command


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def read_lines(conversation: Conversation) -> None:
    """Reply to lines until they end."""
    if has_terminal():
        from epistemic.cli.repl.terminal import read_from_terminal

        read_from_terminal(conversation)
        return
    if isinstance(sys.stdin, io.TextIOWrapper):
        # Bytes that are no UTF-8 reach the parser, which refuses their line alone.
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)
    for line in sys.stdin:
        if is_exit_command(line):
            break
        if not is_blank_or_comment(line):
            conversation.reply(line.rstrip("\n"))
