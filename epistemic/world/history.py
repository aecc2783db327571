"""Reads a history of transitions from JSON Lines or an ARC recording, and checks its chain of hashes."""

import hashlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from epistemic.model.ara_files import MAX_FILE_BYTES
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.world.arc_recording import RESET, is_recording, moves_in
from epistemic.world.driver_program import same
from epistemic.world.json_lines import records_in
from epistemic.world.program import Json, PathLike, read_bytes

CHAIN = "chain"
_REQUIRED = ("before", "action", "after")


class Transition(NamedTuple):
    line: int
    before: Json
    action: Json
    after: Json
    won: bool | None = None
    """Whether the environment said that the goal was reached. None if it did not say."""
    new_level: bool = False
    """`after` is the opening of the next level."""
    run: Json = None
    episode: Json = None
    chain: str | None = None
    """The hash of this row and all before it, if the row is sealed with one."""


@dataclass
class History:
    file: str
    data: bytes = field(default=b"", repr=False)
    transitions: list[Transition] = field(default_factory=list, repr=False)
    head: str = ""
    """The hash of every row so far."""
    is_recording: bool = False


def read_history(path: PathLike) -> History:
    file = os.fspath(path)
    return history_in(file, read_bytes(file, MAX_FILE_BYTES))


def history_in(file: str, data: bytes) -> History:
    history = History(file, data)
    records = records_in(file, data)
    if (first := next(records, None)) is None:
        return history
    if is_recording(first[1]):
        history.is_recording = True
        history.transitions = list(_recorded(file, chain([first], records)))
    else:
        for line, record in chain([first], records):
            add_row(history, line, record)
    return history


def add_row(history: History, line: int, record: dict[str, Json]) -> None:
    def refusal(code: str, message: str, hint: str | None) -> EpistemicError:
        return EpistemicError(code, message, hint, file=history.file, line=line)

    for key in _REQUIRED:
        if key not in record:
            hint = 'A row reads {"before": …, "action": …, "after": …}.'
            alike = did_you_mean(key, record.keys() - _REQUIRED)
            raise refusal(
                "not-a-transition", f'this row has no "{key}".', f"{alike} {hint}" if alike else hint
            )
    for key in ("won", "new_level"):
        if not isinstance(record.get(key), bool | None):
            raise refusal("not-a-transition", f'"{key}" is true, false or null.', None)
    last = history.transitions[-1] if history.transitions else None
    history.head = chain_hash(history.head, record)
    seal = record.get(CHAIN)
    sealed = (last and last.chain) or (isinstance(seal, str) and seal.startswith("sha256:"))
    if sealed and seal != history.head:
        message = "this row, or one before it, was changed, added or removed after it was written."
        raise refusal("history-rewritten", message, "Restore the file, or start a new history.")
    history.transitions.append(
        Transition(
            line,
            record["before"],
            record["action"],
            record["after"],
            won=record.get("won"),
            new_level=bool(record.get("new_level")),
            run=record.get("run"),
            episode=record.get("episode"),
            chain=seal if sealed else None,
        )
    )


def chain_hash(head: str, record: dict[str, Json]) -> str:
    """Hashes the values, so that another spacing or line end is no rewriting."""
    text = json.dumps({key: value for key, value in record.items() if key != CHAIN}, sort_keys=True)
    return f"sha256:{hashlib.sha256((head + text).encode()).hexdigest()}"


def follows(earlier: Transition, later: Transition) -> bool:
    """Whether hidden state may carry from one row to the next."""
    return (earlier.run, earlier.episode) == (later.run, later.episode) and same(earlier.after, later.before)


def last_episode(transitions: Sequence[Transition]) -> Sequence[Transition]:
    start = max(len(transitions) - 1, 0)
    while start and follows(transitions[start - 1], transitions[start]):
        start -= 1
    return transitions[start:]


def driver_rows(transitions: Sequence[Transition]) -> list[str]:
    """Text, so that the sandbox holds one row's grids at a time."""
    rows = []
    for index, now in enumerate(transitions):
        row = {name: getattr(now, name) for name in ("line", "action", "after", "won", "new_level")}
        if not (index and follows(transitions[index - 1], now)):
            row["before"] = now.before
        rows.append(json.dumps(row, sort_keys=True, separators=(",", ":")))
    return rows


def _recorded(file: str, records: Iterable[tuple[int, dict[str, Json]]]) -> Iterator[Transition]:
    """A RESET starts an episode, and is no transition."""
    last, episode = None, 0
    for move in moves_in(file, records):
        if move.grid is None:
            hint = "Record with include_frame_data=True."
            raise EpistemicError(
                "no-frames", "this recording has no frames.", hint, file=file, line=move.line
            )
        if move.action == RESET or last is None:
            episode += 1
        else:
            won = move.levels_completed > last.levels_completed
            yield Transition(move.line, last.grid, move.action, move.grid, won, won, episode=episode)
        last = move
