"""World programs: theories that run, are backtested, and plan. See docs/reference/world.md."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from epistemic.world.arc_score import score
    from epistemic.world.backtesting import backtest
    from epistemic.world.environments.arc_adapter import ArcEnvironment
    from epistemic.world.environments.gymnasium_adapter import GymnasiumEnvironment
    from epistemic.world.environments.loader import open_environment
    from epistemic.world.environments.protocol import Environment, Step
    from epistemic.world.history import read_history
    from epistemic.world.planning import distinguish, plan
    from epistemic.world.playthrough import Playthrough
    from epistemic.world.program import Limits, Program, load_program
    from epistemic.world.program_storage import keep, kept_program
    from epistemic.world.result_recording import record_backtest, record_plan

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
    "environments.loader": "open_environment",
    "environments.protocol": "Environment Step",
    "result_recording": "record_backtest record_plan",
    "history": "read_history",
    "program_storage": "keep kept_program",
    "planning": "distinguish plan",
    "playthrough": "Playthrough",
    "program": "Limits Program load_program",
    "arc_score": "score",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _NAMES_IN.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
