"""Relative human action efficiency (RHAE) of an ARC recording, as the toolkit's scorecard reckons it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.arc_recording import RESET, moves_in
from epistemic.world.json_lines import parse_json, read_records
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


@dataclass
class _Play:
    actions: int = 0
    levels_completed: int = 0
    ends: list[int] = field(default_factory=list)
    """The count of actions at the end of each level."""


def score(recording: PathLike, baselines: Sequence[int]) -> Score:
    """`baselines` holds the human count of actions for every level of the game."""
    file = os.fspath(recording)
    if not baselines or not all(type(count) is int and count > 0 for count in baselines):
        raise EpistemicError("usage", "the baselines are whole numbers above 0, one for each level.")
    records = list(read_records(file))
    plays: list[_Play] = []
    game = None
    for move in moves_in(file, records):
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
        raise EpistemicError("empty-history", "this recording holds no actions.", file=file)
    stated = [count for _, record in records if type(count := record["data"].get("win_levels")) is int]
    levels = max(0, *stated, *(len(play.ends) for play in plays))
    if levels > len(baselines) or (any(stated) and levels < len(baselines)):
        message = f"the game has {levels} levels, and {len(baselines)} baselines are given."
        raise EpistemicError("wrong-baselines", message, "Give one for each level, played or not.", file=file)
    return max((_score(game, play, baselines, len(plays)) for play in plays), key=lambda each: each.score)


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
