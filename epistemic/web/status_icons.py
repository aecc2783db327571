"""The shape that tells each status or type of node, so that colour is never the only sign."""

_STATES = {
    "held": "supported active confirmed promoted completed verified survived",
    "testing": "testing running",
    "open": "hypothesis untested open planned pending unchecked inconclusive",
    "doubted": "undermined contested ungrounded",
    "weak": "weakened unresolved",
    "fallen": "refuted dead_end falsified not-found missing missing-place error",
    "retired": "withdrawn superseded retired",
    "question": "question",
    "experiment": "experiment",
    "decision": "decision",
    "pivot": "pivot",
    "insight": "insight discovery",
}
_ICONS = {state: mark for mark, states in _STATES.items() for state in states.split()}


def icon_of(state: str | None) -> str:
    """The id of a symbol in templates/status_icons.html, and a class in the style sheet."""
    return _ICONS.get(state or "", "plain")
