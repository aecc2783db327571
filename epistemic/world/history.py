"""Reads a history of transitions from JSON Lines or an ARC recording, and checks its chain of hashes."""

import gzip
import hashlib
import json
import os
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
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
    over: bool | None = None
    """Whether the episode ended. None if the row does not say."""
    truncated: bool = False
    """The episode was ended from outside, as by a time limit."""
    reward: float | None = None
    frames: Sequence[Json] = ()
    """The observations of an animation that came before `after`."""

    @property
    def is_win(self) -> bool:
        return bool(self.won or self.new_level)

    def judged_facts(self) -> dict[str, Json]:
        """What a prediction is compared with. No program is expected to predict a truncation."""
        facts = {
            name: getattr(self, name) for name in ("line", "action", "after", "won", "new_level", "reward")
        }
        return facts | {"over": None if self.truncated else self.over}


class Reset(NamedTuple):
    """A row that starts an episode. It is not a transition, and no program has to predict it."""

    line: int
    after: Json
    run: Json
    episode: Json
    restart: bool
    """The whole game started again, and not only the level."""
    chain: str | None = None


@dataclass
class History:
    file: str
    data: bytes = field(default=b"", repr=False)
    transitions: list[Transition] = field(default_factory=list, repr=False)
    head: str = ""
    """The hash of every row so far."""
    is_recording: bool = False
    rows: list[Transition | Reset] = field(default_factory=list, repr=False)
    """The transitions and the resets, in order."""
    environment: dict[str, Json] | None = None
    """The `name`, `seed` and so on of the environment, from the last row that records them."""

    def add(self, row: Transition | Reset) -> None:
        self.rows.append(row)
        if isinstance(row, Transition):
            self.transitions.append(row)

    def transition_at(self, line: int) -> Transition:
        for row in self.transitions:
            if row.line == line:
                return row
        hint = f"Its last is at line {self.transitions[-1].line}." if self.transitions else "It has none yet."
        raise EpistemicError("unknown-line", f"the history has no transition at line {line}.", hint)

    def levels_won(self) -> int:
        """How many levels lie behind the history's end, since the game last started."""
        count = 0
        for row in reversed(self.rows):
            if row.run != self.rows[-1].run or (isinstance(row, Reset) and row.restart):
                break
            count += isinstance(row, Transition) and row.new_level
        return count


def read_history(path: PathLike) -> History:
    """A file whose name ends in .gz is unpacked."""
    file = os.fspath(path)
    return history_in(file, read_unpacked(file))


def read_unpacked(file: str) -> bytes:
    data = read_bytes(file, MAX_FILE_BYTES)
    if not (file.endswith(".gz") and data.startswith(b"\x1f\x8b")):
        return data
    try:
        data = gzip.GzipFile(fileobj=BytesIO(data)).read(MAX_FILE_BYTES + 1)
    except (OSError, EOFError, zlib.error) as fault:
        raise EpistemicError("io-error", f"this can't be unpacked ({fault}).", file=file) from None
    if len(data) > MAX_FILE_BYTES:
        raise EpistemicError("too-large", f"a history may hold up to {MAX_FILE_BYTES >> 20} MB.", file=file)
    return data


def history_in(file: str, data: bytes) -> History:
    history = History(file, data)
    records = records_in(file, data)
    if (first := next(records, None)) is None:
        return history
    if is_recording(first[1]):
        history.is_recording = True
        for row in _recorded(file, chain([first], records)):
            history.add(row)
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
    last = history.rows[-1] if history.rows else None
    history.head = chain_hash(history.head, record)
    seal = record.get(CHAIN)
    sealed = (last and last.chain) or (isinstance(seal, str) and seal.startswith("sha256:"))
    if sealed and seal != history.head:
        message = "this row, or one before it, was changed, added or removed after it was written."
        raise refusal("history-rewritten", message, "Restore the file, or start a new history.")
    if sealed and isinstance(record.get("environment"), dict):
        history.environment = record["environment"]
    history.add(_row_of(line, record, seal if sealed else None))


def _row_of(line: int, record: dict[str, Json], seal: str | None) -> Transition | Reset:
    run, episode = record.get("run"), record.get("episode")
    if record.get("reset") is True and record["action"] == RESET:
        return Reset(line, record["after"], run, episode, record.get("restart") is True, seal)
    info = record["info"] if isinstance(record.get("info"), dict) else {}
    reward = record.get("reward", info.get("reward"))
    return Transition(
        line,
        record["before"],
        record["action"],
        record["after"],
        won=record.get("won"),
        new_level=bool(record.get("new_level")),
        run=run,
        episode=episode,
        chain=seal,
        over=record.get("over", False if seal else None),  # a sealed row may leave out `"over": false`
        truncated=record.get("truncated", info.get("truncated") and not info.get("terminated")) is True,
        reward=reward if type(reward) in (int, float) else None,
        frames=record["frames"] if isinstance(record.get("frames"), list) else (),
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
        row = now.judged_facts()
        if not (index and follows(transitions[index - 1], now)):
            row["before"] = now.before
        rows.append(json.dumps(row, sort_keys=True, separators=(",", ":")))
    return rows


def _recorded(file: str, records: Iterable[tuple[int, dict[str, Json]]]) -> Iterator[Transition | Reset]:
    last, episode = None, 0
    for move in moves_in(file, records):
        if move.grid is None:
            hint = "Record with include_frame_data=True."
            raise EpistemicError(
                "no-frames", "this recording has no frames.", hint, file=file, line=move.line
            )
        if move.action == RESET or last is None:
            episode += 1
            yield Reset(move.line, move.grid, None, episode, restart=move.full_reset)
        else:
            won = move.levels_completed > last.levels_completed
            yield Transition(
                move.line,
                last.grid,
                move.action,
                move.grid,
                won,
                won,
                episode=episode,
                over=move.over,
                frames=move.frames,
            )
        last = move
