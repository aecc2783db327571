"""One line on a terminal's stderr that tells how a long import is going."""

import sys
from threading import Timer

from epistemic.export.table_rendering import cell, cut

_DELAY = 0.4  # seconds of work before the line appears
_REDRAW = 0.1
_BAR = 20


class ProgressLine:
    """A timer draws it, so that quick work shows nothing, and one long step still shows its name."""

    def __init__(self) -> None:
        self._latest = ("", 0, 0)
        self._timer: Timer | None = None
        self._drawn = False

    def __call__(self, what: str, done: int, total: int) -> None:
        self._latest = what, done, total
        if not (self._timer and self._timer.is_alive()) and sys.stderr.isatty():
            self._timer = Timer(_REDRAW if self._drawn else _DELAY, self._draw)
            self._timer.daemon = True
            self._timer.start()

    def clear(self) -> bool:
        """Erases the line. True if it had been drawn."""
        if self._timer:
            self._timer.cancel()
            self._timer.join()
        drawn, self._drawn = self._drawn, False
        if drawn:
            _overwrite("")
        return drawn

    def _draw(self) -> None:
        from shutil import get_terminal_size

        what, done, total = self._latest
        share = min(done / max(total, 1), 1)
        line = f"[{'#' * int(share * _BAR):{_BAR}}] {share:4.0%} {cell(what)}"
        self._drawn = True
        _overwrite(cut(line, get_terminal_size().columns - 1))


def _overwrite(text: str) -> None:
    print(f"\r\x1b[K{text}\r", end="", file=sys.stderr, flush=True)


progress_line = ProgressLine()
"""There is one terminal, so there is one line. Whatever prints clears it first."""
