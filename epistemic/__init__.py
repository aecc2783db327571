"""A typed, queryable store for what research agents know. Start with `epistemic.open`."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epistemic.api import Store, init, measure, open
    from epistemic.model.answer import Answer
    from epistemic.model.diagnostics import Diagnostic, EpistemicError
    from epistemic.model.public_entries import Claim, Entry, Heuristic, Node, Observation
    from epistemic.model.receipt import Receipt

__all__ = [
    "Answer",
    "Claim",
    "Diagnostic",
    "Entry",
    "EpistemicError",
    "Heuristic",
    "Node",
    "Observation",
    "Receipt",
    "Store",
    "init",
    "measure",
    "open",
]

# Loaded on first use, so that a query never pays for pydantic.
_MODULES = {
    "Store": "api",
    "init": "api",
    "measure": "api",
    "open": "api",
    "Receipt": "model.receipt",
    "Answer": "model.answer",
    "Diagnostic": "model.diagnostics",
    "EpistemicError": "model.diagnostics",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'epistemic' has no attribute {name!r}")
        return getattr(import_module(f"epistemic.{_MODULES.get(name, 'model.public_entries')}"), name)
