"""Relative human action efficiency (RHAE) of a recording or history, as on the ARC toolkit's scorecard."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.arc_recording import RESET, RecordedAction, is_recording, moves_in
from epistemic.world.history import History, Reset, Transition, history_in, read_unpacked
from epistemic.world.json_lines import parse_json, records_in
from epistemic.world.program import MAX_PROGRAM_BYTES, Json, PathLike, read_bytes

_BEST_LEVEL_SCORE = 115.0


class LevelScore(NamedTuple):
    level: int
    completed: bool
    actions: int
    baseline: int
    score: float


class Score(NamedTuple):
    """The score of the best play. A play runs from one restart of the whole game to the next."""

    game: str
    score: float
    levels: list[LevelScore]
    plays: int

    def to_json(self) -> dict[str, Json]:
        return {
            **self._asdict(),
            "levels": [level._asdict() for level in self.levels],
            "levels_completed": sum(level.completed for level in self.levels),
            "actions": sum(level.actions for level in self.levels),
        }

    def __str__(self) -> str:
        lines = [
            f"Level {level.level}: {level.actions:,} actions, {level.baseline:,} by a human, "
            + (f"score {level.score:.2f}" if level.completed else "not completed")
            for level in self.levels
            if level.actions
        ]
        return "\n".join([*lines, self.headline])

    @property
    def headline(self) -> str:
        return f"RHAE {self.score:.4f} for {self.game}" + f", the best of {self.plays} plays" * (
            self.plays > 1
        )


@dataclass
class _Play:
    actions: int = 0
    levels_completed: int = 0
    ends: list[int] = field(default_factory=list)
    """The count of actions at the end of each level."""


def score(recording: PathLike | History, baselines: Sequence[int] | None = None) -> Score:
    """Scores an ARC recording or a history. `baselines` holds the human count of actions for every level.

    A history that was played in an ARC game has recorded its baselines.
    """
    if isinstance(recording, History):
        file, data = recording.file, recording.data
    else:
        file = os.fspath(recording)
        data = read_unpacked(file)
    first = next(records_in(file, data), None)
    # A recording may have been made without frames, so it is not read as a history.
    if first and is_recording(first[1]):
        records = list(records_in(file, data))
        moves = list(moves_in(file, records))
        stated = [count for _, record in records if type(count := record["data"].get("win_levels")) is int]
    else:
        history = recording if isinstance(recording, History) else history_in(file, data)
        moves = list(_history_moves(history))
        recorded = (history.environment or {}).get("baselines")
        stated = [len(recorded)] if isinstance(recorded, list) else []
        baselines = recorded if baselines is None and stated else baselines
    if baselines is None:
        hint = "Give the baselines: the human count of actions for each level."
        raise EpistemicError("usage", f"{file} does not record its game's baselines.", hint)
    if not baselines or not all(type(count) is int and count > 0 for count in baselines):
        raise EpistemicError("usage", "the baselines are whole numbers above 0, one for each level.")
    plays: list[_Play] = []
    game = None
    for move in moves:
        if game not in (None, move.game):
            message = f"this recording goes on from {game} to {move.game}."
            raise EpistemicError("several-games", message, "Score each alone.", file=file, line=move.line)
        game, restart = move.game, move.action == RESET and (move.full_reset or not plays)
        if restart or not plays:
            plays.append(_Play())
        play = plays[-1]
        play.actions += not restart
        if move.levels_completed != play.levels_completed:
            play.ends.append(play.actions)
            play.levels_completed = move.levels_completed
    if game is None:
        raise EpistemicError("empty-history", "this holds no actions to score.", file=file)
    levels = max(0, *stated, *(len(play.ends) for play in plays))
    if levels > len(baselines) or (any(stated) and levels < len(baselines)):
        message = f"the game has {levels} levels, and {len(baselines)} baselines are given."
        raise EpistemicError("wrong-baselines", message, "Give one for each level, played or not.", file=file)
    return max((_score(game, play, baselines, len(plays)) for play in plays), key=lambda each: each.score)


def _history_moves(history: History) -> Iterator[RecordedAction]:
    """The history as a recording would have it. A new run, or a reset after winning, is a new play."""
    if history.transitions and not any(
        row.won is not None or row.is_win or row.chain for row in history.transitions
    ):
        hint = 'Score an ARC recording, or a history whose rows have "won".'
        raise EpistemicError("not-a-recording", "no row says whether it won.", hint, file=history.file)
    game = str((history.environment or {}).get("name") or os.path.basename(history.file)).removeprefix("arc:")
    last: Transition | Reset | None = None
    levels = 0
    for row in history.rows:
        is_reset = isinstance(row, Reset)
        if last is None or is_reset or (row.run, row.episode) != (last.run, last.episode):
            game_won = isinstance(last, Transition) and last.is_win and bool(last.over)
            restart = (
                last is None or row.run != last.run or game_won or (isinstance(row, Reset) and row.restart)
            )
            levels = 0 if restart else levels
            yield RecordedAction(row.line, game, RESET, None, levels, full_reset=restart)
        if isinstance(row, Transition):
            levels += row.is_win
            yield RecordedAction(row.line, game, row.action, None, levels, full_reset=False)
        last = row


def baselines_in(metadata: PathLike) -> list[int]:
    """From a game's metadata.json."""
    file = os.fspath(metadata)
    try:
        return list(parse_json(read_bytes(file, MAX_PROGRAM_BYTES).decode("utf-8-sig"))["baseline_actions"])
    except (ValueError, KeyError, TypeError):
        hint = "Name the game's metadata.json, or list the counts, as in 22,123,73."
        raise EpistemicError("wrong-baselines", "this has no baseline_actions.", hint, file=file) from None


def _score(game: str, play: _Play, baselines: Sequence[int], plays: int) -> Score:
    levels, spent = [], 0
    for level, baseline in enumerate(baselines, 1):
        completed = level <= len(play.ends)
        actions = (play.ends[level - 1] if completed else play.actions) - spent
        spent += actions
        points = min(_BEST_LEVEL_SCORE, 100 * (baseline / actions) ** 2) if completed and actions else 0.0
        levels.append(LevelScore(level, completed, actions, baseline, points))
    weights = sum(level.level for level in levels)
    mean = sum(level.score * level.level for level in levels) / weights
    share = 100 * sum(level.level for level in levels if level.score) / weights
    return Score(game, min(mean, share), levels, plays)
