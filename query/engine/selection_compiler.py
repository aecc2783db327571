"""Compiles a selection to one SELECT over the entries.

Links are followed first, level by level, and what they reach joins the statement as a parameter.
"""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from epistemic.model.diagnostics import EpistemicError, Span, did_you_mean
from epistemic.model.entities import EntryHeader
from epistemic.model.kinds import LinkType
from epistemic.model.status import STANDINGS
from epistemic.query.engine.entry_names import EarlierView, entries_named
from epistemic.query.engine.field_sql import TypedSql
from epistemic.query.engine.filters import Filter
from epistemic.query.engine.noun_phrase import ANY, in_state, read_subject
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER, TEXT
from epistemic.store.database import Bindings
from epistemic.store.link_traversal import Reach, walk
from epistemic.store.snapshot import FILE_ORDER
from epistemic.store.view import View

_APPLIES = ("yes", "no", "unknown")
_FEW = 2000


class Plan:
    def __init__(self, view: View, selection: s.Selection) -> None:
        self.view = view = view_as_of(view, moment_in(selection), selection)
        self.bind = Bindings()
        self.filter = Filter(view, self.bind)
        self.filter.fields.standing.candidates = self._few
        self.noun = ANY
        self.kind_words: tuple[s.Name, ...] = ()
        self.adjectives: list[s.InState] = []
        """With `kind_words`, the words of the outermost selection's subject."""
        self.conditions = [view.scope("e", self.bind)]
        self.ranking: Callable[[], str] | None = None
        """Makes a query for (serial, rank) that drives the statement and gives its default order."""
        self.ranks: dict[int, int] | None = None
        """What `ranking` gives, if links were followed for it."""
        self.reach: Reach | None = None
        """Set if the rank is a depth of dependency."""
        self._names_depth = False
        self.order: list[str] = []
        self.limit: int | None = None
        self.fields: list[s.Name] = []
        self.named: list[EntryHeader] = []
        """The entries that the query names by id."""
        self.links: list[tuple[s.Linked, list[EntryHeader]]] = []
        self.notes: list[str] = []
        self._add(selection)

    def rows(self, columns: str, *, joined: str = "", rest: str | None = None) -> list[Any]:
        """`rest` takes the place of the selection's order and limit."""
        if rest is None:
            # Reading in file order pays only if it can stop early. Else the conditions pick the index.
            stops_early = self.limit is not None and self.noun.plural in ("claims", "entries")
            in_files = FILE_ORDER if stops_early else FILE_ORDER.replace("e.file", "e.file || ''")
            rest = f"ORDER BY {', '.join([*self.order, *['r.rank'] * bool(self.ranking), in_files])}"
            rest += "" if self.limit is None else f" LIMIT {self.bind(self.limit)}"
        return self.view.db.rows(f"SELECT {columns}\n{self.source(joined)}\n{rest}".rstrip(), self.bind)

    def source(self, joined: str = "", *, ranked: bool = True) -> str:
        """The statement's FROM and WHERE. Unless it is to be `ranked`, it may have no `r.rank`."""
        table, conditions = f"entry AS e{self.filter.fields.joined}{joined}", " AND ".join(self.conditions)
        if self.ranks is not None and not (ranked or self._names_depth):
            return f"{self.view.db.rows_among(table, 'e.serial', self.ranks, self.bind)} AND {conditions}"
        if self.ranking:  # SQLite keeps the order of a CROSS JOIN
            table, conditions = (
                f"({self.ranking()}) AS r CROSS JOIN {table}",
                f"e.serial = r.serial AND {conditions}",
            )
        return f"FROM {table}\nWHERE {conditions}"

    def serials(self) -> list[int]:
        return [row[0] for row in self.rows("e.serial")]

    def _few(self) -> list[int] | None:
        """The entries that the clauses so far leave, unless they are many."""
        limited = self.limit is not None and self.limit <= _FEW
        rows = self.rows("e.serial", rest=None if limited else f"LIMIT {_FEW + 1}")
        return [row[0] for row in rows] if len(rows) <= _FEW else None

    def apply_limit(self) -> None:
        """Fixes the rows that the limit leaves, so that later clauses work on those."""
        if self.limit is not None:
            self.conditions.append(self.view.db.among("e.serial", self.serials(), self.bind))
            self.limit = None

    def _add(self, selection: s.Selection) -> None:
        adjectives: list[s.Name] = []
        if isinstance(selection.subject, s.Selection):
            self._add(selection.subject)
            self.apply_limit()
        else:
            self.noun, conditions, adjectives = read_subject(selection.subject, self.filter)
            self.conditions += conditions
            self.kind_words = tuple(word for word in selection.subject if word not in adjectives)
        self.adjectives = [s.InState((word,)) for word in adjectives]
        for condition in sorted([*self.adjectives, *selection.conditions], key=_precedence):
            self.conditions.append(self._condition(condition, drives=True))
        self.order[:0] = [key for order in selection.order for key in self._order(order)]
        if selection.order and _is_newest_first(selection.order[-1]):
            # Of two entries with one timestamp, that with the higher id came later.
            self.order.append("CASE WHEN e.timestamp IS NOT NULL THEN e.key END DESC")
        self.limit = selection.limit
        self.fields += selection.fields

    def _condition(self, condition: s.Condition, drives: bool) -> str:
        match condition:
            case s.Excluding():
                return f"NOT coalesce({self._condition(condition.condition, drives=False)}, FALSE)"
            case s.Where():
                return self._where(condition.expression)
            case s.InState():
                return self._in_state(condition.words, drives)
            case s.ChangedSince():
                return self._changed_since(condition.when, drives)
            case s.Tagged():
                return self._tagged(condition.tags)
            case s.About():
                return self._about(condition.texts, drives)
            case s.HoldsWhen():
                return self._holds_when(condition.situation)
        return self._linked(condition, drives)

    def _in_state(self, words: tuple[s.Name, ...], drives: bool) -> str:
        tests = [in_state(word, self.filter) for word in words]
        named = [word.text.casefold() for word in words]
        if drives and any(word in STANDINGS and word != "sound" for word in named):
            self.filter.fields.standing.required = named[0] if len(named) == 1 else "sound"
            self._show(words[0].span, "standing", "standing_reason")
        return f"({' OR '.join(tests)})"

    def _changed_since(self, when: s.Constant, drives: bool) -> str:
        from epistemic.query.engine.history.changes import changes_since, in_brief

        changes = changes_since(self.view, when)
        if drives:
            self.filter.fields.shown |= {
                "changed": lambda serial: max(change["when"] for change in changes[serial]),
                "change": lambda serial: in_brief(changes[serial]),
                "changes": changes.get,
            }
            self._show(when.span, "changed", "change", "changes")
        return self.view.db.among("e.serial", changes, self.bind)

    def _show(self, span: Span, *names: str) -> None:
        self.fields += [s.Name(name, True, span) for name in names]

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
            in_use = f"SELECT 1 FROM tag AS t WHERE {self.view.scope('t', bind)}"
            if not self.view.db.value(f"{in_use} AND t.tag = {bind(tag.text.lower())} LIMIT 1", bind):
                hint = did_you_mean(tag.text, self.view.values_of("tags"), f'Try: about "{tag.text}"')
                self.notes.append(f"Nothing is tagged {tag.text}. {hint}")
        return self.filter.tagged(list(tags))

    def _about(self, texts: Sequence[s.Constant], drives: bool) -> str:
        searches = []
        for text in texts:
            if (search := self.view.search(text.text, self.bind)) is None:
                raise EpistemicError("syntax", "there is nothing here to search for.", span=text.span)
            searches.append(search)
        matches = searches[0]
        if len(searches) > 1:
            either = " UNION ALL ".join(f"SELECT serial, rank FROM ({each}) AS one" for each in searches)
            matches = f"SELECT serial, min(rank) AS rank FROM ({either}) AS either GROUP BY serial"
        if isinstance(self.view, EarlierView):
            self.notes.append("`about` searches the words of today.")
        if drives and not self.ranking:
            self.ranking = lambda: matches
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
        if drives:  # what the links reach is in the answer, whichever ARA it is in
            self.conditions[0] = self.view.linked_scope("e", self.bind)
        if not drives or self.ranking:
            return self.view.db.among("e.serial", reach.depth, self.bind)
        self.ranking, self.ranks = cache(lambda: self.view.db.ranked(reach.depth, self.bind)), reach.depth
        if transitive:
            self.reach = reach
            self.filter.fields.derived["depth"] = self._depth
        return "TRUE"

    def _depth(self) -> TypedSql:
        self._names_depth = True
        return TypedSql("r.rank", NUMBER, "depth")

    def _heads(self, target: s.Target) -> list[EntryHeader]:
        heads = heads_of(self.view, target)
        if not isinstance(target, s.Selection):
            self.named += heads
        return heads

    def _holds_when(self, situation: s.Expression) -> str:
        from epistemic.query.engine.hold_when import applicability

        decided, notes = applicability(self.view, situation)
        yes, no = (self.view.db.among("e.serial", decided[outcome], self.bind) for outcome in (True, False))
        applies = f"CASE WHEN {yes} THEN 'yes' WHEN {no} THEN 'no' ELSE 'unknown' END"
        self.filter.fields.derived["applies"] = lambda: TypedSql(applies, TEXT, "applies")
        self.filter.choices["applies"] = _APPLIES
        self._show(situation.span, "applies", "holds_when", "conditions")
        self.notes += notes
        return in_state(s.Name("live", False, situation.span), self.filter)

    def _order(self, order: s.Order) -> list[str]:
        """Ids in natural order, numbers by size, other text by letter; missing values last."""
        term = self.filter.term(order.expression)
        if term.field == "id":
            keys = ["e.key"]
        elif term.type is TEXT:
            keys = [self.view.db.call("number", term.sql), self.view.db.call("fold", term.sql)]
        else:
            keys = [term.sql]
        return [f"{key} {'DESC' if order.descending else 'ASC'} NULLS LAST" for key in keys]


def heads_of(view: View, target: s.Target) -> list[EntryHeader]:
    """What an id, a title or a query in their place stands for."""
    if isinstance(target, s.Selection):
        plan = Plan(view, target)
        if plan.view is view:
            return [EntryHeader(*row) for row in plan.rows(view.head_columns)]
        serials = plan.serials()  # chosen at a time of its own
        heads = view.heads_by_serial(serials)
        return [heads[serial] for serial in serials if serial in heads]
    return entries_named(view, target)


def heads_in(view: View, targets: Sequence[s.Target]) -> list[EntryHeader]:
    return list(dict.fromkeys(head for target in targets for head in heads_of(view, target)))


def view_as_of(view: View, when: s.Constant | None, query: s.Selection | s.Show | None = None) -> View:
    """With a `query`, no more of the past is restored than that query can see."""
    if when is None:
        return view
    from epistemic.query.engine.history.as_of import Past

    return Past(view, when, query)


def moment_in(selection: s.Selection) -> s.Constant | None:
    inner = moment_in(selection.subject) if isinstance(selection.subject, s.Selection) else None
    if inner and selection.as_of:
        raise EpistemicError("syntax", "`as of` is given twice.", "Give it once.", span=selection.as_of.span)
    return selection.as_of or inner


def _is_newest_first(order: s.Order) -> bool:
    by = order.expression
    return order.descending and isinstance(by, s.Name) and by.text.casefold() == "timestamp"


def _precedence(condition: s.Condition) -> int:
    """The order of compiling: first what defines `depth` and `applies`, and last the costly standings."""
    if isinstance(condition, s.InState) and any(w.text.casefold() in STANDINGS for w in condition.words):
        return 5
    if isinstance(condition, s.Linked):
        return 0 if condition.link == LinkType.DEPENDS_ON else 2
    return 4 if isinstance(condition, s.Where) else 1 if isinstance(condition, s.About) else 3
