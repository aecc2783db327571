"""World programs: theories that run, are backtested, and plan. See docs/world.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epistemic.world.backtesting import backtest
    from epistemic.world.environments.arc_adapter import ArcEnvironment
    from epistemic.world.environments.gymnasium_adapter import GymnasiumEnvironment
    from epistemic.world.environments.opening import open_environment
    from epistemic.world.environments.protocol import Environment, Step
    from epistemic.world.findings import record_backtest, record_plan
    from epistemic.world.history import read_history
    from epistemic.world.keeping import keep, kept_program
    from epistemic.world.planning import distinguish, plan
    from epistemic.world.playthrough import Playthrough
    from epistemic.world.program import Limits, Program, load_program
    from epistemic.world.scoring import score

__all__ = [
    "ArcEnvironment",
    "Environment",
    "GymnasiumEnvironment",
    "Limits",
    "Playthrough",
    "Program",
    "Step",
    "backtest",
    "distinguish",
    "keep",
    "kept_program",
    "load_program",
    "open_environment",
    "plan",
    "read_history",
    "record_backtest",
    "record_plan",
    "score",
]

_NAMES_IN = {
    "backtesting": "backtest",
    "environments.arc_adapter": "ArcEnvironment",
    "environments.gymnasium_adapter": "GymnasiumEnvironment",
    "environments.opening": "open_environment",
    "environments.protocol": "Environment Step",
    "findings": "record_backtest record_plan",
    "history": "read_history",
    "keeping": "keep kept_program",
    "planning": "distinguish plan",
    "playthrough": "Playthrough",
    "program": "Limits Program load_program",
    "scoring": "score",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
