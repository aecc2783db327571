"""Replays a whole history through a program."""

from typing import NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.driver_launch import run
from epistemic.world.history import History, driver_rows
from epistemic.world.observation_diff import Mismatch, mismatch_of
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program


class Backtest(NamedTuple):
    program: Program
    history: History
    mismatched_lines: list[int]
    first_mismatch: Mismatch | None

    @property
    def total(self) -> int:
        return len(self.history.transitions)

    @property
    def matched(self) -> int:
        return self.total - len(self.mismatched_lines)

    @property
    def passed(self) -> bool:
        return self.first_mismatch is None

    def to_json(self) -> dict[str, Json]:
        return {
            "total": self.total,
            "matched": self.matched,
            "first_mismatch": self.first_mismatch and self.first_mismatch.to_json(),
            "mismatched_lines": self.mismatched_lines,
        }

    def __str__(self) -> str:
        lines = [f"{self.program.name} predicts {self.matched:,} of {self.total:,} transitions."]
        if first := self.first_mismatch:
            lines.append(f"First mismatch, {self.history.file}:{first.line}, {first.occasion}:")
            lines += (f"  {detail}" for detail in first.details())
        return "\n".join(lines)


def backtest(program: Program, history: History, *, limits: Limits = DEFAULT_LIMITS) -> Backtest:
    """An empty history is refused, since passing it would show nothing."""
    if not history.transitions:
        hint = "Gather some with `world commit --probe`."
        raise EpistemicError("empty-history", "this history holds no transitions.", hint, file=history.file)
    reply = run("replay", [program], limits, rows=driver_rows(history.transitions))
    first = None
    if missed := reply["missed"]:
        first = mismatch_of(next(row for row in history.transitions if row.line == missed[0]), reply["first"])
    return Backtest(program, history, missed, first)
