"""News from the ARAs that this one builds on: which premises fell or changed, and why, in their words."""

import re
from collections import defaultdict
from typing import NamedTuple

from epistemic.audit.changed_premises import changed_premises
from epistemic.audit.undermining import fallen_premises
from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.kinds import LinkType
from epistemic.model.text import counted, one_line, shortened
from epistemic.query.engine.history.events import events_of
from epistemic.query.foresight.answer_builder import AnswerItem, Size, build_answer, listed
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import HELD, Where

_SIZE = Size(rows=20, characters=4000)
_LONGEST_REASON = 400
_STATUS_REMARK = re.compile(r"[^(:;—–]++(?:\(([^()]+)\)\.?|[(:;—–] ?(.+))")  # `refuted (it diverged)`


class PremiseNews(NamedTuple):
    premise: Entry
    event: str
    dependents: list[str]


def news_from_upstream(view: View, query: s.Foresight) -> Answer:
    items = [
        AnswerItem(
            premise,
            "premise",
            f"of {listed(dependents)}; it {event}",
            {"their_reason": their_reason(view, premise)},
            {"affected": dependents},
        )
        for premise, event, dependents in pending_news(view)
    ]
    missing = missing_premises(view)
    notes = [f"{name}, a premise of {listed(ids)}, is missing from its ARA." for name, ids in missing.items()]
    if view.crosses_aras:
        summary = f"Upstream, {counted(len(items), 'premise')} of held beliefs fell or changed."
        notes.append("A pin is as it was last updated; `epistemic update --check` asks its source.")
    else:
        summary = "This ARA builds on no other."
    return build_answer(view, query, items, _SIZE, summary, notes)


def pending_news(view: View) -> list[PremiseNews]:
    """The upstream premises that fell or changed under a belief that is still held. The fallen come first."""
    if not view.foreign_links():
        return []
    own, causes = view.only_ara(), fallen_premises(view)
    dependents: dict[tuple[int, str], list[str]] = defaultdict(list)
    for head in view.heads_where(Where(status=HELD, serial=causes)):
        if (root := causes[head.serial].root).ara != own:
            dependents[root.serial, f"is {root.status}"].append(head.id)
    for found in changed_premises(view):
        dependents[found.premise.serial, f"was {found.changed}"].append(found.dependent.id)
    premises = view.read_by_serial(serial for serial, _ in dependents)
    return [PremiseNews(premises[serial], event, ids) for (serial, event), ids in dependents.items()]


def missing_premises(view: View) -> dict[str, list[str]]:
    """Each upstream premise that its ARA does not hold, with the held beliefs that name it."""
    dependents: dict[str, list[str]] = defaultdict(list)
    for head, reference in view.dangling_references():
        is_premise = reference.type is LinkType.DEPENDS_ON and head.is_belief and not head.is_fallen
        if is_premise and reference.target and view.find_foreign(reference.target) == []:
            dependents[reference.target].append(head.id)
    return dependents


def their_reason(view: View, entry: Entry) -> str:
    """Why its authors last changed it: from their history, a remark on its status, or a dead end."""
    theirs = view.within(entry.ara)
    words: list[str] = []
    if events := [
        event for event in events_of(theirs, [entry]) if event.revision and event.change == "revised"
    ]:
        last = events[-1]
        records = theirs.read(Where("revision", file=last.file))
        said = next((record for record in records if record.line == last.line), None)
        steps = [
            head
            for id in str(last.details.get("because") or "").split(", ")
            if id
            for head in theirs.find(id)
        ]
        words.append(said.text("reason") or said.text("note") if said else "")
        words += [
            _summary(view, step) for step in view.read_by_serial(head.serial for head in steps).values()
        ]
    if remark := _STATUS_REMARK.fullmatch(one_line(entry.text("status"))):
        words.append(remark[1] or remark[2])
    if entry.is_fallen:
        links = theirs.links(
            [LinkType.CONTRADICTS, LinkType.MENTIONS, LinkType.CITES], targets=[entry.serial]
        )
        naming = view.read(Where("node", "dead_end", serial={link.source for link in links}), "newest")
        for node in [node for node in naming if node.ara == entry.ara][:1]:
            if not any(words):
                words.append(f"{view.name_of(node)}: {node.failure_mode or node.title}")
            if node.lesson and not node.lesson.startswith(f"{entry.id} does not hold"):
                words = _with_lesson(words, node.lesson)
    reason = " ".join(f"{one_line(text).rstrip('.')}." for text in dict.fromkeys(words) if text)
    return shortened(reason, _LONGEST_REASON, at_word=True)


def _with_lesson(words: list[str], lesson: str) -> list[str]:
    """A recorded verdict's lesson starts with its experiment's result, and then stands in its place."""
    for at, text in enumerate(words):
        step, _, result = text.partition(" — ")
        if result and lesson.startswith(result.rstrip(".")):
            return [*words[:at], f"{step} — {lesson}", *words[at + 1 :]]
    return [*words, lesson]


def _summary(view: View, step: Entry) -> str:
    detail = "" if step.main_text.startswith(step.title[:80]) else step.main_text
    return f"{view.name_of(step)}: {' — '.join(filter(None, (step.title, detail)))}"
