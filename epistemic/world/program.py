"""A world program's source text, and the limits on running it. Nothing here runs a program."""

import hashlib
import os
from dataclasses import dataclass, field
from importlib.util import decode_source
from typing import Any, NamedTuple, TypeAlias

from epistemic.model.diagnostics import EpistemicError, not_utf8

Json: TypeAlias = Any
PathLike: TypeAlias = str | os.PathLike[str]

MAX_PROGRAM_BYTES = 8 << 20


class Limits(NamedTuple):
    """What one backtest or search may spend. `megabytes` binds in the sandbox only."""

    seconds: float = 60
    max_states: int = 1_000_000
    megabytes: int = 1024

    def check(self) -> None:
        for name, most in (("seconds", 10**7), ("max_states", 10**12), ("megabytes", 10**7)):
            if not 0 < getattr(self, name) <= most:
                message = f"{name.replace('_', '-')} must be above 0 and at most {most:,}."
                raise EpistemicError("usage", message)


DEFAULT_LIMITS = Limits()


@dataclass(frozen=True)
class Program:
    """`file` names it in messages. Only a `trusted` program runs outside the sandbox."""

    file: str
    source: str = field(repr=False)
    trusted: bool = False

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.source.encode()).hexdigest()

    @property
    def name(self) -> str:
        return os.path.basename(self.file)


def load_program(path: PathLike, *, trusted: bool = False) -> Program:
    file = os.fspath(path)
    return Program(file, source_of(file, read_bytes(file, MAX_PROGRAM_BYTES)), trusted)


def source_of(file: str, data: bytes) -> str:
    """As Python reads a file: its encoding and line ends are no part of the program."""
    try:
        return decode_source(data)
    except (SyntaxError, UnicodeDecodeError):
        raise not_utf8(file) from None


def read_bytes(file: str, most: int) -> bytes:
    try:
        with open(file, "rb") as stream:
            data = stream.read(most + 1)
    except OSError as fault:
        raise EpistemicError("io-error", f"{fault.strerror}.", "Check the path.", file=file) from None
    if len(data) > most:
        raise EpistemicError("too-large", f"this file may hold up to {most >> 20} MB.", file=file)
    return data
