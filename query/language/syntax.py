"""The syntax tree. Sugar is gone by here: `between` and `1 < x < 4` are two comparisons.

Its nodes are named tuples, which are quicker to load than dataclasses. `==` ignores their class.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias

from epistemic.model.diagnostics import Span

# Expressions


class Constant(NamedTuple):
    """A literal. `text` is its spelling without quotes, so that `010` can still be compared as text."""

    value: str | int | float | bool
    text: str
    span: Span


class Either(str):
    """The text of a `Name` that is written `either(acc, [test/acc])`: the first of these that a table has."""

    names: tuple[str, ...]

    @classmethod
    def of(cls, names: tuple[str, ...], text: str) -> "Either":
        either = cls(text)
        either.names = names
        return either


class Name(NamedTuple):
    """A bare word, or a `[name in brackets]`, which is always a field or column."""

    text: str
    bracketed: bool
    span: Span


class Call(NamedTuple):
    """`abs(x)`, `count()` or `mean(loss where arm = "ema")`. The function's name is in lower case.

    `count(distinct x)` calls the function `count distinct`.
    """

    function: str
    arguments: tuple["Expression", ...]
    filter: "Expression | None"
    span: Span
    by: bool = False
    """The word `by` stands between its two arguments, as in `last(loss by step)`."""


Operator: TypeAlias = Literal[
    "or", "and", "not",
    "=", "!=", "<", "<=", ">", ">=", "in", "contains", "missing", "rises", "falls",
    "+", "-", "*", "/", "negative",
]  # fmt: skip
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
TRENDS = ("rises", "falls")
MIRRORED: dict[str, Operator] = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""The comparison that says the same with its sides swapped."""


class Operation(NamedTuple):
    """`and` and `or` take two or more operands; those of `in`, after the first, are constants."""

    operator: Operator
    operands: tuple["Expression", ...]
    span: Span


Expression: TypeAlias = Constant | Name | Call | Operation


def parts_of(expression: Expression) -> tuple[Expression, ...]:
    match expression:
        case Operation():
            return expression.operands
        case Call():
            return expression.arguments + ((expression.filter,) if expression.filter else ())
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """The expression and all within it, left to right."""
    yield expression
    for part in parts_of(expression):
        yield from walk(part)


# Falsifiers


class Confidence(NamedTuple):
    """`with 95% anytime confidence`."""

    percent: float
    anytime: bool = False

    @property
    def level(self) -> float:
        return self.percent / 100


class Falsifier(NamedTuple):
    """`trial but outcome`, and the settings that may follow it in any order."""

    trial: Expression | None
    outcome: Expression
    per: tuple[Name, ...] = ()
    along: Name | None = None
    over: tuple[Name, ...] = ()
    paired_by: tuple[Name, ...] = ()
    confidence: Confidence | None = None


class Test(NamedTuple):
    """`test C07 against "runs.jsonl"`, with the text of any clauses to try in place of its own."""

    entry: Name
    evidence: tuple[str, ...]
    holds_when: str | None
    falsified_when: str | None


class Measured(NamedTuple):
    """`mean(acc) as m`."""

    expression: Expression
    name: str | None


class Measurement(NamedTuple):
    """Expressions to compute on evidence, with the settings of a falsifier and of a selection."""

    measured: tuple[Measured, ...]
    where: Expression | None = None
    per: tuple[Name, ...] = ()
    along: Name | None = None
    over: tuple[Name, ...] = ()
    paired_by: tuple[Name, ...] = ()
    confidence: Confidence | None = None
    order: "tuple[Order, ...]" = ()
    limit: int | None = None


class Measure(NamedTuple):
    """`measure mean(acc) from "runs.csv"`. With no measurement, it describes the evidence."""

    measurement: Measurement | None
    evidence: tuple[str, ...]


# Queries

# An id (a Name), a quoted id or title (a Constant), or a query in their place.
Target: TypeAlias = "Name | Constant | Selection"


class Linked(NamedTuple):
    """Entries that link to the targets or, if `inverse`, that the targets link to."""

    link: str
    targets: tuple[Target, ...]
    inverse: bool
    directly: bool


class InState(NamedTuple):
    """`refuted`, `open`, `user`: a status, or another word that describes entries."""

    words: tuple[Name, ...]
    """Any of them will do."""


class ChangedSince(NamedTuple):
    when: Constant


class Tagged(NamedTuple):
    tags: tuple[Constant, ...]


class About(NamedTuple):
    texts: tuple[Constant, ...]
    """Any one of them will do."""


class Where(NamedTuple):
    expression: Expression


class HoldsWhen(NamedTuple):
    situation: Expression


class Excluding(NamedTuple):
    condition: Linked | InState | Tagged | About | ChangedSince


Condition: TypeAlias = Linked | InState | Tagged | About | ChangedSince | Where | HoldsWhen | Excluding


class Order(NamedTuple):
    expression: Expression
    descending: bool


class Selection(NamedTuple):
    """`subject` is adjectives and a kind (no words: any kind), or a query in parentheses."""

    subject: "tuple[Name, ...] | Selection"
    conditions: tuple[Condition, ...] = ()
    order: tuple[Order, ...] = ()
    limit: int | None = None
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


class Count(NamedTuple):
    selection: Selection
    by: tuple[Name, ...]
    order: tuple[Order, ...] = ()
    """With `limit`, of the groups."""
    limit: int | None = None


class Show(NamedTuple):
    targets: tuple[Target, ...]
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


class Path(NamedTuple):
    start: Target
    end: Target
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


class Cycles(NamedTuple):
    as_of: Constant | None = None


class History(NamedTuple):
    targets: tuple[Target, ...]
    limit: int | None = None


class Explain(NamedTuple):
    query: "Query"


class Foresight(NamedTuple):
    """A question about `targets`, or about an idea in `text`."""

    form: Literal[
        "why", "what_if", "falsify", "tried", "find", "test_next", "predict", "track_record", "upstream_news"
    ]
    targets: tuple[Target, ...] = ()
    text: Constant | None = None
    limit: int | None = None


Query: TypeAlias = Selection | Count | Show | Path | Cycles | History | Explain | Foresight
