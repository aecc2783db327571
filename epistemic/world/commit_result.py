"""The result of sending actions to an environment."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.text import counted
from epistemic.world.observation_diff import Mismatch
from epistemic.world.program import Json, Program
from epistemic.world.search_result import plan_text

Outcome = Literal["done", "won", "over", "surprise"]


class Commit(NamedTuple):
    program: Program | None
    """What predicted each step. None for a probe that nothing could predict."""
    outcome: Outcome
    sent: list[Json]
    unsent: list[Json]
    observation: Json
    surprise: Mismatch | None
    won: bool
    over: bool
    """The episode has ended. This and `won` may be true of a surprise too."""
    head: str
    probe: bool
    reason: str
    tests: Sequence[str]
    recorded: Sequence[str] = ()
    """The ids of the node, and of the observation if there was a surprise."""
    predicted: bool = False
    """A program predicted all that happened, including any end of the episode."""
    at_risk: Sequence[str] | None = None
    """The claims that `claims_at_risk` named for these transitions. None if the program lacks it."""
    used: Sequence[str] = ()
    diagnostics: Sequence[Diagnostic] = ()
    animated_lines: Sequence[int] = ()
    """The lines of the history, among those added, that keep an animation's frames."""

    def to_json(self) -> dict[str, Json]:
        reply = {**self._asdict(), "surprise": self.surprise and self.surprise.to_json()}
        reply["diagnostics"] = [diagnostic.to_json() for diagnostic in self.diagnostics]
        return {key: value for key, value in reply.items() if key not in ("program", "reason", "tests")}

    def __str__(self) -> str:
        lines = [
            f"Sent {counted(len(self.sent), 'action')}{' as a probe' * self.probe}: {plan_text(self.sent)}"
        ]
        if self.surprise:
            lines.append(f"A surprise at line {self.surprise.line}, {self.surprise.occasion}:")
            lines += (f"  {detail}" for detail in self.surprise.details())
        elif self.program and self.predicted:
            lines.append(f"All went as {self.program.name} predicts.")
        elif self.program and self.over:
            lines.append(f"The observations matched, but {self.program.name} did not predict this end.")
        if self.won or self.over:
            lines.append("Won." if self.won else "The episode is over.")
        if self.unsent:
            lines.append(f"Not sent: {plan_text(self.unsent)}")
        if self.animated_lines:
            lines.append(f"An animation is kept at line {', '.join(map(str, self.animated_lines))}.")
        return "\n".join(lines)
