"""Compiles a selection to one SELECT over the entries.

Links are followed first, level by level, and what they reach joins the statement as a parameter.
"""

from collections.abc import Sequence
from typing import Any

from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.vocabulary import LinkType
from epistemic.query.engine.fields import Term
from epistemic.query.engine.filters import Filter
from epistemic.query.engine.names import entries_named
from epistemic.query.engine.subjects import ANY, in_state, read_subject
from epistemic.query.language import syntax as s
from epistemic.store.database import Bindings
from epistemic.store.view import FILE_ORDER, Head, View
from epistemic.store.walk import Reach, walk

_APPLIES = ("yes", "no", "unknown")


class Plan:
    def __init__(self, view: View, selection: s.Selection) -> None:
        self.view = view
        self.bind = Bindings()
        self.filter = Filter(view, self.bind)
        self.noun = ANY
        self.conditions = [view.scope("e", self.bind)]
        self.ranking: str | None = None
        """A query for (serial, rank) that drives the statement and gives its default order."""
        self.reach: Reach | None = None
        """Set if the rank is a depth of dependency."""
        self.order: list[str] = []
        self.limit: int | None = None
        self.fields: list[s.Name] = []
        self.named: list[Head] = []
        """The entries that the query names by id."""
        self.links: list[tuple[s.Linked, list[Head]]] = []
        self.notes: list[str] = []
        self._add(selection)

    def rows(self, columns: str, *, joined: str = "", rest: str | None = None) -> list[Any]:
        """`rest` takes the place of the selection's order and limit."""
        source, conditions = "entry AS e", self.conditions
        if self.ranking:  # SQLite keeps the order of a CROSS JOIN
            source, conditions = (
                f"({self.ranking}) AS r CROSS JOIN {source}",
                ["e.serial = r.serial", *conditions],
            )
        if rest is None:
            rest = f"ORDER BY {', '.join([*self.order, *['r.rank'] * bool(self.ranking), FILE_ORDER])}"
            rest += "" if self.limit is None else f" LIMIT {self.bind(self.limit)}"
        sql = f"SELECT {columns}\nFROM {source}{joined}\nWHERE {' AND '.join(conditions)}\n{rest}"
        return self.view.db.rows(sql.rstrip(), self.bind)

    def serials(self) -> list[int]:
        return [row[0] for row in self.rows("e.serial")]

    def apply_limit(self) -> None:
        """Fixes the rows that the limit leaves, so that later clauses work on those."""
        if self.limit is not None:
            self.conditions.append(self.view.db.among("e.serial", self.serials(), self.bind))
            self.limit = None

    def _add(self, selection: s.Selection) -> None:
        if isinstance(selection.subject, s.Selection):
            self._add(selection.subject)
            self.apply_limit()
        else:
            self.noun, conditions = read_subject(selection.subject, self.filter)
            self.conditions += conditions
        # First what makes `depth` and `applies`, which a `where` may name.
        for condition in sorted(selection.conditions, key=_precedence):
            self.conditions.append(self._condition(condition, drives=True))
        self.order[:0] = [key for order in selection.order for key in self._order(order)]
        self.limit = selection.limit
        self.fields += selection.fields

    def _condition(self, condition: s.Condition, drives: bool) -> str:
        match condition:
            case s.Excluding():
                return f"NOT coalesce({self._condition(condition.condition, drives=False)}, FALSE)"
            case s.Where():
                return self._where(condition.expression)
            case s.InState():
                return in_state(condition.word, self.filter)
            case s.Tagged():
                return self._tagged(condition.tags)
            case s.About():
                return self._about(condition.text, drives)
            case s.HoldsWhen():
                return self._holds_when(condition.situation)
        return self._linked(condition, drives)

    def _where(self, expression: s.Expression) -> str:
        sql = self.filter.condition(expression)
        if any(
            isinstance(part, s.Operation) and part.operator in ("!=", "not") for part in s.walk(expression)
        ):
            self.conditions.append(f"{sql} IS NULL")
            if undecided := self.rows("count(*)", rest="")[0][0]:
                self.notes.append(
                    f"{undecided} left out for lack of the field; add `or … is missing` to have them."
                )
            self.conditions.pop()
        return sql

    def _tagged(self, tags: Sequence[s.Constant]) -> str:
        for tag in tags:
            bind = Bindings()
            in_use = f"SELECT 1 FROM tag AS t WHERE {self.view.scope('t', bind)} AND t.tag = {bind(tag.text.lower())}"
            if not self.view.db.value(f"{in_use} LIMIT 1", bind):
                hint = did_you_mean(tag.text, self.view.values_of("tags"), f'Try: about "{tag.text}"')
                self.notes.append(f"Nothing is tagged {tag.text}. {hint}")
        return self.filter.tagged(list(tags))

    def _about(self, text: s.Constant, drives: bool) -> str:
        matches = self.view.search(text.text, self.bind)
        if matches is None:
            raise EpistemicError("syntax", "there is nothing here to search for.", span=text.span)
        if drives and not self.ranking:
            self.ranking = matches
            return "TRUE"
        return f"e.serial IN (SELECT serial FROM ({matches}) AS matches)"

    def _linked(self, linked: s.Linked, drives: bool) -> str:
        named = [head for target in linked.targets for head in self._heads(target)]
        self.links.append((linked, named))
        transitive = linked.link == LinkType.DEPENDS_ON
        # To cite an entry is one way of mentioning it.
        types = [linked.link, LinkType.CITES] if linked.link == LinkType.MENTIONS else [linked.link]
        starts = {head.serial for head in named}
        reach = walk(
            self.view, types, starts, forward=linked.inverse, directly=linked.directly or not transitive
        )
        if not drives or self.ranking:
            return self.view.db.among("e.serial", reach.depth, self.bind)
        self.ranking = self.view.db.ranked(reach.depth, self.bind)
        if transitive:
            self.reach = reach
            self.filter.fields.derived["depth"] = lambda: Term("r.rank", "number", "depth")
        return "TRUE"

    def _heads(self, target: s.Target) -> list[Head]:
        heads = heads_of(self.view, target)
        if not isinstance(target, s.Selection):
            self.named += heads
        return heads

    def _holds_when(self, situation: s.Expression) -> str:
        from epistemic.query.engine.scopes import applicability

        decided, notes = applicability(self.view, situation)
        yes, no = (self.view.db.among("e.serial", decided[outcome], self.bind) for outcome in (True, False))
        applies = f"CASE WHEN {yes} THEN 'yes' WHEN {no} THEN 'no' ELSE 'unknown' END"
        self.filter.fields.derived["applies"] = lambda: Term(applies, "text", "applies")
        self.filter.choices["applies"] = _APPLIES
        self.fields += [
            s.Name(name, True, situation.span) for name in ("applies", "holds_when", "conditions")
        ]
        self.notes += notes
        return in_state(s.Name("live", False, situation.span), self.filter)

    def _order(self, order: s.Order) -> list[str]:
        """Ids in natural order, numbers by size, other text by letter; missing values last."""
        term = self.filter.term(order.expression)
        if term.field == "id":
            keys = ["e.key"]
        elif term.type == "text":
            keys = [self.view.db.call("number", term.sql), self.view.db.call("fold", term.sql)]
        else:
            keys = [term.sql]
        return [f"{key} {'DESC' if order.descending else 'ASC'} NULLS LAST" for key in keys]


def heads_of(view: View, target: s.Target) -> list[Head]:
    """What an id, a title or a query in their place stands for."""
    if isinstance(target, s.Selection):
        return [Head(*row) for row in Plan(view, target).rows(view.head_columns)]
    return entries_named(view, target)


def _precedence(condition: s.Condition) -> int:
    if isinstance(condition, s.Linked):
        return 0 if condition.link == LinkType.DEPENDS_ON else 2
    return 4 if isinstance(condition, s.Where) else 1 if isinstance(condition, s.About) else 3
