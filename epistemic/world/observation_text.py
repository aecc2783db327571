"""Observations as text, whole or as what changed. A grid of small numbers takes a character a cell."""

import json
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, islice

from epistemic.export.table_rendering import plain
from epistemic.world.history import Transition
from epistemic.world.observation_diff import differences, short_json
from epistemic.world.program import Json

_SMALL = 600  # characters: up to here the whole is easier to read than a list of changes
_MOST_CHANGES = 60
_SMALLEST_GRID = 100  # cells

Draw = Callable[[Json], str]


def observation_text(observation: Json) -> str:
    if _is_large_grid(observation):
        rows = (f"{at:2} {_hex(row)}" for at, row in enumerate(observation))
        size = f"{len(observation)} lists of {len(observation[0])} integers"
        return "\n".join((f"{size}, here each after its index, a hex digit a cell:", *rows))
    if isinstance(observation, list) and observation and all(isinstance(row, str) for row in observation):
        return json.dumps(observation, ensure_ascii=False, indent=0)
    return json.dumps(observation, ensure_ascii=False, separators=(",", ":"))


def changes_text(before: Json, after: Json, draw: Draw = observation_text) -> str:
    """Of a large observation, only what changed, unless much did. Otherwise `draw` shows it whole."""
    size = len(observation_text(after))
    if size <= _SMALL:
        return draw(after)
    if _is_large_grid(before) and _is_large_grid(after) and _size(before) == _size(after):
        listed = list(islice(_changed_runs(before, after), _MOST_CHANGES + 1))
    else:
        changes = list(islice(differences(after, before), _MOST_CHANGES + 1))
        if not all(change.path for change in changes):
            return draw(after)
        listed = [
            f"{each.place} {short_json(each.predicted)}→{short_json(each.observed)}" for each in changes
        ]
    text = f"as before, but for {plain(', '.join(listed))}" if listed else "as before"
    return text if len(listed) <= _MOST_CHANGES and len(text) < size else draw(after)


def transition_text(row: Transition, draw: Draw = observation_text) -> str:
    """The observation before, the action, and what changed in each frame of any animation and at the end."""
    ending = " (won)" if row.is_win else " (the episode ended)" if row.over else ""
    lines = [f"Before: {draw(row.before)}", f"Action: {json.dumps(row.action)}{ending}"]
    last = row.before
    for number, frame in enumerate(row.frames, 1):
        lines.append(f"Frame {number}: {changes_text(last, frame, draw)}")
        last = frame
    return "\n".join([*lines, f"After: {changes_text(last, row.after, draw)}"])


def is_number_grid(value: Json) -> bool:
    """Rows of one length, whose cells are integers from 0 to 15."""
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(row, list) and len(row) == len(value[0]) > 0 for row in value)
        and all(type(cell) is int and 0 <= cell < 16 for row in value for cell in row)
    )


def _is_large_grid(value: Json) -> bool:
    return is_number_grid(value) and len(value) * len(value[0]) >= _SMALLEST_GRID


def _size(grid: list[list[int]]) -> tuple[int, int]:
    return len(grid), len(grid[0])


def _changed_runs(before: list[list[int]], after: list[list[int]]) -> Iterator[str]:
    """Neighbouring cells of a row that changed alike are one item, as in `[3][10:15] 5→12`."""
    for row, (old_cells, new_cells) in enumerate(zip(before, after, strict=True)):
        start = 0
        for (old, new), run in groupby(zip(old_cells, new_cells, strict=True)):
            end = start + len(list(run))
            if old != new:
                yield f"[{row}][{start if end == start + 1 else f'{start}:{end}'}] {old}→{new}"
            start = end


def _hex(cells: Sequence[int]) -> str:
    return "".join(f"{cell:x}" for cell in cells)
