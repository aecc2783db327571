"""Builds the syntax tree: a method for each rule of the grammar, called as the parser reduces it."""

import math
import re
from typing import Any, NamedTuple, cast

from lark import Token, Transformer, v_args

from epistemic.model.diagnostics import EpistemicError, Span
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse

_SPELLINGS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "−": "-", "×": "*"}
_LINKS_BY_FIRST_WORD = {
    "cited": "cites",
    "verified": "verifies",
    "contradicted": "contradicts",
    "superseded": "supersedes",
    "mentioned": "mentions",
    "bound": "bound_to",
    "promoted": "promoted_to",
    "a": "child_of",
}
_LARGEST_INTEGER = 2**63 - 1


class _Setting(NamedTuple):
    """A clause that sets one attribute of a selection or a falsifier."""

    attribute: str
    value: Any
    span: Span


class _Arguments(NamedTuple):
    values: tuple[s.Expression, ...]
    by: bool


def _split(
    clauses: tuple[Any, ...], hint: str = "Give it once, or put the first query in parentheses."
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The settings among some clauses, apart from the rest."""
    settings: dict[str, Any] = {}
    for setting in (clause for clause in clauses if isinstance(clause, _Setting)):
        if setting.attribute in settings:
            raise EpistemicError("syntax", "this clause is given twice.", hint, span=setting.span)
        settings[setting.attribute] = setting.value
    return tuple(clause for clause in clauses if not isinstance(clause, _Setting)), settings


def span_of(token: Token) -> Span:
    start = token.start_pos or 0
    return Span(start, start + len(token))


def _constant(token: Token) -> s.Constant:
    text, span = str(token), span_of(token)
    match token.type:
        case "DATE":
            text = text.replace(" ", "T")
        case "STRING":
            # A backslash before anything else is text, as in a Windows path or LaTeX.
            text = re.sub(r"""\\(["'\\])""", r"\1", text[1:-1])
        case "TRUE" | "FALSE":
            return s.Constant(token.type == "TRUE", text.lower(), span)
        case "NUMBER":
            number = float(text)
            if math.isinf(number):
                raise EpistemicError("syntax", "this number is too large.", span=span)
            whole = text.isdigit() and number < _LARGEST_INTEGER
            return s.Constant(int(text.lstrip("0") or 0) if whole else number, text, span)
    return s.Constant(text, text, span)


def _link_named(phrase: Token) -> str:
    """Ignores case as the lexer does, for which the Turkish `İ` is an `i`."""
    return next(link for word, link in _LINKS_BY_FIRST_WORD.items() if re.match(word, phrase, re.IGNORECASE))


def _operation(operator: str, *operands: s.Expression, negated: Token | None = None) -> s.Operation:
    span = Span(operands[0].span.start, operands[-1].span.end)
    operation = s.Operation(cast(s.Operator, _SPELLINGS.get(operator, operator)), operands, span)
    return s.Operation("not", (operation,), span) if negated else operation


@v_args(inline=True)
class Builder(Transformer[Token, Any]):
    # Queries

    def query(self, query: s.Query) -> s.Query:
        return query

    def count(self, selection: s.Selection, by: tuple[s.Name, ...] = (), *clauses: Any) -> s.Count:
        conditions, settings = _split(clauses)
        if (as_of := settings.pop("as_of", None)) or conditions:
            selection = s.Selection(selection, conditions, as_of=as_of)
        return s.Count(selection, by, **settings)

    def count_all(self, by: tuple[s.Name, ...], *clauses: Any) -> s.Count:
        return self.count(s.Selection(()), by, *clauses)

    def show(self, *parts: Any) -> s.Show:
        targets, settings = _split(parts)
        return s.Show(targets, **settings)

    def path(self, start: s.Target, end: s.Target, *clauses: _Setting) -> s.Path:
        return s.Path(start, end, **_split(clauses)[1])

    def cycles(self, *clauses: _Setting) -> s.Cycles:
        return s.Cycles(**_split(clauses)[1])

    def history(self, *parts: Any) -> s.History:
        targets, settings = _split(parts)
        return s.History(targets, **settings)

    def explain(self, query: s.Query) -> s.Explain:
        return s.Explain(query)

    def grouping(self, *fields: s.Name) -> tuple[s.Name, ...]:
        return fields

    def selection(self, subject: Any, *clauses: s.Condition | _Setting) -> s.Selection:
        conditions, settings = _split(clauses)
        return s.Selection(subject, conditions, **settings)

    def kinds(self, *words: Token) -> tuple[s.Name, ...]:
        return tuple(map(self.field, words))

    def anything(self) -> tuple[s.Name, ...]:
        return ()

    def condition(self, negated: Token | None, predicate: Any) -> s.Condition:
        if isinstance(predicate, s.Excluding):
            return predicate.condition if negated else predicate
        return s.Excluding(predicate) if negated else cast(s.Condition, predicate)

    def link(self, before: Token | None, verb: str, targets: Any, after: Token | None) -> s.Linked:
        return s.Linked(verb, targets, inverse=False, directly=bool(before or after))

    def inverse_link(
        self, targets: Any, negated: Token | None, before: Token | None, verb: str, after: Token | None
    ) -> s.Condition:
        return self.condition(negated, s.Linked(verb, targets, inverse=True, directly=bool(before or after)))

    def passive_link(self, directly: Token | None, verb: str, targets: Any) -> s.Linked:
        return s.Linked(verb, targets, inverse=True, directly=bool(directly))

    def affirmed(self, predicate: s.Condition) -> s.Condition:
        return predicate

    def stranded_link(self, id: Token, verb: Token) -> s.Linked:
        return s.Linked(_link_named(verb), (self.field(id),), inverse=True, directly=True)

    def state(self, *words: Token) -> s.InState:
        return s.InState(tuple(map(self.field, words)))

    def changed(self, when: s.Constant) -> s.ChangedSince:
        return s.ChangedSince(when)

    def as_of(self, when: s.Constant) -> _Setting:
        return _Setting("as_of", when, when.span)

    def moment(self, token: Token) -> s.Constant:
        return _constant(token)

    def tagged(self, *tags: Token) -> s.Tagged:
        return s.Tagged(tuple(map(_constant, tags)))

    def about(self, *texts: Token) -> s.About:
        return s.About(tuple(map(_constant, texts)))

    def targets(self, *targets: s.Target) -> tuple[s.Target, ...]:
        return targets

    def target(self, token: Token) -> s.Name | s.Constant:
        return _constant(token) if token.type == "STRING" else self.field(token)

    def verb(self, token: Token) -> str:
        return token.type.lower()

    def participle(self, token: Token) -> str:
        return _link_named(token)

    def where(self, expression: s.Expression) -> s.Where:
        return s.Where(expression)

    def holds_when(self, situation: s.Expression) -> s.HoldsWhen:
        return s.HoldsWhen(situation)

    def ordering(self, *orders: s.Order) -> _Setting:
        return _Setting("order", orders, orders[0].expression.span)

    def order(self, expression: s.Expression, direction: Token | None) -> s.Order:
        return s.Order(expression, direction is not None and direction.type == "DESCENDING")

    def limit(self, token: Token) -> _Setting:
        number = _constant(token)
        if not isinstance(number.value, int):
            raise EpistemicError("syntax", "a limit is a whole number.", "Try: limit 10", span=number.span)
        return _Setting("limit", number.value, number.span)

    def extra_fields(self, *fields: s.Name) -> _Setting:
        return _Setting("fields", fields, fields[0].span)

    # Foresight

    def foresight(self, question: s.Foresight, limit: _Setting | None = None) -> s.Foresight:
        return s.Foresight(question.form, question.targets, question.text, limit.value if limit else None)

    def why(self, target: s.Target) -> s.Foresight:
        return s.Foresight("why", (target,))

    def what_if(self, targets: tuple[s.Target, ...]) -> s.Foresight:
        return s.Foresight("what_if", targets)

    def falsify(self, target: s.Target) -> s.Foresight:
        return s.Foresight("falsify", (target,))

    def tried(self, idea: Token) -> s.Foresight:
        return s.Foresight("tried", text=_constant(idea))

    def find(self, words: Token) -> s.Foresight:
        return s.Foresight("find", text=_constant(words))

    def test_next(self) -> s.Foresight:
        return s.Foresight("test_next")

    def predict(self, question: Token) -> s.Foresight:
        return s.Foresight("predict", text=_constant(question))

    def track_record(self) -> s.Foresight:
        return s.Foresight("track_record")

    def upstream_news(self) -> s.Foresight:
        return s.Foresight("upstream_news")

    # Falsifiers

    def falsifier(
        self, trial: s.Expression | None, outcome: s.Expression, *settings: _Setting
    ) -> s.Falsifier:
        return s.Falsifier(trial, outcome, **_split(settings, "Give it once.")[1])

    def per(self, *columns: s.Name) -> _Setting:
        return _Setting("per", columns, columns[0].span)

    def along(self, column: s.Name) -> _Setting:
        return _Setting("along", column, column.span)

    def over(self, *columns: s.Name) -> _Setting:
        return _Setting("over", columns, columns[0].span)

    def paired_by(self, *columns: s.Name) -> _Setting:
        return _Setting("paired_by", columns, columns[0].span)

    def confidence(self, percent: Token, anytime: Token | None) -> _Setting:
        if not 50 <= float(percent) <= 99.9999:
            message = "a confidence level is from 50% to 99.9999%."
            raise EpistemicError("syntax", message, "Try: with 95% confidence", span=span_of(percent))
        return _Setting("confidence", s.Confidence(float(percent), bool(anytime)), span_of(percent))

    def scope(self, expression: s.Expression) -> s.Expression:
        return expression

    def test(self, entry: s.Name | s.Constant, evidence: tuple[str, ...], *_clauses: Any) -> s.Test:
        """`parse_test` fills in the clauses, as text."""
        return s.Test(s.Name(entry.text, False, entry.span), evidence, None, None)

    def evidence(self, *paths: Token) -> tuple[str, ...]:
        return tuple(_constant(path).text for path in paths)

    def measured(self, expression: s.Expression, name: s.Name | None) -> s.Measured:
        return s.Measured(expression, name.text if name else None)

    def measurement(self, *parts: Any) -> s.Measurement:
        clauses = (
            _Setting("where", p.expression, p.expression.span) if isinstance(p, s.Where) else p for p in parts
        )
        measured, settings = _split(tuple(clauses), "Give it once.")
        return s.Measurement(measured, **settings)

    def measure(self, asked: s.Measurement | None, evidence: tuple[str, ...] | None) -> s.Measure:
        """`measure "runs.csv"` needs no `from`."""
        if evidence:
            return s.Measure(asked, evidence)
        terms = [each.expression for each in asked.measured] if asked and not any(asked[1:]) else []
        paths = tuple(term.text for term in terms if isinstance(term, s.Constant))
        if not paths or len(paths) < len(terms):
            hint = 'Write, for example: measure mean(loss) from "runs.csv"'
            raise EpistemicError("syntax", "no evidence is named.", hint)
        return s.Measure(None, paths)

    # Expressions

    def any_of(self, *operands: s.Expression) -> s.Expression:
        return _operation("or", *operands)

    def all_of(self, *operands: s.Expression) -> s.Expression:
        return _operation("and", *operands)

    def negated(self, word: Token, operand: s.Expression) -> s.Expression:
        return s.Operation("not", (operand,), Span(span_of(word).start, operand.span.end))

    def chain(self, *parts: Any) -> s.Expression:
        links = [_operation(str(parts[n]), parts[n - 1], parts[n + 1]) for n in range(1, len(parts), 2)]
        return links[0] if len(links) == 1 else _operation("and", *links)

    def membership(self, operand: s.Expression, negated: Token | None, *values: s.Constant) -> s.Expression:
        return _operation("in", operand, *values, negated=negated)

    def between(
        self, operand: s.Expression, negated: Token | None, low: s.Expression, high: s.Expression
    ) -> s.Expression:
        return _operation(
            "and", _operation(">=", operand, low), _operation("<=", operand, high), negated=negated
        )

    def contains(self, whole: s.Expression, negated: Token | None, part: s.Expression) -> s.Expression:
        return _operation("contains", whole, part, negated=negated)

    def trend(self, operand: s.Expression, word: Token) -> s.Expression:
        return _operation(word.type.lower(), operand)

    def missing(self, operand: s.Expression, negated: Token | None, _word: Token) -> s.Expression:
        return _operation("missing", operand, negated=negated)

    def equal(self, operand: s.Expression, negated: Token | None, value: Token) -> s.Expression:
        right = self.field(value) if value.type == "WORD" else _constant(value)
        return _operation("!=" if negated else "=", operand, right)

    def arithmetic(self, left: s.Expression, operator: Token, right: s.Expression) -> s.Expression:
        return _operation(str(operator), left, right)

    def sign(self, sign: Token, operand: s.Expression) -> s.Expression:
        if sign.type == "PLUS":
            return operand
        span = Span(span_of(sign).start, operand.span.end)
        if isinstance(operand, s.Constant) and not isinstance(operand.value, str | bool):
            return s.Constant(-operand.value, f"-{operand.text}".removeprefix("--"), span)
        return s.Operation("negative", (operand,), span)

    def call(
        self, name: Token, distinct: Token | None, arguments: _Arguments | None, where: s.Expression | None
    ) -> s.Call | s.Name:
        values, by = arguments or ((), False)
        call = s.Call(name.lower() + " distinct" * bool(distinct), values, where, span_of(name), by)
        names = tuple(v.text for v in values if isinstance(v, s.Name) and not isinstance(v.text, s.Either))
        if call.function == "either" and names and len(names) == len(values) and not (where or by):
            return s.Name(s.Either.of(names, unparse(call)), True, call.span)
        return call

    def arguments(self, *values: s.Expression) -> _Arguments:
        return _Arguments(values, by=False)

    def arguments_with_by(self, *values: s.Expression) -> _Arguments:
        return _Arguments(values, by=True)

    def field(self, token: Token) -> s.Name:
        bracketed = token.type == "BRACKETED"
        return s.Name(token[1:-1].strip() if bracketed else str(token), bracketed, span_of(token))

    def literal(self, token: Token) -> s.Constant:
        return _constant(token)

    def member(self, minus: Token | None, token: Token) -> s.Expression:
        if minus and token.type != "NUMBER":
            raise EpistemicError("syntax", "`in (…)` holds values only.", span=span_of(minus))
        return self.sign(minus, _constant(token)) if minus else _constant(token)
