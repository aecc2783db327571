"""Finds the keys and grid cells in which a prediction differs from an observation."""

import json
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from epistemic.world.driver_program import same
from epistemic.world.driver_replay import matches_prediction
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
        lines += map(str, self.differences[:most])
        if self.differing > most:
            lines.append(f"… and {self.differing - most:,} more")
        return lines


def mismatch_of(transition: Transition, prediction: dict[str, Json]) -> Mismatch | None:
    if matches_prediction(prediction, transition._asdict()):
        return None
    line, before, action, observed, won, new_level, *_ = transition
    found = iter(()) if new_level else differences(observed, prediction["observation"])
    listed = list(islice(found, MOST_LISTED))
    count = len(listed) + sum(1 for _ in found)
    won = True if new_level else won
    return Mismatch(
        line, before, action, observed, prediction["observation"], won, prediction["goal"], listed, count
    )


def differences(observed: Json, predicted: Json, path: tuple[str | int, ...] = ()) -> Iterator[Difference]:
    if same(observed, predicted):
        return
    if isinstance(observed, dict) and isinstance(predicted, dict):
        for key in {**observed, **predicted}:
            yield from differences(observed.get(key, ABSENT), predicted.get(key, ABSENT), (*path, key))
    elif isinstance(observed, list) and isinstance(predicted, list) and len(observed) == len(predicted):
        drawn = _is_drawn_grid(observed + predicted)
        for index, (seen, foreseen) in enumerate(zip(observed, predicted, strict=True)):
            if drawn:
                seen, foreseen = list(seen), list(foreseen)
            yield from differences(seen, foreseen, (*path, index))
    else:
        yield Difference(path, observed, predicted)


def short_json(value: Json, most: int = 100) -> str:
    text = ABSENT if value is ABSENT else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= most else f"{text[: most - 1]}…"


def _is_rounding(one: Json, other: Json) -> bool:
    numbers = all(type(each) in (int, float) and abs(each) < 1e300 for each in (one, other))
    return (
        numbers
        and float in (type(one), type(other))
        and math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-12)
    )


def _is_drawn_grid(rows: list[Json]) -> bool:
    """Several rows of text, all of one length, with a character for each cell."""
    return len(rows) > 2 and all(isinstance(row, str) and len(row) == len(rows[0]) > 1 for row in rows)
