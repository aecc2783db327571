"""A file's text, cut into lines that lead back to its exact bytes."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import chain

from epistemic.model.ara_files import Reading, count_line_ends
from epistemic.model.diagnostics import Diagnostic
from epistemic.model.entities import Entry


class Source:
    """`text` has no byte-order mark and ends its lines with LF, however the file was saved."""

    def __init__(self, path: str, data: bytes, report: Callable[[float], None] = lambda share: None) -> None:
        self.path = path
        self.data = data
        self.report = report
        """Called now and then with the fraction of a long file that has been read."""
        self.diagnostics: list[Diagnostic] = []
        text = data.decode("utf-8-sig", errors="replace")
        self.text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
        if "\ufffd" in self.text and self.text.count("\ufffd") > data.count("\ufffd".encode()):
            line = self.line_at(self.text.index("\ufffd"))
            message = "this file is not UTF-8, so some or all of its text could not be read."
            self.warn("not-utf8", message, line, "Save it as UTF-8.")

    @cached_property
    def lines(self) -> list[str]:
        """They take three times the memory of `text`, so `line` is better for a few."""
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> Sequence[int]:
        return array("q", chain([0], map(re.Match.end, re.finditer("\n", self.text))))

    def line(self, number: int) -> str:
        """Counted from 1. Past the last line, it is empty."""
        starts = self.line_starts
        return self.text[starts[number - 1] : self.end_of_line(number)] if number <= len(starts) else ""

    def line_at(self, index: int) -> int:
        """The line, from 1, that holds this character of `text`."""
        return bisect_right(self.line_starts, index)

    def column_at(self, index: int) -> int:
        return index - self.line_starts[self.line_at(index) - 1]

    def end_of_line(self, line: int) -> int:
        """Where this line, counted from 1, ends in `text`."""
        return self.line_starts[line] - 1 if line < len(self.line_starts) else len(self.text)

    def warn(self, code: str, message: str, line: int, hint: str | None = None) -> None:
        self.diagnostics.append(Diagnostic(code, message, self.path, line, hint=hint))

    def warn_of_conflict_markers(self) -> bool:
        """True if there are any."""
        if "<<<<<<<" not in self.text:
            return False
        markers = list(re.finditer(r"^<{7}(?: |$)", self.text, re.MULTILINE))
        for marker in markers:
            message = "a merge conflict is still marked here; both sides were read."
            self.warn("conflict-marker", message, self.line_at(marker.start()), "Finish the merge.")
        return bool(markers)

    def reading(self, entries: Iterable[Entry], cuts: Iterable[int] = ()) -> Reading:
        """The file with what is found in it, to be cut into chunks before each of these lines."""
        last = count_line_ends(self.data) + (not self.data.endswith((b"\n", b"\r")))
        starts = sorted({1, *(cut for cut in cuts if cut <= last)})
        return Reading(self.data, entries, self.diagnostics, starts)
