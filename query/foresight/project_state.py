"""Where the work on one ARA stands: its problem, its newest steps, and what is really still open.

A trace is append-only, and writers seldom go back to close things. So `open` in a file is believed only
where no later work has passed it by.
"""

import re
from typing import NamedTuple

from epistemic.model.ids import index_key
from epistemic.model.vocabulary import LinkType
from epistemic.query.foresight.cards import Card, cards_where, place_of
from epistemic.query.foresight.follow_ups import overtaken, sequels
from epistemic.store.database import Bindings
from epistemic.store.view import View

NEWEST = "ORDER BY coalesce(e.timestamp, '') DESC, e.key DESC, e.line DESC"
STEP = "e.kind = 'node' AND coalesce(e.type, '') <> 'handoff'"
STAGED = "e.kind = 'observation' AND e.status = 'open'"

_RECENT_STEPS = 15
_RECORDS_READ = 30
_GOAL = re.compile(r"goal|problem|question|objective|aim|abstract|overview|summary|task|目标|问题", re.I)
_FOLDER = re.compile(r"\b(?:logic|trace|staging|evidence|src)/")
_CLOSED = re.compile(
    r"\b(?<!NOT )(CLOSED|RESOLVED|SOLVED|DONE)\b|^\W*(?i:closed|resolved|done)\s*[:\])]|^\[x\]|^~~"
)


class Threads(NamedTuple):
    record: Card
    """The newest that has a list."""
    open: list[str]
    outdated: bool
    """Work went on that this list knows nothing of."""


def problem_of(view: View) -> list[tuple[Card, str]]:
    """From the first place that states it. Passages on progress go stale, so they are avoided."""
    order = "ORDER BY e.position, e.line LIMIT 40"
    stated = cards_where(view, "e.file = 'logic/problem.md'", rest=order)
    paper = [card for card in cards_where(view, "e.file = 'PAPER.md'", rest=order) if card.text("body")]
    prose = [card for card in stated if card.head.kind == "section" and card.text("body")]
    gaps = [card for card in stated if card.head.kind != "section" and card.head.id.startswith("G")]
    if goals := [card for card in prose if _GOAL.search(card.head.title)]:
        return [(goals[0], goals[0].text("body"))]
    for card in paper[:1]:
        if abstract := re.search(
            r"^abstract:\s*[>|\"']?[-+]?(.*?)[\"']?\s*(?=^\S|\Z)", card.fields["body"], re.M | re.S
        ):
            return [(card, " ".join(abstract[1].split()))]
    titled = [card for card in paper if card.head.title and not _is_signpost(card)]
    questions = cards_where(
        view, "e.kind = 'node' AND e.type = 'question'", rest="ORDER BY e.position, e.line LIMIT 1"
    )
    entries = [card for card in stated if card.head.kind != "section"]
    chosen = gaps[:3] or prose[:1] or titled[:1] or entries[:1] or questions
    return [(card, " ".join(card.gist().values())) for card in chosen]


def _is_signpost(card: Card) -> bool:
    """It tells of the ARA's folders, and not of the work."""
    lines = [line for line in card.fields["body"].splitlines() if line.strip()]
    return bool(re.search(r"\b(index|layers?)\s*$", card.head.title, re.I)) or all(map(_FOLDER.search, lines))


def last_handoff(view: View) -> Card | None:
    return next(
        iter(cards_where(view, "e.kind = 'node' AND e.type = 'handoff'", rest=f"{NEWEST} LIMIT 1")), None
    )


def newest_steps(view: View) -> list[Card]:
    """The last stretch of the journey, newest first.

    Times pick it. Within it ids give the order, since clocks in real traces run backwards at times.
    A node with no time is newer than those with one only if its id is higher.
    """
    timed, untimed = (
        cards_where(view, f"{STEP} AND e.timestamp IS {test}", rest=f"{NEWEST} LIMIT {_RECENT_STEPS}")
        for test in ("NOT NULL", "NULL")
    )
    timed[1:] = sorted(timed[1:], key=lambda card: index_key(card.head.id), reverse=True)
    after = [card for card in untimed if all(card.follows(other) for other in timed)]
    return [*after, *timed, *untimed[len(after) :]][:_RECENT_STEPS]


def steps_since(view: View, card: Card) -> int:
    bind = Bindings()
    return int(view.select("count(*)", f"{STEP} AND e.key > {bind(index_key(card.head.id))}", bind)[0][0])


def open_nodes(view: View, most: int) -> tuple[list[Card], list[Card]]:
    """Those that are still open, and those that only say so."""
    marked = cards_where(
        view, f"{STEP} AND e.status IN ('open', 'unresolved')", rest=f"{NEWEST} LIMIT {most}"
    )
    serials = [card.head.serial for card in marked]
    later, passed = sequels(view, marked), overtaken(view, serials)
    disputes = {link.source for link in view.links([LinkType.CONTRADICTS], sources=serials)}
    recent = {card.head.serial for card in newest_steps(view)}
    still: list[Card] = []
    stale: list[Card] = []
    for card in marked:
        serial, after = card.head.serial, later.get(card.head.serial, [])
        if serial in disputes:  # only `resolve` ends one
            closed = False
        elif any(sequel.overturns for sequel in after):
            closed = True
        elif (
            card.head.type == "question" or card.head.status == "unresolved"
        ):  # work under it is no answer yet
            closed = serial in passed and serial not in recent
        else:
            closed = serial in passed or any(sequel.card.head.status == "resolved" for sequel in after)
        (stale if closed else still).append(card)
    return still, stale


def fresh_observations(view: View, steps: list[Card], most: int) -> list[Card]:
    """Those that are not stale, and were staged since the last result among these steps."""
    staged = cards_where(view, STAGED, rest=f"{NEWEST} LIMIT {most}")
    results = [step for step in steps if step.head.status == "resolved"] or steps[-1:]
    since = results[0].text("timestamp") if results else ""
    return [
        card
        for card in staged
        if card.text("stale").lower() not in ("true", "yes") and card.text("timestamp") >= since
    ]


def last_threads(view: View) -> Threads | None:
    """The newest list of open threads, less those closed since.

    A list replaces the one before it, unless its record has `threads_closed`: a writer that closes
    threads by name leaves the others open.
    """
    records = cards_where(view, "e.kind = 'session'", rest=f"ORDER BY e.key DESC LIMIT {_RECORDS_READ}")
    records.sort(
        key=lambda record: (record.day, index_key(record.head.id), place_of(record.head)), reverse=True
    )
    closed: set[str] = set()
    found: Threads | None = None
    for at, record in enumerate(records):
        closed.update(map(_same, record.items("threads_closed")))
        # Some records give only the number of threads.
        lists = [
            name for name in record.fields if "open_threads" in name and not record.text(name).isdecimal()
        ]
        if not lists:
            continue
        name = max(lists, key=lambda name: (_turn(name), len(name)))
        threads = [
            text for text in record.items(name) if _same(text) not in closed and not _CLOSED.search(text)
        ]
        by_name = "threads_closed" in record.fields
        outdated = _turn(name) in range(1, _turn(record.text("turn_count"))) or (
            not by_name and _has_gone_on(view, records[: at + 1])
        )
        if found is None:
            found = Threads(record, threads, outdated)
        elif not outdated:
            found.open.extend(thread for thread in threads if thread not in found.open)
        if not by_name:
            break
    return found


def _has_gone_on(view: View, records: list[Card]) -> bool:
    """These records, newest first, miss a step; or a long stretch came after the last of them."""
    recent = newest_steps(view)
    if not recent:
        return False
    if len(recent) == _RECENT_STEPS and all(step.day > records[-1].day for step in recent):
        return True
    links = view.links(
        [LinkType.MENTIONS, LinkType.CITES], sources=[record.head.serial for record in records]
    )
    keys = {
        head.serial: index_key(head.id)
        for head in view.heads(link.target for link in links)
        if head.kind == "node"
    }
    # Each record is judged as things stood before the next, or any new write would revive an old list.
    for at, record in enumerate(records):
        step = next((step for step in recent if not at or step.day < records[at - 1].day), None)
        if step and index_key(step.head.id) not in keys.values():
            written = {each.head.serial for each in records[at:]}
            named = [keys[link.target] for link in links if link.source in written and link.target in keys]
            if _came_after(step, record, named):
                return True
    return False


def _came_after(step: Card, record: Card, named: list[str]) -> bool:
    time = step.text("timestamp")
    if time and (step.day < record.day or time <= record.text("last_turn")):
        return False
    return step.day > record.day or (bool(named) and index_key(step.head.id) > max(named))


def _same(thread: str) -> str:
    return thread.casefold().strip(" .")


def _turn(key: str) -> int:
    """Records grow keys such as `turn9_open_threads`."""
    return int(number[0]) if (number := re.search(r"\d{1,9}", key)) else 0
