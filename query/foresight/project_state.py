"""Where the work on one ARA stands: its problem, its newest steps, and what is really still open.

Writers seldom go back to close things. So a node marked `open` counts as open only if no later work
has settled it.
"""

import re
from typing import NamedTuple

from epistemic.audit.stale_observations import is_marked_stale
from epistemic.model.entities import Entry
from epistemic.model.fields import as_text, texts_in
from epistemic.model.ids import index_key
from epistemic.model.kinds import KINDS, LinkType
from epistemic.model.text import one_line
from epistemic.query.foresight.follow_ups import continued_steps, follow_ups, is_later
from epistemic.store.database import LAST_CHARACTER
from epistemic.store.view import View
from epistemic.store.where import Not, Where

STEPS = Where("node", Not("handoff"))
STAGED = Where("observation", status="open")

_RECENT_STEPS = 15
_RECORDS_READ = 30
_GOAL = re.compile(r"goal|problem|question|objective|aim|abstract|overview|summary|task|目标|问题", re.I)
_FOLDER = re.compile(r"\b(?:logic|trace|staging|evidence|src)/")
_CLOSED = re.compile(
    r"\b(?<!NOT )(CLOSED|RESOLVED|SOLVED|DONE)\b|^\W*(?i:closed|resolved|done)\s*[:\])]|^\[x\]|^~~"
)


class Threads(NamedTuple):
    record: Entry
    """The newest session that lists threads."""
    open: list[str]
    outdated: bool
    """There has been work since this list was written."""


def problem_of(view: View) -> list[tuple[Entry, str]]:
    """From the first place that states it. Passages on progress are avoided, since they go out of date."""
    stated, paper = (
        view.read(Where(file=path), "first in file", 40) for path in (KINDS["problem"].home, "PAPER.md")
    )
    paper = [entry for entry in paper if entry.body.strip()]
    prose = [entry for entry in stated if entry.kind == "section" and entry.body.strip()]
    gaps = [entry for entry in stated if entry.kind != "section" and entry.id.startswith("G")]
    if goals := [entry for entry in prose if _GOAL.search(entry.title)]:
        return [(goals[0], one_line(goals[0].body))]
    for entry in paper[:1]:
        if abstract := re.search(
            r"^abstract:\s*[>|\"']?[-+]?(.*?)[\"']?\s*(?=^\S|\Z)", entry.body, re.M | re.S
        ):
            return [(entry, one_line(abstract[1]))]
    titled = [entry for entry in paper if entry.title and not _describes_folders(entry)]
    questions = view.read(Where("node", "question"), "first in file", 1)
    others = [entry for entry in stated if entry.kind != "section"]
    chosen = gaps[:3] or prose[:1] or titled[:1] or others[:1] or questions
    return [(entry, entry.main_text) for entry in chosen]


def _describes_folders(entry: Entry) -> bool:
    lines = [line for line in entry.body.splitlines() if line.strip()]
    return bool(re.search(r"\b(index|layers?)\s*$", entry.title, re.I)) or all(map(_FOLDER.search, lines))


def last_handoff(view: View) -> Entry | None:
    return next(iter(view.read(Where("node", "handoff"), "newest", 1)), None)


def newest_steps(view: View) -> list[Entry]:
    """The last few steps of the journey, newest first.

    They are chosen by time, and then ordered by id, since clocks in real traces run backwards at times.
    A node with no time is newer than those with one only if its id is higher.
    """
    timed = view.read(STEPS._replace(has=("timestamp",)), "newest", _RECENT_STEPS)
    untimed = view.read(STEPS._replace(lacks="timestamp"), "newest", _RECENT_STEPS)
    timed[1:] = sorted(timed[1:], key=lambda entry: index_key(entry.id), reverse=True)
    after = [entry for entry in untimed if all(is_later(entry, other) for other in timed)]
    return [*after, *timed, *untimed[len(after) :]][:_RECENT_STEPS]


def steps_since(view: View, entry: Entry) -> int:
    return view.count(STEPS._replace(key_between=(f"{index_key(entry.id)}\x01", LAST_CHARACTER)))


def open_nodes(view: View, most: int) -> tuple[list[Entry], list[Entry]]:
    """Of the nodes marked open: those that really are, and those that later work has settled."""
    marked = view.read(STEPS._replace(status=("open", "unresolved")), "newest", most)
    serials = [entry.serial for entry in marked]
    later, passed = follow_ups(view, marked), continued_steps(view, serials)
    disputes = {link.source for link in view.links([LinkType.CONTRADICTS], sources=serials)}
    recent = {entry.serial for entry in newest_steps(view)}
    still: list[Entry] = []
    stale: list[Entry] = []
    for entry in marked:
        serial, after = entry.serial, later.get(entry.serial, [])
        if serial in disputes:  # only `resolve` ends one
            closed = False
        elif any(follow_up.overturns for follow_up in after):
            closed = True
        elif entry.type == "question" or entry.status == "unresolved":  # work under it is no answer yet
            closed = serial in passed and serial not in recent
        else:
            closed = serial in passed or any(follow_up.entry.status == "resolved" for follow_up in after)
        (stale if closed else still).append(entry)
    return still, stale


def fresh_observations(view: View, steps: list[Entry], most: int) -> list[Entry]:
    """Those that are not stale, and were staged since the last result among these steps."""
    staged = view.read(STAGED, "newest", most)
    results = [step for step in steps if step.status == "resolved"] or steps[-1:]
    since = one_line(results[0].timestamp) if results else ""
    return [entry for entry in staged if not is_marked_stale(entry) and one_line(entry.timestamp) >= since]


def last_threads(view: View) -> Threads | None:
    """The newest list of open threads, less those closed since.

    A list replaces the one before it, unless its record has `threads_closed`: a writer that closes
    threads by name leaves the others open.
    """
    records = view.read(Where("session"), "highest id", _RECORDS_READ)
    records.sort(key=lambda record: (record.day, index_key(record.id), record.place), reverse=True)
    closed: set[str] = set()
    found: Threads | None = None
    for at, record in enumerate(records):
        closed.update(map(_thread_key, record.threads_closed))
        # Some records give only the number of threads.
        lists = [
            name for name in record.fields if "open_threads" in name and not record.text(name).isdecimal()
        ]
        if not lists:
            continue
        name = max(lists, key=lambda name: (_turn(name), len(name)))
        threads = [
            text
            for text in map(one_line, texts_in(record.fields[name]))
            if _thread_key(text) not in closed and not _CLOSED.search(text)
        ]
        by_name = "threads_closed" in record.fields
        outdated = _turn(name) in range(1, _turn(as_text(record.turn_count) or "")) or (
            not by_name and _has_gone_on(view, records[: at + 1])
        )
        if found is None:
            found = Threads(record, threads, outdated)
        elif not outdated:
            found.open.extend(thread for thread in threads if thread not in found.open)
        if not by_name:
            break
    return found


def _has_gone_on(view: View, records: list[Entry]) -> bool:
    """Whether these records, newest first, miss a step, or many steps came after the oldest."""
    recent = newest_steps(view)
    if not recent:
        return False
    if len(recent) == _RECENT_STEPS and all(step.day > records[-1].day for step in recent):
        return True
    links = view.links([LinkType.MENTIONS, LinkType.CITES], sources=[record.serial for record in records])
    keys = {
        head.serial: index_key(head.id)
        for head in view.heads(link.target for link in links)
        if head.kind == "node"
    }
    # Each record is judged as things stood before the next, or any new write would revive an old list.
    for at, record in enumerate(records):
        step = next((step for step in recent if not at or step.day < records[at - 1].day), None)
        if step and index_key(step.id) not in keys.values():
            written = {each.serial for each in records[at:]}
            named = [keys[link.target] for link in links if link.source in written and link.target in keys]
            if _came_after(step, record, named):
                return True
    return False


def _came_after(step: Entry, record: Entry, named: list[str]) -> bool:
    time = one_line(step.timestamp)
    if time and (step.day < record.day or time <= one_line(record.last_turn)):
        return False
    return step.day > record.day or (bool(named) and index_key(step.id) > max(named))


def _thread_key(thread: str) -> str:
    return one_line(thread).casefold().strip(" .")


def _turn(key: str) -> int:
    """The number in a key such as `turn9_open_threads`."""
    return int(number[0]) if (number := re.search(r"\d{1,9}", key)) else 0
