"""Observations as text for a model. A grid of small numbers takes a character for each cell."""

import json
from itertools import islice

from epistemic.world.observation_diff import differences, short_json
from epistemic.world.program import Json

_SMALL = 600  # characters: up to here the whole is easier to read than a list of changes
_MOST_CHANGES = 60
_SMALLEST_GRID = 100  # cells


def observation_text(observation: Json) -> str:
    if _is_grid(observation):
        rows = (f"{at:2} {''.join(f'{cell:x}' for cell in row)}" for at, row in enumerate(observation))
        size = f"{len(observation)} lists of {len(observation[0])} integers"
        return "\n".join((f"{size}, here each after its index, a hex digit a cell:", *rows))
    if isinstance(observation, list) and observation and all(isinstance(row, str) for row in observation):
        return json.dumps(observation, ensure_ascii=False, indent=0)
    return json.dumps(observation, ensure_ascii=False, separators=(",", ":"))


def changes_text(before: Json, after: Json) -> str:
    """Of a large observation, only what changed, unless much did."""
    whole = observation_text(after)
    changes = list(islice(differences(after, before), _MOST_CHANGES + 1))
    if len(whole) <= _SMALL or len(changes) > _MOST_CHANGES or not all(change.path for change in changes):
        return whole
    listed = (f"{each.place} {short_json(each.predicted)}→{short_json(each.observed)}" for each in changes)
    return f"as before, but for {', '.join(listed)}" if changes else "as before"


def _is_grid(value: Json) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(row, list) and len(row) == len(value[0]) for row in value)
        and sum(map(len, value)) >= _SMALLEST_GRID
        and all(type(cell) is int and 0 <= cell < 16 for row in value for cell in row)
    )
