"""Finds the keys and grid cells in which a prediction differs from an observation."""

import json
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, cast

from epistemic.model.text import shortened
from epistemic.world.driver_program import same
from epistemic.world.driver_replay import matches_prediction, rewards_agree
from epistemic.world.history import Transition
from epistemic.world.program import Json

MOST_LISTED = 50
ABSENT = "(absent)"


class Difference(NamedTuple):
    path: tuple[str | int, ...]
    """Keys and indices from 0: for a grid, the row and the column."""
    observed: Json
    predicted: Json

    @property
    def place(self) -> str:
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return "".join(steps).removeprefix(".")

    def __str__(self) -> str:
        values = f"observed {short_json(self.observed)}, predicted {short_json(self.predicted)}"
        if _is_rounding(self.observed, self.predicted):
            values += " (numbers must match exactly: round in step or render)"
        return f"{self.place}: {values}" if self.path else values


class Mismatch(NamedTuple):
    line: int
    before: Json
    action: Json
    observed: Json
    predicted: Json
    won: bool | None
    goal: bool
    """Whether the program held the predicted state to be the goal."""
    differences: list[Difference]
    """The first 50."""
    differing: int
    over: tuple[bool, bool] | None = None
    """Whether the episode ended, as observed and as predicted, if those differ."""
    reward: tuple[float, float] | None = None
    """The reward, as observed and as predicted, if those differ."""
    outcomes: int = 1
    """How many outcomes the program held to be possible. `predicted` is the nearest."""

    def to_json(self) -> dict[str, Json]:
        return {**self._asdict(), "differences": [difference._asdict() for difference in self.differences]}

    @property
    def occasion(self) -> str:
        before = short_json(self.before)
        return f"on {short_json(self.action)}" + ("" if before.endswith("…") else f" from {before}")

    def details(self, most: int = 10) -> list[str]:
        lines = []
        if self.won is not None and self.won != self.goal:
            lines.append(f"it was {'' if self.won else 'not '}won, and is_goal says {self.goal}")
        if self.over:
            ended = (
                "ended" if self.over[0] is True else "went on" if not self.over[0] else f"is {self.over[0]!r}"
            )
            lines.append(f"the episode {ended}, and is_over says {self.over[1]}")
        if self.reward:
            lines.append(f"the reward was {self.reward[0]:g}, and reward says {self.reward[1]:g}")
        lines += map(str, self.differences[:most])
        if self.differing > most:
            lines.append(f"… and {self.differing - most:,} more")
        if self.outcomes > 1:
            lines.append(
                f"that is the nearest of {self.outcomes} possible outcomes, and none of them matches"
            )
        return lines


def mismatch_of(transition: Transition, prediction: dict[str, Json]) -> Mismatch | None:
    facts = transition.judged_facts()
    if matches_prediction(prediction, facts):
        return None
    new_level, predicted = transition.new_level, prediction["observation"]
    found = iter(()) if new_level else differences(transition.after, predicted)
    listed = list(islice(found, MOST_LISTED))
    over = (facts["over"], prediction.get("over"))
    reward = (facts["reward"], prediction.get("reward"))
    return Mismatch(
        transition.line,
        transition.before,
        transition.action,
        observed=transition.after,
        predicted=predicted,
        won=True if new_level else transition.won,
        goal=prediction["goal"],
        differences=listed,
        differing=len(listed) + sum(1 for _ in found),
        over=None if new_level or None in over or over[0] == over[1] else cast(tuple[bool, bool], over),
        reward=None if rewards_agree(*reward) else cast(tuple[float, float], reward),
        outcomes=prediction.get("outcomes", 1),
    )


def differences(observed: Json, predicted: Json, path: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    if same(observed, predicted):
        return
    if isinstance(observed, dict) and isinstance(predicted, dict):
        for key in {**observed, **predicted}:
            yield from differences(observed.get(key, ABSENT), predicted.get(key, ABSENT), (*path, key))
    elif isinstance(observed, list) and isinstance(predicted, list) and len(observed) == len(predicted):
        is_grid = is_text_grid(observed + predicted)
        for index, (seen, expected) in enumerate(zip(observed, predicted, strict=True)):
            if is_grid:
                seen, expected = list(seen), list(expected)
            yield from differences(seen, expected, (*path, index))
    else:
        yield Difference(path, observed, predicted)


def short_json(value: Json, most: int = 100) -> str:
    text = ABSENT if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return shortened(text, most)


def _is_rounding(one: Json, other: Json) -> bool:
    numbers = all(type(each) in (int, float) and abs(each) < 1e300 for each in (one, other))
    return (
        numbers
        and float in (type(one), type(other))
        and math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12)
    )


def is_text_grid(rows: list[Json]) -> bool:
    """Several rows of text, all of one length, with a character for each cell."""
    return len(rows) > 2 and all(isinstance(row, str) and len(row) == len(rows[0]) > 1 for row in rows)
