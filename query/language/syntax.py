"""The syntax tree. Sugar is gone by here: `between` and `1 < x < 4` are two comparisons."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from epistemic.model.diagnostics import Span

# Expressions


@dataclass(frozen=True)
class Constant:
    """A literal. `text` is its spelling without quotes, so that `010` can still be compared as text."""

    value: str | int | float | bool
    text: str
    span: Span


@dataclass(frozen=True)
class Name:
    """A bare word, or a `[name in brackets]`, which is always a field or column."""

    text: str
    bracketed: bool
    span: Span


@dataclass(frozen=True)
class Call:
    """`abs(x)`, `count()` or `mean(loss where arm = "ema")`. The function's name is in lower case."""

    function: str
    arguments: tuple["Expression", ...]
    filter: "Expression | None"
    span: Span


Operator: TypeAlias = Literal[
    "or", "and", "not",
    "=", "!=", "<", "<=", ">", ">=", "in", "contains", "missing",
    "+", "-", "*", "/", "negative",
]  # fmt: skip
COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")


@dataclass(frozen=True)
class Operation:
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


@dataclass(frozen=True)
class Falsifier:
    """`trial but outcome per group`."""

    trial: Expression | None
    outcome: Expression
    per: tuple[Name, ...]


@dataclass(frozen=True)
class Test:
    """`test C07 against "runs.jsonl"`, with the text of any clauses to try in place of its own."""

    entry: Name
    evidence: tuple[str, ...]
    holds_when: str | None
    falsified_when: str | None


# Queries

# An id (a Name), a quoted id or title (a Constant), or a query in their place.
Target: TypeAlias = "Name | Constant | Selection"


@dataclass(frozen=True)
class Linked:
    """Entries that link to the targets or, if `inverse`, that the targets link to."""

    link: str
    targets: tuple[Target, ...]
    inverse: bool
    directly: bool


@dataclass(frozen=True)
class InState:
    """`refuted`, `open`, `user`: a status, or another word that describes entries."""

    words: tuple[Name, ...]
    """Any of them will do."""


@dataclass(frozen=True)
class ChangedSince:
    when: Constant


@dataclass(frozen=True)
class Tagged:
    tags: tuple[Constant, ...]


@dataclass(frozen=True)
class About:
    text: Constant


@dataclass(frozen=True)
class Where:
    expression: Expression


@dataclass(frozen=True)
class HoldsWhen:
    situation: Expression


@dataclass(frozen=True)
class Excluding:
    condition: Linked | InState | Tagged | About | ChangedSince


Condition: TypeAlias = Linked | InState | Tagged | About | ChangedSince | Where | HoldsWhen | Excluding


@dataclass(frozen=True)
class Order:
    expression: Expression
    descending: bool


@dataclass(frozen=True)
class Selection:
    """`subject` is adjectives and a kind (no words: any kind), or a query in parentheses."""

    subject: "tuple[Name, ...] | Selection"
    conditions: tuple[Condition, ...] = ()
    order: tuple[Order, ...] = ()
    limit: int | None = None
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


@dataclass(frozen=True)
class Count:
    selection: Selection
    by: tuple[Name, ...]
    order: tuple[Order, ...] = ()
    """With `limit`, of the groups."""
    limit: int | None = None


@dataclass(frozen=True)
class Show:
    targets: tuple[Target, ...]
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


@dataclass(frozen=True)
class Path:
    start: Target
    end: Target
    fields: tuple[Name, ...] = ()
    as_of: Constant | None = None


@dataclass(frozen=True)
class Cycles:
    as_of: Constant | None = None


@dataclass(frozen=True)
class History:
    targets: tuple[Target, ...]
    limit: int | None = None


@dataclass(frozen=True)
class Explain:
    query: "Query"


@dataclass(frozen=True)
class Foresight:
    """A question about `targets`, or about an idea in `text`."""

    form: Literal["why", "what_if", "falsify", "tried", "test_next", "predict", "track_record"]
    targets: tuple[Target, ...] = ()
    text: Constant | None = None
    limit: int | None = None


Query: TypeAlias = Selection | Count | Show | Path | Cycles | History | Explain | Foresight
