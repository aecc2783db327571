"""Gives the cells of a grid their colours, and draws a grid as a PNG."""

import struct
import zlib

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.observation_text import is_number_grid
from epistemic.world.program import Json

# The colours that ARC-AGI-3 gives to the numbers 0 to 15.
PALETTE = [
    bytes.fromhex(colour)
    for colour in (
        "ffffff", "cccccc", "999999", "666666", "333333", "000000", "e53aa3", "ff7bcc",
        "f93c31", "1e93ff", "88d8f1", "ffdc00", "ff851b", "921231", "4fcc30", "a356d6",
    )
]  # fmt: skip
# A character keeps its colour from frame to frame. These are the usual ones in text games.
_CHARACTER_COLOURS = {" ": 0, ".": 1, "#": 4, "@": 8, "~": 10}
_OTHER_COLOURS = [number for number in range(len(PALETTE)) if number not in _CHARACTER_COLOURS.values()]
_IMAGE_SIDE = 512  # pixels: a smaller grid is enlarged to about this


def cell_colours(observation: Json) -> list[list[bytes]] | None:
    """The RGB of each cell in a grid of numbers, characters or pixels. None for anything else."""
    if is_number_grid(observation):
        return [[PALETTE[cell] for cell in row] for row in observation]
    if not (isinstance(observation, list) and observation):
        return None
    if not all(isinstance(row, list | str) and len(row) == len(observation[0]) > 0 for row in observation):
        return None
    cells = [cell for row in observation for cell in row]
    if all(isinstance(cell, str) and len(cell) == 1 for cell in cells):
        return [[_character_colour(cell) for cell in row] for row in observation]
    if all(map(_is_byte, cells)):
        return [[bytes([cell] * 3) for cell in row] for row in observation]
    if all(isinstance(cell, list) and len(cell) == 3 and all(map(_is_byte, cell)) for cell in cells):
        return [[bytes(cell) for cell in row] for row in observation]
    return None


def as_png(observation: Json) -> bytes:
    colours = cell_colours(observation)
    if colours is None:
        hint = "A grid is rows of one length: of integers up to 255, of characters, or of [red, green, blue]."
        raise EpistemicError("not-a-grid", "this observation is not a grid, so it can't be drawn.", hint)
    scale = max(_IMAGE_SIDE // max(len(colours), len(colours[0])), 1)
    scanlines = b"".join((b"\0" + b"".join(cell * scale for cell in row)) * scale for row in colours)
    width, height = len(colours[0]) * scale, len(colours) * scale
    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)  # 8-bit RGB
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(scanlines), b"IEND")
    framed = (
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks
    )
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def _character_colour(character: str) -> bytes:
    return PALETTE[_CHARACTER_COLOURS.get(character, _OTHER_COLOURS[ord(character) % len(_OTHER_COLOURS)])]


def _is_byte(value: Json) -> bool:
    return type(value) is int and 0 <= value < 256
