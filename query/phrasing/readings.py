"""The plain queries that a question may mean, and the answer if it can mean only one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple, TypeAlias

from epistemic.model.answer import Answer
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine.selection_compiler import Plan
from epistemic.query.language import syntax as s
from epistemic.query.language.parser import parse_query, parse_scope
from epistemic.query.language.unparse import unparse
from epistemic.query.language.unparse_query import unparse_query
from epistemic.query.phrasing.matching import Cost, Match, Matcher
from epistemic.query.phrasing.slots import Slots
from epistemic.query.phrasing.vocabulary import Vocabulary
from epistemic.query.phrasing.words import words_of
from epistemic.store.view import View

LONGEST_QUESTION = 40
"""In words. Longer text is only searched for."""
_MOST_COMPARED = 4
_MOST_SUBQUERIES = 6  # in all the readings of a question that are run; each may walk the whole graph
_LEVEL_WITH_A_REASON = "sensitivity is not missing and sensitivity not in (low, medium, high)"
_LEAST_LIKELY = 9
_NAMES_NOTHING = ("unknown-id", "ambiguous-id", "unknown-ara")

Run: TypeAlias = Callable[[View, s.Query], Answer]


class Reading(NamedTuple):
    cost: Cost
    text: str


class Question:
    """Text that is not a query in plain form."""

    def __init__(self, view: View, text: str, run: Run) -> None:
        self.view, self.text, self._run = view, text, run
        self.words = words_of(text)
        self.vocabulary = Vocabulary(view)
        self._outcomes: dict[str, Answer | EpistemicError] = {}

    @cached_property
    def readings(self) -> list[Reading]:
        """Those that account for every word, likeliest first."""
        return self.read(self.text)

    def read(self, text: str) -> list[Reading]:
        if not 0 < len(words := words_of(text)) <= LONGEST_QUESTION:
            return []
        matcher = Matcher([word.text for word in words], Slots(self.vocabulary, text, words).readers)
        return self.checked(matcher.whole("question"))

    def checked(self, matches: Iterable[Match]) -> list[Reading]:
        """Those that parse, and test only fields that their entries have."""
        readings: dict[str, Reading] = {}
        for match in matches:
            with suppress(EpistemicError):
                query = parse_query(match.text)
                plain = unparse_query(query) if isinstance(query, s.Selection | s.Count) else match.text
                if (doubt := _doubt_about_fields(self.view, query)) is not None:
                    readings.setdefault(plain, Reading(match.cost.plus(Cost(doubt=doubt)), plain))
        return sorted(readings.values(), key=lambda reading: reading.cost)

    def outcome(self, plain: str) -> Answer | EpistemicError:
        if plain not in self._outcomes:
            try:
                self._outcomes[plain] = self._run(self.view, parse_query(plain))
            except EpistemicError as error:
                self._outcomes[plain] = error
        return self._outcomes[plain]

    def can_run(self, *plain: str) -> bool:
        """Whether these readings keep the work within its bound. The first with subqueries always may."""
        nested = [count for text in {*self._outcomes, *plain} if (count := _subqueries_in(text))]
        is_free = all(text in self._outcomes or not _subqueries_in(text) for text in plain)
        return is_free or len(nested) == 1 or sum(nested) <= _MOST_SUBQUERIES

    def _certain(self) -> list[Reading]:
        """A reading is not certain if another understands more of the words."""
        fewest = min((reading.cost.unread for reading in self.readings), default=0)
        return [each for each in self.readings if each.cost.unread == fewest and not each.cost.doubt]

    def answer(self) -> Answer | None:
        """None unless there is a certain reading, and any other such reading gives the same rows."""
        certain = self._certain()
        if len(certain) > _MOST_COMPARED or not self.can_run(*(reading.text for reading in certain)):
            return None
        outcomes = [(reading, self.outcome(reading.text)) for reading in certain]
        answers = [(reading, answer) for reading, answer in outcomes if isinstance(answer, Answer)]
        if not answers or any(_gist(other) != _gist(answers[0][1]) for _, other in answers):
            return None
        reading, answer = answers[0]
        if is_empty(answer) and answer.form == "table" and self._may_be_misread(reading):
            return None
        answer.understood_as, answer.reworded = reading.text, True
        return answer

    def _may_be_misread(self, empty: Reading) -> bool:
        """An empty answer misleads if a word is no part of the topic, or if another reading has rows."""
        if empty.cost.unread and _searches_for_words(empty):
            return True
        rivals = (each for each in self.readings[:_MOST_COMPARED] if each.cost.unread == empty.cost.unread)
        outcomes = (self.outcome(each.text) for each in rivals if self.can_run(each.text))
        return any(isinstance(each, Answer) and not is_empty(each) for each in outcomes)

    def unknown_id(self) -> EpistemicError | None:
        """The refusal for a question that was understood, and names an entry that is not there."""
        for reading in self._certain()[:1]:
            error = self.outcome(reading.text)
            if isinstance(error, EpistemicError) and error.code in _NAMES_NOTHING and error.span:
                id = reading.text[slice(*error.span)].strip('"').casefold()
                span = next((word.span for word in self.words if word.typed.casefold() == id), None)
                return EpistemicError(error.code, error.message, error.hint, span=span)
        return None


def is_empty(answer: Answer) -> bool:
    return answer.rows in ([], [{"count": 0}])


def _subqueries_in(plain: str) -> int:
    return plain.count("(")


def _gist(answer: Answer) -> list[str]:
    return sorted(str(row.get("id") or row) for row in answer)


def _selections_in(query: s.Query) -> Iterator[s.Selection]:
    if isinstance(query, s.Count):
        yield from _selections_in(query.selection)
    elif isinstance(query, s.Selection):
        yield query
        linked = (c.condition if isinstance(c, s.Excluding) else c for c in query.conditions)
        for inner in (query.subject, *(t for c in linked if isinstance(c, s.Linked) for t in c.targets)):
            if isinstance(inner, s.Selection):
                yield from _selections_in(inner)
    else:
        for target in getattr(query, "targets", ()):
            if isinstance(target, s.Selection):
                yield from _selections_in(target)


def _searches_for_words(reading: Reading) -> bool:
    conditions = (c for each in _selections_in(parse_query(reading.text)) for c in each.conditions)
    return any(" " in text.text for each in conditions if isinstance(each, s.About) for text in each.texts)


def _doubt_about_fields(view: View, query: s.Query) -> int | None:
    """A row may test a field that these entries lack, as `claims made yesterday` would test `timestamp`.

    None if no entry of the kind has such a field. Above 0 if only some have a timestamp, or if a level
    is written with its reason, as in `high, since …`, which `=` would miss.
    """
    doubt = 0
    for selection in _selections_in(query):
        tested = [c.expression for c in selection.conditions if isinstance(c, s.Where)]
        fields = {name for expression in tested for name in _tested_names(expression)}
        fields |= {"timestamp" for name in getattr(query, "by", ()) if name.text == "day"}
        fields |= {order.expression.text for order in selection.order if isinstance(order.expression, s.Name)}
        if not (fields := fields - {"id", "kind", "dependents", "dependencies", "depth"}):
            continue
        among = s.Selection(selection.subject, tuple(c for c in selection.conditions if _tests_kind(c)))
        if not _has_any(view, among, "id is not missing"):
            continue
        if not all(_has_any(view, among, f"[{field}] is not missing") for field in fields):
            return None
        # A planned experiment has no timestamp, and is not meant by `the last experiment`.
        if "timestamp" in fields and _has_any(view, among, "timestamp is missing and kind != experiment"):
            doubt = 1
        if any(map(_tests_level, tested)) and _has_any(view, among, _LEVEL_WITH_A_REASON):
            doubt = _LEAST_LIKELY
    return doubt


def _tests_level(expression: s.Expression) -> bool:
    return "sensitivity =" in unparse(expression)


def _tests_kind(condition: s.Condition) -> bool:
    return isinstance(condition, s.Where) and list(_tested_names(condition.expression)) == ["kind"]


def _tested_names(expression: s.Expression) -> Iterator[str]:
    for part in s.walk(expression):
        if isinstance(part, s.Operation) and isinstance(part.operands[0], s.Name):
            yield part.operands[0].text


def _has_any(view: View, among: s.Selection, test: str) -> bool:
    narrowed = among._replace(conditions=(*among.conditions, s.Where(parse_scope(test))))
    return bool(Plan(view, narrowed).rows("1", rest="LIMIT 1"))
