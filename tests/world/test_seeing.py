"""Observations as text, in colour and as images."""

import gzip
import struct
import zlib
from pathlib import Path

import pytest

from epistemic import EpistemicError, world
from epistemic.cli.world import _display
from epistemic.world.observation_image import as_png

BOARD = """
class Board:
    def reset(self):
        self.cells = [[5] * 40 for _ in range(20)]
        return self.cells
    def step(self, row):
        self.cells[row][2:6] = [12] * 4
        return self.cells
"""


def pixel(png, down, across):
    """The colour at these shares of the height and width."""
    width, height = struct.unpack(">II", png[16:24])
    rows = zlib.decompress(png[png.index(b"IDAT") + 4 : png.index(b"IEND") - 8])
    assert len(rows) == height * (1 + 3 * width)
    at = int(down * height) * (1 + 3 * width) + 1 + 3 * int(across * width)
    return rows[at : at + 3].hex()


def test_the_first_observation_can_be_seen_and_then_what_changed(cli, rink):
    Path("board.py").write_text(BOARD)
    board = ("--env", "board.py:Board")
    probe = ("world", "commit", "h.jsonl", *board, "--probe", "--reason", "see", "--plan")
    assert f"\n19 {'5' * 40}\n" in cli("world", "look", *board).out and not Path("h.jsonl").exists()
    assert "\n 1 55cccc55" in cli(*probe, "1").out
    reply = cli(*probe, "10", "--resume", "--png", "now.png")
    assert reply.out.endswith("Observation: as before, but for [10][2:6] 5→12\n")
    png = Path("now.png").read_bytes()
    assert (pixel(png, 0.51, 0.1), pixel(png, 0.51, 0.9)) == ("ff851b", "000000")
    assert "\n10 55cccc55" in cli("world", "look", "h.jsonl").out


@pytest.mark.parametrize(
    ("grid", "colour"),
    [([[0, 200]], "c8c8c8"), ([[[0, 0, 0], [1, 2, 3]]], "010203"), (["..", ".#"], "333333")],
)
def test_other_grids_are_drawn_too(grid, colour):
    assert pixel(as_png(grid), 0.9, 0.9) == colour


@pytest.mark.parametrize("observation", [3, [], [[]], [[1], [1, 2]], [[0.5]], {"a": 1}])
def test_what_is_no_grid_is_not_drawn(observation):
    with pytest.raises(EpistemicError, match="not-a-grid"):
        as_png(observation)


def test_a_terminal_gets_colour_but_none_of_an_observations_own_escapes(monkeypatch):
    assert "\x1b" not in _display.draw([[8, 9]])
    monkeypatch.setattr(_display, "wants_colour", lambda stream: True)
    assert "48;2;249;60;49;" in _display.draw([[8, 9]])
    assert "\x07" not in _display.draw(["a\x07", "cd"])


def test_a_recording_keeps_its_frames_and_may_be_packed(recording):
    path = recording(("NEW", [[[0]]], 0), ("ACTION1", [[[7]], [[8]], [[1]]], 0))
    packed = path.with_suffix(".jsonl.gz")
    packed.write_bytes(gzip.compress(path.read_bytes()))
    (row,) = world.read_history(packed).transitions
    assert (row.frames, row.after) == ([[[7]], [[8]]], [[1]])
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(EpistemicError, match="can't be unpacked"):
        world.read_history(packed)
