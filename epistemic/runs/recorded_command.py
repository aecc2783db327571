"""A command as a node records it."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text, texts_in

_SECRET_NAME = re.compile(
    r"(?:TOKEN|SECRET|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(?:^|_|API)KEY|_PAT|_PASS|_PWD|_AUTH)(?:_|$)",
    re.I,
)
_URL_WITH_PASSWORD = re.compile(r"://[^/@:\s]*:[^/@\s]+@")
_SHORTEST_SECRET = 8


class Command(NamedTuple):
    arguments: list[str]
    directory: str
    """Where it runs, as an absolute path."""
    output_patterns: list[str]
    variables: list[str]
    """The environment variables that stand in the arguments as `${NAME}`, in place of their values."""

    @classmethod
    def typed(cls, arguments: Sequence[str], output_patterns: Sequence[str]) -> "Command":
        """A command for the current folder. A secret that the shell put into an argument is taken out."""
        words, variables = list(arguments), []
        for name, value in _secrets():
            if any(value in word for word in words):
                words = [word.replace(value, f"${{{name}}}") for word in words]
                variables.append(name)
        patterns = [
            os.path.relpath(p) if os.path.isabs(p) else p for p in map(os.path.expanduser, output_patterns)
        ]
        return cls(words, os.getcwd(), patterns, variables)

    @classmethod
    def of(cls, node: Entry, ara: str | None) -> "Command | None":
        """None unless the node has a list of arguments. A line of text would need a shell."""
        words = node.fields.get("command")
        if (
            not words
            or not isinstance(words, list)
            or not all(isinstance(w, str | int | float) for w in words)
        ):
            return None
        start = os.path.realpath(ara or os.curdir)
        return cls(
            [as_text(word) or "" for word in words],
            os.path.normpath(os.path.join(start, as_text(node.fields.get("directory")) or os.curdir)),
            texts_in(node.fields.get("output_patterns")),
            texts_in(node.fields.get("variables")),
        )

    def as_fields(self, ara: str | None) -> dict[str, Any]:
        """The directory is given from the ARA's folder, so that it holds in another checkout."""
        directory = os.path.relpath(self.directory, os.path.realpath(ara or os.curdir))
        return {
            "command": self.arguments,
            "directory": Path(directory).as_posix(),
            "variables": self.variables or None,
            "output_patterns": self.output_patterns or None,
        }

    def arguments_to_run(self) -> list[str]:
        """With the variables' values put back. Raises if the command can't run here."""
        if not os.path.isdir(self.directory):
            raise EpistemicError("not-started", f"the command's folder, {self.directory}, is not there.")
        words = self.arguments
        for name in self.variables:
            if name not in os.environ:
                raise EpistemicError("not-started", f"the command needs {name}, which is not set.", "Set it.")
            words = [word.replace(f"${{{name}}}", os.environ[name]) for word in words]
        return words

    def __str__(self) -> str:
        """All of it, on one line, so that nothing in it can hide from the person who is asked to run it."""
        return visible(shlex.join(self.arguments))


def without_secrets(text: str) -> str:
    for name, value in _secrets():
        text = text.replace(value, f"${{{name}}}")
    return text


def _secrets() -> list[tuple[str, str]]:
    """The environment variables that seem to hold one. The longest is first, as it may hold another."""
    return [
        (name, value)
        for name, value in sorted(os.environ.items(), key=lambda item: -len(item[1]))
        if len(value) >= _SHORTEST_SECRET and (_SECRET_NAME.search(name) or _URL_WITH_PASSWORD.search(value))
    ]


def visible(text: str) -> str:
    """The text with each character that does not print written as its escape."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def records_in(node: Entry, field: str) -> list[dict[str, Any]]:
    """The mappings that a field lists. People edit nodes too, so anything else counts as absent."""
    value = node.fields.get(field)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
