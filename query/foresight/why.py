"""`why C07`: its premises, its sources, the steps behind it, and what speaks against it."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from epistemic.audit.citation_parser import parse_source
from epistemic.audit.quote_verification import Verifier
from epistemic.audit.recorded_verdicts import recorded_verdicts
from epistemic.audit.standing import Standing, standings
from epistemic.export.answer_rendering import ASKED_ABOUT
from epistemic.model.answer import Answer
from epistemic.model.entities import Entry
from epistemic.model.fields import Role, fields_with
from epistemic.model.kinds import LinkType
from epistemic.model.text import counted, one_line
from epistemic.query.engine.selection_compiler import heads_in
from epistemic.query.engine.show import outcome_of
from epistemic.query.foresight.answer_builder import (
    TITLE_ONLY,
    AnswerItem,
    Size,
    build_answer,
    listed,
    most_rows,
)
from epistemic.query.foresight.follow_ups import settlements
from epistemic.query.foresight.premises import names_of, premises_of
from epistemic.query.language import syntax as s
from epistemic.store.view import View
from epistemic.store.where import Where

SIZE = Size(rows=40, characters=4000)

_MOST_QUOTES = 4
_MOST_NOTES = 5
# Of the subject's sources, tests and origins. As many again get a title, and the rest an id.
_MOST_IN_FULL = 4
_EVIDENCE = ("source", "origin", "test")
_FAILED_CHECKS = ("not-found", "missing-place")
# The subject is given with every other field. These come as rows and quotes, or answer other questions.
_NO_GROUNDS = frozenset((*fields_with(Role.BOOKKEEPING), *fields_with(Role.FALSIFIER), "tags")) - {"proof"}
_ROW_KEYS = ("id", "kind", "title", "file", "line", "ara", "role", "reason", "depth", "standing", "quotes")
_ROLES = ("subject", "against", "caution", "premise", "source", "origin", "test")
_FIRST = {"subject": -3, "against": -2, "caution": -1}  # the last to be left out
L = LinkType
# A link, whether the entry in hand states it, and the role and reason of the entry at its other end.
_BEHIND = (
    (L.CONTRADICTS, False, "against", "contradicts {}"),
    (L.SUPERSEDES, False, "against", "supersedes {}"),
    (L.CONTRADICTS, True, "against", "is contradicted by {}"),
    (L.CITES, True, "source", "cited by {}"),
    (L.PROMOTED_TO, False, "origin", "crystallized into {}"),
    (L.BOUND_TO, True, "origin", "gave rise to {}"),
    (L.VERIFIES, False, "test", "tests {}"),
    (L.CITES, False, "test", "bears on {}"),
)


def why(view: View, query: s.Foresight) -> Answer:
    heads, most = heads_in(view, query.targets), most_rows(query, SIZE)
    subjects, premises, reach, unread = premises_of(view, heads, most)
    argument = _Argument(view, most)
    argument.unread["premise"] = unread
    doubts = standings(view, [entry.serial for entry in subjects + premises])
    for entry in subjects:
        argument.add_belief(entry, 0, ASKED_ABOUT, doubts.get(entry.serial))
    for entry in premises:
        serial = entry.serial
        argument.add_belief(entry, reach.depth[serial], f"of {reach.via[serial][1]}", doubts.get(serial))
    argument.add_settlements(subjects)
    argument.add_behind(subjects + premises)
    argument.add_counterevidence()
    argument.add_behind(
        [item.entry for item in argument.items.values() if item.role == "origin"], (L.BOUND_TO,)
    )
    argument.add_dead_ends(subjects)
    items = _folded(sorted(argument.items.values(), key=_place_in_answer))
    summary = _summary(view, names_of(view, heads), items, argument) if heads else "No entries were named."
    notes = _upstream_notes(view, subjects + premises)
    return build_answer(view, query, items, SIZE, summary, notes, argument.unread)


def _upstream_notes(view: View, beliefs: list[Entry]) -> list[str]:
    """What the rows can't show: that an upstream premise is missing, or has new words."""
    if len(view.aras) != 1 or not view.crosses_aras:
        return []
    from epistemic.audit.changed_premises import changed_premises
    from epistemic.query.foresight.upstream_news import missing_premises

    own_ids = {entry.id for entry in beliefs if entry.ara in view.aras}
    doubts = [
        (id, name, "is missing from its ARA") for name, ids in missing_premises(view).items() for id in ids
    ]
    doubts += [
        (found.dependent.id, view.name_of(found.premise), f"was {found.changed} since")
        for found in changed_premises(view)
    ]
    notes = [
        f"{id} names the premise {premise}, which {event}." for id, premise, event in doubts if id in own_ids
    ]
    return notes[:_MOST_NOTES]


def _is_direct_evidence(item: AnswerItem) -> bool:
    return item.role in _EVIDENCE and item.facts["depth"] == 1


def _place_in_answer(item: AnswerItem) -> tuple[bool, int]:
    """The subject, what speaks against it and its own evidence come before its premises and theirs."""
    return not (item.role in _FIRST or _is_direct_evidence(item)), _ROLES.index(item.role)


def _folded(items: list[AnswerItem]) -> list[AnswerItem]:
    """The text keeps its room for what is near the subject, or in doubt."""
    direct = [item for item in items if _is_direct_evidence(item) and item.passages]
    # Results come before plans, what the subject cites before what cites it, and the newest first.
    direct.sort(key=lambda item: (item.entry.kind == "experiment", item.role == "test", -item.entry.line))
    ranks = {item.entry.serial: rank for rank, item in enumerate(direct)}
    return [item._replace(folded=_fold_label(item, ranks.get(item.entry.serial, 0))) for item in items]


def _fold_label(item: AnswerItem, rank: int) -> str | None:
    if item.role in _FIRST:
        return None
    if _is_direct_evidence(item):
        return None if rank < _MOST_IN_FULL else TITLE_ONLY if rank < 2 * _MOST_IN_FULL else "more evidence"
    if item.role != "premise":
        return "indirect evidence"
    if item.facts["depth"] == 1 or item.facts.get("standing", "sound") != "sound":
        return TITLE_ONLY
    misquoted = any(quote["outcome"] in _FAILED_CHECKS for quote in item.passages.get("quotes", ()))
    about = (item.entry.status, item.facts.get("standing"), "a quote fails its check" * misquoted)
    return f"further premises ({', '.join(filter(None, about))})".removesuffix(" ()")


def _subject_passages(entry: Entry) -> dict[str, str]:
    """Its status as written, which may hold a caveat, and every field that says what it means or rests on."""
    status = one_line(entry.status_text)
    passages = {"status_text": status} if status.casefold() not in ("", entry.status) else {}
    passages |= entry.main_passage()
    for name, text in entry.passages(*entry.fields, "body").items():
        if name not in _NO_GROUNDS:
            passages[f"{name}_field" if name in _ROW_KEYS else name] = text
    return passages


class _Argument:
    def __init__(self, view: View, most: int) -> None:
        self._view, self._most = view, most
        self._verifiers: dict[str, Verifier] = {}
        self.items: dict[int, AnswerItem] = {}
        self.unread: Counter[str] = Counter()
        self.outcomes: Counter[str] = Counter()
        """Of the quotes of the beliefs."""

    def add_belief(self, entry: Entry, depth: int, reason: str, doubt: Standing | None) -> None:
        role = "subject" if not depth else "against" if entry.is_fallen else "premise"
        passages: dict[str, Any] = entry.main_passage() if depth else _subject_passages(entry)
        if role == "against":
            reason = f"a premise {reason}, and {entry.status}"
        elif doubt and not entry.is_fallen and (not depth or doubt.word != "undermined"):
            reason += f"; {doubt.word}: it {doubt.reason}"
        if quotes := list(self._quotes(entry)):
            self.outcomes.update(quote["outcome"] for quote in quotes if quote.get("quote"))
            if len(quotes) > _MOST_QUOTES:
                reason += f"; {_MOST_QUOTES} of its {len(quotes)} sources are shown, any that fail first"
                quotes.sort(key=lambda quote: quote["outcome"] not in _FAILED_CHECKS)
            passages["quotes"] = quotes[:_MOST_QUOTES]
        facts = {"depth": depth} | ({"standing": doubt.word if doubt else "sound"} if entry.is_belief else {})
        against = role == "against" or (doubt and doubt.word == "contested")
        priority = _FIRST.get("against" if against and depth else role, depth / (depth + 1))
        self.items[entry.serial] = AnswerItem(entry, role, reason, passages, facts, priority)

    def add_behind(self, entries: list[Entry], types: tuple[LinkType, ...] = tuple(L)) -> None:
        serials = [entry.serial for entry in entries]
        for type, stated, role, reason in _BEHIND:
            if type in types:
                links = self._view.links([type], **{"sources" if stated else "targets": serials})
                pairs = [
                    (link.source, link.target) if stated else (link.target, link.source) for link in links
                ]
                self._add(pairs, role, reason)

    def add_settlements(self, subjects: list[Entry]) -> None:
        for fallen, role in ((True, "against"), (False, "test")):
            entries = [entry for entry in subjects if entry.is_fallen == fallen]
            self._add(settlements(self._view, entries), role, "settled {}")

    def add_counterevidence(self) -> None:
        """A recorded contradiction only points to the step that found the fault."""
        nodes = [
            serial
            for serial, item in self.items.items()
            if item.entry.kind == "node" and item.reason.startswith("contradicts")
        ]
        links = self._view.links([L.CITES], sources=nodes)
        steps = self._view.those_among((link.target for link in links), Where("node"))
        pairs = [(link.source, link.target) for link in links if link.target in steps]
        self._add(pairs, "against", "the evidence of {}")

    def add_dead_ends(self, subjects: list[Entry]) -> None:
        """Prose does not say which side a dead end is on. If the belief fell, it is likely the cause."""
        for fallen, role in ((True, "against"), (False, "caution")):
            serials = [entry.serial for entry in subjects if entry.is_fallen == fallen]
            links = self._view.links([L.MENTIONS], targets=serials)
            dead = self._view.those_among((link.source for link in links), Where(type="dead_end"))
            pairs = [(link.target, link.source) for link in links if link.source in dead]
            self._add(pairs, role, "a dead end that names {}")

    def _add(self, pairs: list[tuple[int, int]], role: str, reason: str) -> None:
        """Each pair is an entry of the argument and another that is linked with it."""
        nearest: dict[int, AnswerItem] = {}
        for near, other in sorted(pairs, key=lambda pair: self.items[pair[0]].facts["depth"]):
            if other not in self.items:
                nearest.setdefault(other, self.items[near])
        heads = self._view.heads_by_serial(nearest)
        # A belief that cites this one leans on it, and is no test of it.
        wanted = [other for other in nearest if role != "test" or heads[other].kind in ("node", "experiment")]
        self.unread[role] += len(wanted[self._most :])
        for serial, entry in self._view.read_by_serial(wanted[: self._most]).items():
            own = nearest[serial]
            depth = own.facts["depth"] + 1
            refutes = own.entry.is_fallen and own.role == "subject" and entry.is_dead_end
            name = self._view.name_beside(entry.ara, own.entry.ara, own.entry.id)
            falsified = any(verdict.falsified for verdict in recorded_verdicts(entry, name))
            own_role = "against" if refutes or falsified else role
            priority = _FIRST.get(own_role, 0.4 if depth == 1 else depth + _ROLES.index(role) / 2)
            passages = {} if entry.kind == "evidence" else entry.main_passage()
            outcome = outcome_of(entry, name)
            told = reason.format(self._view.name_of(own.entry))
            told += f": {outcome}" if outcome not in (None, entry.status, "dead end") else ""
            self.items[serial] = AnswerItem(
                entry, own_role, told, passages, {"depth": depth}, priority,
                topic=f"{own.entry.title} {own.entry.main_text}" if entry.type == "experiment" else "",
            )  # fmt: skip

    def _quotes(self, entry: Entry) -> Iterator[dict[str, Any]]:
        ara = entry.ara
        if ara not in self._verifiers:
            self._verifiers[ara] = Verifier(self._view.within(ara))
        for text in map(one_line, entry.sources):
            for check in self._verifiers[ara].check(parse_source(text)):
                quote = {"place": check.place or text, "quote": check.quote, "outcome": check.outcome}
                yield quote | ({"found_at": check.found_at} if check.found_at else {})


def _summary(view: View, names: str, items: list[AnswerItem], argument: _Argument) -> str:
    premises = (
        sum(item.reason.startswith(("of ", "a premise")) for item in items) + argument.unread["premise"]
    )
    fallen = [item.entry for item in items if item.role == "subject" and item.entry.is_fallen]
    parts = [f"{view.name_of(head)} is {head.status}." for head in fallen[:3]]
    parts.append(f"{names} rests on {counted(premises, 'premise') if premises else 'no premises'}.")
    if quotes := argument.outcomes.total():
        outcomes = ", ".join(f"{count} {outcome}" for outcome, count in argument.outcomes.most_common())
        parts.append(f"Of {counted(quotes, 'quote')}: {outcomes}.")
    against = [view.name_of(item.entry) for item in items if item.role == "against"]
    contested = [view.name_of(item.entry) for item in items if item.facts.get("standing") == "contested"]
    parts += [f"Against it: {listed(against)}."] * bool(against)
    parts += [f"Contested: {listed(contested)}."] * bool(contested)
    return " ".join(parts if against or contested else [*parts, "Nothing is linked against it."])
