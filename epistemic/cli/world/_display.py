"""How the subcommands show results, observations and a search's progress."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Protocol

from epistemic.cli.output import plain, print_diagnostics, print_json, say, terminal_width, wants_colour
from epistemic.cli.progress import progress_line
from epistemic.export.ownership import opener_for_owner
from epistemic.model.diagnostics import Diagnostic
from epistemic.world.program import Json, Limits

_INDEX_WIDTH = 4


class Printable(Protocol):
    def to_json(self) -> dict[str, Json]: ...


def report(result: Printable, options: Namespace, recorded: Sequence[str] | None = None) -> None:
    if options.json:
        print_json(result.to_json() | ({} if recorded is None else {"recorded": recorded}))
        return
    say(plain(str(result)))
    if recorded is not None:
        say(plain(f"Recorded {', '.join(recorded) or 'nothing new'}."))
    print_diagnostics(getattr(result, "diagnostics", ()))


def add_png_option(parser: ArgumentParser) -> None:
    parser.add_argument("--png", metavar="FILE", help="also draw the observation, a grid, in this file")


def save_png(observation: Json, options: Namespace) -> None:
    from epistemic.world.observation_image import as_png

    if options.png:
        image = as_png(observation)
        with open(options.png, "wb", opener=opener_for_owner) as file:
            file.write(image)


def report_observation(
    observation: Json, options: Namespace, *, over: bool = False, diagnostics: Sequence[Diagnostic] = ()
) -> None:
    save_png(observation, options)
    if options.json:
        warnings = [diagnostic.to_json() for diagnostic in diagnostics]
        print_json({"observation": observation, "over": over, "diagnostics": warnings})
        return
    say(f"Observation: {draw(observation)}" + "\nThe episode is over." * over)
    print_diagnostics(diagnostics)


def draw(observation: Json) -> str:
    """Text that is safe to print. In a terminal, a grid of numbers or characters is in colour."""
    from epistemic.world.observation_image import cell_colours
    from epistemic.world.observation_text import is_number_grid, observation_text

    colours = cell_colours(observation) if wants_colour(sys.stdout) else None
    numbers = is_number_grid(observation)
    if not colours or not (numbers or isinstance(observation[0][0], str)):
        return plain(observation_text(observation))
    square = _INDEX_WIDTH + 2 * len(colours[0]) <= (terminal_width() or 0)
    lines = [f"{len(colours)} rows of {len(colours[0])} cells"]
    for index, (cells, row) in enumerate(zip(observation, colours, strict=True)):
        labels = (f"{cell:x}" if numbers else cell if cell.isprintable() else "?" for cell in cells)
        painted = (_paint(colour) + label + " " * square for label, colour in zip(labels, row, strict=True))
        lines.append(f"{index:{_INDEX_WIDTH - 1}} {''.join(painted)}\x1b[0m")
    return "\n".join(lines)


def _paint(background: bytes) -> str:
    """The escape for this background, with text that is a little lighter or darker."""
    shift = -90 if sum(background) > 380 else 90
    text = (min(max(channel + shift, 0), 255) for channel in background)
    return "\x1b[48;2;{};{};{};38;2;{};{};{}m".format(*background, *text)


@contextmanager
def showing_progress(limits: Limits) -> Iterator[None]:
    """In a terminal, a bar shows how near a search is to its limit of states or time."""
    from epistemic.world.driver_launch import Listener, listening

    started = monotonic()

    def show(states: int) -> None:
        share = max(states / limits.max_states, (monotonic() - started) / limits.seconds)
        progress_line(f"of the limit, {states:,} states searched", int(share * 1000), 1000)

    try:
        with listening(Listener(on_progress=show)):
            yield
    finally:
        progress_line.clear()
