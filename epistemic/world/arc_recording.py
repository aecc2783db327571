"""The ARC toolkit's recordings: a line for each action, with what was seen after it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.program import Json

RESET = "RESET"


class RecordedAction(NamedTuple):
    line: int
    game: str
    action: Json
    """Its name, such as "ACTION1"; with coordinates, {"id": "ACTION6", "x": 3, "y": 4}."""
    grid: Json
    """The last grid of the animation. None if the recording was made without frames."""
    levels_completed: int
    full_reset: bool
    over: bool | None = None
    """Whether the game was won or lost. None if the recording does not say."""
    frames: Sequence[Json] = ()
    """The grids of the animation before the last."""


def is_recording(record: dict[str, Json]) -> bool:
    return isinstance(record.get("data"), dict) and "action" not in record


def moves_in(file: str, records: Iterable[tuple[int, dict[str, Json]]]) -> Iterator[RecordedAction]:
    """Leaves out what the game ignored, as the toolkit's scorecard does: actions after its end."""
    over = False
    for line, record in records:
        try:
            data = record["data"]
            if not data.keys() & {"action_input", "frame"}:  # a note, such as a scorecard
                continue
            action = _action(data["action_input"])
            if data.get("frame") == [] or (over and action != RESET):
                continue
            over = data.get("state") in ("WIN", "GAME_OVER")
            grid = data["frame"][-1] if "frame" in data else None
            levels = int(data["levels_completed"])
            yield RecordedAction(
                line,
                str(data.get("game_id", "")),
                action,
                grid,
                levels,
                full_reset=data.get("full_reset") is True,
                over=over if "state" in data else None,
                frames=data.get("frame", [])[:-1],
            )
        except (KeyError, TypeError, ValueError, AttributeError):
            hint = 'A line reads {"data": {"action_input": {"id": …}, "frame": […], "levels_completed": …}}.'
            message = "this is not a line of an ARC toolkit recording."
            raise EpistemicError("not-a-recording", message, hint, file=file, line=line) from None


def _action(action_input: dict[str, Json]) -> Json:
    id = action_input["id"]
    name = id.upper() if isinstance(id, str) else f"ACTION{id:d}" if id else RESET
    data = {key: value for key, value in (action_input.get("data") or {}).items() if key != "game_id"}
    return {"id": name, **data} if data and name != RESET else name
