"""The result of sending actions to an environment."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from epistemic.model.vocabulary import counted
from epistemic.world.observation_diff import Mismatch
from epistemic.world.planning import plan_text
from epistemic.world.program import Json, Program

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

    def to_json(self) -> dict[str, Json]:
        reply = {**self._asdict(), "surprise": self.surprise and self.surprise.to_json()}
        return {key: value for key, value in reply.items() if key not in ("program", "reason", "tests")}

    def __str__(self) -> str:
        lines = [
            f"Sent {counted(len(self.sent), 'action')}{' as a probe' * self.probe}: {plan_text(self.sent)}"
        ]
        if self.surprise:
            lines.append(f"A surprise at line {self.surprise.line}, {self.surprise.occasion}:")
            lines += (f"  {detail}" for detail in self.surprise.details())
        elif self.program:
            lines.append(f"All went as {self.program.name} predicts.")
        if self.won or self.over:
            lines.append("Won." if self.won else "The episode is over.")
        if self.unsent:
            lines.append(f"Not sent: {plan_text(self.unsent)}")
        return "\n".join(lines)
