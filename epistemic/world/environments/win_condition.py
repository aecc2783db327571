"""Parses a condition that says which steps of a Gymnasium environment win. It is data, and runs no code."""

import operator
import re
from collections.abc import Callable
from typing import Any

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.json_lines import parse_json

_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_TERM = re.compile(
    r"(?P<negated>not\s+)?(?P<name>terminated|truncated|reward|total_reward|observation|info\.\w+)"
    rf"\s*(?:(?P<comparison>{'|'.join(_COMPARISONS)})(?P<value>.+))?"
)
_HINT = (
    "Join terms with `and`. A term is terminated, truncated, reward, total_reward, observation or info.KEY,"
    " alone, after `not`, or compared with a JSON value: 'terminated and reward > 0'."
)

StepTest = Callable[[dict[str, Any]], bool]


def parse_win_condition(text: str) -> StepTest:
    terms = [_parse_term(term) for term in re.split(r"\s+and\s+", text.strip())]
    return lambda step: all(term(step) for term in terms)


def _parse_term(text: str) -> StepTest:
    refusal = EpistemicError("usage", f"`{text}` is not a term of a win condition.", _HINT)
    if not (term := _TERM.fullmatch(text)):
        raise refusal
    try:
        expected = parse_json(term["value"]) if term["comparison"] else None
    except ValueError:
        raise refusal from None
    name, _, key = term["name"].partition(".")

    def holds(step: dict[str, Any]) -> bool:
        value = step[name].get(key) if key else step[name]
        value = value.tolist() if hasattr(value, "tolist") else list(value) if type(value) is tuple else value
        if term["comparison"]:
            value = value is not None and _COMPARISONS[term["comparison"]](value, expected)
        return bool(value) != bool(term["negated"])

    return holds
