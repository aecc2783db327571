"""Entries and their links as Mermaid or Graphviz source. Whatever a title holds stays text."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from epistemic.export.answer_rendering import LINK_WORDS
from epistemic.export.table_rendering import cell, cut, wrap
from epistemic.model.kinds import LinkType
from epistemic.model.status import FALLEN
from epistemic.model.text import counted


class Limits(NamedTuple):
    boxes: int
    arrows: int
    bytes: float


# By default Mermaid refuses more than 500 edges or 50,000 characters. Graphviz only grows slow.
LIMITS = {"mermaid": Limits(200, 499, 49_900), "dot": Limits(500, 1500, math.inf)}
DIAGRAM_FORMATS = tuple(LIMITS)

_LINE, _LONGEST_TITLE = 32, 120
_MERMAID_SYNTAX = re.compile(r"[\"#$%&*:;<>@\[\\\]^_`{|}~]")


class Box(NamedTuple):
    name: str
    title: str
    state: str | None
    """A status, or a node's type."""
    in_answer: bool
    """False for an entry that the query only names."""
    doubt: str | None = None
    """Its standing, if it is held and not sound."""


class Arrow(NamedTuple):
    source: int
    target: int
    """With `source`, a place in the list of boxes."""
    type: str


class _Look(NamedTuple):
    mermaid: str
    dot: str


_LOOKS = {
    "held": _Look("fill:#e7f3ec,stroke:#2c7a57,color:#1f2328", 'fillcolor="#e7f3ec", color="#2c7a57"'),
    "fallen": _Look("fill:#fbebe8,stroke:#b5402f,color:#1f2328", 'fillcolor="#fbebe8", color="#b5402f"'),
    "doubted": _Look("fill:#fcf5e2,stroke:#946200,color:#1f2328", 'fillcolor="#fcf5e2", color="#946200"'),
    "other": _Look("fill:#f4f4f1,stroke:#77776f,color:#1f2328", 'fillcolor="#f4f4f1", color="#77776f"'),
    "named": _Look(
        "fill:#ffffff,stroke:#77776f,color:#1f2328,stroke-dasharray:4 3",
        'fillcolor="#ffffff", color="#77776f", style="rounded,filled,dashed"',
    ),
}


def render_diagram(format: str, boxes: Sequence[Box], arrows: Sequence[Arrow], total: int) -> tuple[str, str]:
    """The source, and a sentence on what it leaves out of `total` entries, which is drawn as well.

    An arrow runs as its link reads: from a claim up to what it depends on.
    """
    limits = LIMITS[format]
    count = min(len(boxes), limits.boxes)
    while True:
        among = [arrow for arrow in arrows if arrow.source < count and arrow.target < count]
        left_out = _left_out(count, total, len(among) - limits.arrows)
        drawn = [*boxes[:count], *([Box("Not all is drawn", left_out, None, False)] if left_out else [])]
        source = "\n".join((_mermaid if format == "mermaid" else _dot)(drawn, among[: limits.arrows]))
        if len(source.encode(errors="replace")) <= limits.bytes:
            return source, left_out
        count = count * 9 // 10


def _left_out(drawn: int, total: int, undrawn_links: int) -> str:
    if drawn < total:
        links = f", without {undrawn_links:,} of the links among them" if undrawn_links > 0 else ""
        return f"The drawing holds {drawn:,} of {total:,} entries{links}."
    return f"The drawing leaves out {counted(undrawn_links, 'link')}." if undrawn_links > 0 else ""


def _mermaid(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> Iterator[str]:
    yield "flowchart BT"
    for number, box in enumerate(boxes):
        lines = (_MERMAID_SYNTAX.sub(lambda found: f"#{ord(found[0])};", line) for line in _label(box))
        yield f'    n{number}["{"<br>".join(lines)}"]:::{_look(box)}'
    for source, target, type in arrows:
        line = "-->" if type == LinkType.DEPENDS_ON else f"-.->|{LINK_WORDS[type][0]}|"
        yield f"    n{source} {line} n{target}"
    for look in dict.fromkeys(map(_look, boxes)):
        yield f"    classDef {look} {_LOOKS[look].mermaid}"


def _dot(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> Iterator[str]:
    yield "digraph answer {"
    yield "    rankdir=BT"
    yield '    node [shape=box, style="rounded,filled", fontname="Helvetica", fontsize=11, margin="0.16,0.1"]'
    yield '    edge [color="#77776f", fontname="Helvetica", fontsize=9]'
    for number, box in enumerate(boxes):
        # Graphviz reads entities and backslashes even within quotes.
        lines = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in _label(box))
        label = r"\n".join(lines)
        yield f'    n{number} [label="{label}", {_LOOKS[_look(box)].dot}]'
    for source, target, type in arrows:
        look = "" if type == LinkType.DEPENDS_ON else f' [label="{LINK_WORDS[type][0]}", style=dashed]'
        yield f"    n{source} -> n{target}{look}"
    yield "}"


def _label(box: Box) -> list[str]:
    state = cut(cell(box.state), _LINE).replace("_", " ")
    heading = " · ".join(filter(None, (cell(box.name), state, box.doubt)))
    return [cut(heading, _LONGEST_TITLE), *filter(None, wrap(cut(cell(box.title), _LONGEST_TITLE), _LINE))]


def _look(box: Box) -> str:
    if not box.in_answer:
        return "named"
    if box.state in (*FALLEN, "dead_end"):
        return "fallen"
    if box.doubt:
        return "doubted"
    return "held" if box.state in ("supported", "active", "confirmed") else "other"
