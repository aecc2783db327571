"""The skeleton of a markdown file: headings, code fences and comments."""

import re
from dataclasses import dataclass, field

from epistemic.importers.source_text import Source
from epistemic.model.text import one_line

_FENCE = re.compile(r"\s*(`{3,}+(?=[^`]*$)|~{3,})")
_LONGEST_FENCE = 12  # marks; with any more, it is closed as one of this length is
_WRAPPER = ("```markdown", "```md")
_HEADING = re.compile(r"(?P<indent>\s*)(?P<marks>#{1,6})(?!#)(?P<gap>\s*)(?P<text>.*)")
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_STARTS_WITH_ID = re.compile(r"[A-Z]{1,4}(-[A-Z]+)?\d+\w?\s*[:：—–]|[A-Z]{1,4}\d+ - ")
_COMMENT_OR_CODE = re.compile(r"(`{1,3})(?!`).{1,500}?\1|<!--")
_MOST_COMMENTS = 100  # on one line


@dataclass(slots=True)
class Heading:
    index: int
    """Its line, from 0."""
    level: int
    text: str


TOP = Heading(-1, 0, "")
"""Stands for what is above the first heading."""


@dataclass
class Outline:
    lines: list[str]
    """The file's lines without their comments."""
    headings: list[Heading] = field(default_factory=list)
    fenced: set[int] = field(default_factory=set)
    hidden: set[int] = field(default_factory=set)
    """Lines that hold nothing but a comment or a heading's underline."""
    comments: dict[int, list[str]] = field(default_factory=dict)

    def spans(self, headings: list[Heading]) -> list[tuple[Heading, int]]:
        """Each of these headings, with the line at which the next one starts."""
        stops = [*(heading.index for heading in headings[1:]), len(self.lines)]
        return list(zip(headings, stops, strict=False))


def outline_of(source: Source) -> Outline:
    scanner = _Scanner(source, stops_at_entries=False)
    outline = scanner.scan()
    if scanner.open_until:  # some fence is not closed, so the start of the next may have been read as its end
        scanner = _Scanner(source, stops_at_entries=True)
        outline = scanner.scan()
    for mark, index in scanner.unclosed:
        message = f"this {mark} is never closed; what follows was read as ordinary text."
        source.warn("unclosed-block", message, index + 1, "Close it.")
    return outline


class _Scanner:
    def __init__(self, source: Source, stops_at_entries: bool) -> None:
        """With `stops_at_entries`, no fence reaches past a heading with an id."""
        self._stops_at_entries = stops_at_entries
        self._outline = Outline([line.lstrip("\ufeff\u200b") for line in source.lines])
        self.open_until: dict[str, int] = {}
        """For each kind of fence, the last line that was searched without finding its end."""
        self.unclosed: list[tuple[str, int]] = []

    def scan(self) -> Outline:
        self._unwrap()
        lines, index = self._outline.lines, 0
        while index < len(lines):
            first = lines[index].lstrip()[:1]
            if first in ("`", "~") and (last := self._fence_end(index)):
                self._outline.fenced.update(range(index, last + 1))
                index = last
            else:
                if "<!--" in lines[index]:
                    self._take_comments(index)
                if first == "#":
                    self._heading(index)
                elif index and lines[index].startswith(("===", "---")) and _UNDERLINE.fullmatch(lines[index]):
                    self._underlined_heading(index)
            index += 1
        return self._outline

    def _unwrap(self) -> None:
        """Ignores a fence around the whole file, as a file pasted from a chat may have."""
        lines = self._outline.lines
        first = next((index for index, line in enumerate(lines) if line.strip()), 0)
        if lines[first].strip() in _WRAPPER:
            last = next(index for index in reversed(range(len(lines))) if lines[index].strip())
            if lines[last].strip() == "```":
                lines[first] = lines[last] = ""
                self._outline.hidden |= {first, last}

    def _heading(self, index: int) -> None:
        if match := _HEADING.match(self._outline.lines[index]):
            indent, marks, gap, text = match.groups()
            if (len(indent) < 4 and gap) or _STARTS_WITH_ID.match(text):
                text = text.rstrip()
                if text.rstrip("#").endswith(" "):
                    text = text.rstrip("#").rstrip()
                self._outline.headings.append(Heading(index, len(marks), text))

    def _underlined_heading(self, index: int) -> None:
        """Reads a heading that is underlined. Dashes under ordinary prose count as a rule."""
        text, major = self._outline.lines[index - 1].strip(), self._outline.lines[index][0] == "="
        alone = index == 1 or not self._outline.lines[index - 2].strip()
        if text and text[0] != "#" and ((major and alone) or _STARTS_WITH_ID.match(text)):
            self._outline.headings.append(Heading(index - 1, 1 if major else 2, text))
            self._outline.hidden.add(index)

    def _fence_end(self, index: int) -> int | None:
        opening = _FENCE.match(self._outline.lines[index])
        if not opening:
            return None
        mark, lines = opening[1][:_LONGEST_FENCE], self._outline.lines
        if index >= self.open_until.get(mark, 0):
            last = index
            for last in range(index + 1, len(lines)):
                line = lines[last].strip()
                if line.startswith(mark) and not line.strip(mark[0]):
                    return last
                if (
                    self._stops_at_entries
                    and line.startswith("#")
                    and _STARTS_WITH_ID.match(line.lstrip("# "))
                ):
                    break
            self.open_until[mark] = last
        self.unclosed.append((mark, index))
        return None

    def _take_comments(self, index: int) -> None:
        outline, at = self._outline, 0
        lines = outline.lines
        while match := _COMMENT_OR_CODE.search(lines[index], at):
            if len(outline.comments.get(index, ())) == _MOST_COMMENTS:
                return
            at = match.end()
            if match[0] != "<!--":
                continue
            before, opening = lines[index][: match.start()], lines[index][at:]
            last = index if "-->" in opening else self._comment_end(index, inline=bool(before.strip()))
            if last is None:
                self.unclosed.append(("<!--", index))
                return
            comment, _, after = "\n".join([opening, *lines[index + 1 : last + 1]]).partition("-->")
            outline.comments.setdefault(index, []).append(one_line(comment))
            lines[index : last + 1] = [before + after] + [""] * (last - index)
            outline.hidden.update(range(index + bool(lines[index].strip()), last + 1))
            at = len(before)

    def _comment_end(self, index: int, inline: bool) -> int | None:
        """A comment ends before another starts; one that starts within a line, before the next heading."""
        lines = self._outline.lines
        for last in range(index + 1, len(lines)):
            if lines[last].lstrip().startswith("<!--") or (inline and lines[last].startswith("#")):
                break
            if "-->" in lines[last]:
                return last
            if "<!--" in lines[last]:
                break
        return None
