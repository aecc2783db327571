import json
from textwrap import dedent

import pytest

from epistemic import world


@pytest.fixture(params=["sandbox", "trusted"])
def program(request):
    """`program(source)`, once for each way of running it: both must give the same answers."""
    return lambda source, file="theory.py": world.Program(file, dedent(source), request.param == "trusted")


@pytest.fixture
def history(tmp_path):
    """`history(row, …)`, where a row is a dict or (before, action, after)."""

    def make(*rows):
        path = tmp_path / "history.jsonl"
        keys = ("before", "action", "after")
        records = (row if isinstance(row, dict) else dict(zip(keys, row, strict=True)) for row in rows)
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
        return world.read_history(path)

    return make


@pytest.fixture
def recording(tmp_path):
    """`recording((action, frames, levels_completed), …)` in the toolkit's layout. "NEW" is a full reset."""

    def make(*moves):
        path = tmp_path / "game.recording.jsonl"
        with path.open("w") as file:
            for action, frames, levels in moves:
                id, data = action if isinstance(action, tuple) else (action.replace("NEW", "RESET"), {})
                line = {"game_id": "toy", "frame": frames, "levels_completed": levels}
                line |= {"action_input": {"id": id, "data": data}, "full_reset": action == "NEW"}
                print(json.dumps({"timestamp": "", "data": line}), file=file)
        return path

    return make


@pytest.fixture
def rink(example, monkeypatch):
    """The example world, as the current folder."""
    monkeypatch.chdir(example.parent / "world")
    return example.parent / "world"
