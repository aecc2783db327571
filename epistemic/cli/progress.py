"""One line on a terminal's stderr that tells how a long import is going."""

import sys
from time import monotonic

from epistemic.export.tables import cell, cut

_PATIENCE = 0.4  # seconds of work before the line appears
_REDRAW = 0.1
_BAR = 20


class ProgressLine:
    def __init__(self) -> None:
        self._due: float | None = None
        self._drawn = False

    def __call__(self, what: str, done: int, total: int) -> None:
        now = monotonic()
        if self._due is None:
            self._due = now + _PATIENCE
        if now < self._due or not sys.stderr.isatty():
            return
        from shutil import get_terminal_size

        self._due = now + _REDRAW
        if total > 0:
            share = min(done / total, 1)
            amount = f"[{'#' * int(share * _BAR):{_BAR}}] {share:4.0%}"
        else:
            amount = f"{done:,}"
        self._draw(cut(f"{amount} {cell(what)}", get_terminal_size().columns - 1))

    def clear(self) -> bool:
        """The work is over: give the line back. True if it had been drawn."""
        self._due, drawn = None, self._drawn
        if drawn:
            self._draw("")
        return drawn

    def _draw(self, text: str) -> None:
        self._drawn = bool(text)
        print(f"\r\x1b[K{text}\r", end="", file=sys.stderr, flush=True)


progress_line = ProgressLine()
"""There is one terminal, so there is one line. Whatever prints clears it first."""
