"""The part of the graph that an answer is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from epistemic.export.diagrams import LIMITS, Arrow, Box, render_diagram
from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import EntryHeader
from epistemic.model.ids import index_key
from epistemic.model.kinds import LinkType
from epistemic.query.engine.selection_compiler import Plan, heads_in, moment_in, view_as_of
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_query
from epistemic.query.run import answer
from epistemic.store.link_traversal import walk
from epistemic.store.view import Link, View
from epistemic.store.where import Where
from epistemic.web.doubts import held_standings

STATED = tuple(link for link in LinkType if link != LinkType.MENTIONS)


class AnsweredQuery(NamedTuple):
    answer: Answer
    total: int
    """Its rows, before any were dropped."""
    when: s.Constant | None
    """What follows its `as of`."""
    heads: list[EntryHeader]
    """The entries of its rows, in their order."""
    named: list[EntryHeader]
    """What the query is about, such as the C06 of `what depends on C06`."""
    types: tuple[str, ...]
    """The links worth drawing: mentions only if it asks about them."""
    shown: str | None
    """The id, if it is `show` of one entry as that is now."""

    @property
    def past(self) -> str:
        """The time that it asks about, as typed. Empty if it asks about the present."""
        return self.when.text if self.when else ""


def ask(view: View, text: str, most: int | None = None) -> AnsweredQuery:
    """With `most`, only that many rows are kept."""
    result = answer(view, text)
    query = parse_query(result.understood_as)
    when = moment_in(query) if isinstance(query, s.Selection) else getattr(query, "as_of", None)
    named: list[EntryHeader] = []
    types: tuple[str, ...] = STATED
    if isinstance(query, s.Selection) and any(isinstance(part, s.Linked) for part in query.conditions):
        plan = Plan(view, query)
        named = plan.named
        types += tuple(linked.link for linked, _ in plan.links)
    elif isinstance(query, s.Foresight) and query.targets:
        named = heads_in(view, query.targets)
    total, result.rows = len(result), result.rows[:most]
    heads = heads_of_rows(view_as_of(view, when), result.rows)
    keys = {view.name_of(head) for head in heads}
    shown = keys.pop() if isinstance(query, s.Show) and len(keys) == 1 and not when else None
    return AnsweredQuery(result, total, when, heads, named, types, shown)


def diagram_of(view: View, text: str, format: str) -> tuple[Answer, str]:
    """A query's answer, and its drawing as Mermaid or Graphviz source."""
    asked = ask(view, text)
    if asked.answer.rows and not any("id" in row or "ids" in row for row in asked.answer):
        hint = "Ask for entries, as in `which claims depend on C06`."
        raise EpistemicError("not-entries", "this query gives no entries to draw.", hint)
    most, found = LIMITS[format].boxes, set(asked.heads)
    every = dict.fromkeys([*asked.named, *asked.heads])
    # Where not all fit, what the query names leaves at least half of the room to its answer.
    named = asked.named if len(every) <= most else asked.named[: most // 2]
    heads = list(dict.fromkeys([*named, *asked.heads, *asked.named]))[:most]
    then = view_as_of(view, asked.when)
    places = {head.serial: place for place, head in enumerate(heads)}
    doubts = {serial: standing.word for serial, standing in held_standings(then, heads).items()}
    boxes = [
        Box(view.name_of(head), head.title, state_of(head), head in found, doubts.get(head.serial))
        for head in heads
    ]
    links = links_among(then, places, asked.types)
    arrows = [Arrow(places[link.source], places[link.target], link.type) for link in links]
    source, left_out = render_diagram(format, boxes, arrows, total=len(every))
    if left_out:
        asked.answer.notes.append(f"{left_out} Narrow the query, or use `epistemic serve`.")
    return asked.answer, source


def state_of(head: EntryHeader) -> str | None:
    return head.type if head.kind == "node" else head.status


def links_among(view: View, serials: Collection[int], types: Sequence[str]) -> list[Link]:
    """One for each pair that is linked: of several, the earliest in `types`."""
    links = [link for link in view.links(set(types), sources=serials) if link.target in serials]
    pairs: dict[tuple[int, int], Link] = {}
    for link in sorted(links, key=lambda link: types.index(link.type)):
        pairs.setdefault((link.source, link.target), link)
    return list(pairs.values())


def neighbourhood(view: View, seeds: Iterable[int], types: Sequence[str], most: int, reach: int) -> list[int]:
    """The seeds, then what lies up to `reach` links above or below them, nearest first."""
    found = dict.fromkeys(seeds)
    frontiers = {True: list(found), False: list(found)}
    for _ in range(reach):
        for forward, frontier in frontiers.items():
            if frontier and len(found) < most:
                near = walk(view, types, frontier, forward=forward, directly=True).depth
                frontiers[forward] = sorted(near.keys() - found.keys())[: most - len(found)]
                found |= dict.fromkeys(frontiers[forward])
    return list(found)[:most]


def latest(view: View, kind: str, most: int) -> list[int]:
    """The last entries of a kind in the files' order, the very last first."""
    return view.column("serial", Where(kind), "last in store", most)


def heads_of_rows(view: View, rows: list[Row]) -> list[EntryHeader]:
    """A row of `cycles` has several ids. Where an id is a duplicate, the row's line tells which."""
    named = [(row, id) for row in rows for id in ([row["id"]] if "id" in row else row.get("ids", []))]
    holders = defaultdict(list)
    for head in view.heads_where(Where(key={index_key(str(id)) for _, id in named})):
        holders[head.ara, head.id].append(head)
    found: list[EntryHeader] = []
    for row, id in named:
        heads = holders[row.get("ara", ""), id] or _in_another_ara(view, row, str(id))
        exact = [head for head in heads if (head.file, head.line) == (row.get("file"), row.get("line"))]
        found += exact or heads
    return list(dict.fromkeys(found))


def _in_another_ara(view: View, row: Row, id: str) -> list[EntryHeader]:
    name, _, bare = (id if ":" in id else view.name_in(row.get("ara", ""), id)).rpartition(":")
    aras = view.aras_named(name) if name and view.crosses_aras else []
    return view.within(*aras).find(bare) if aras else []
