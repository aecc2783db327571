"""Chooses each action of a commit, and judges each transition against the program."""

from collections.abc import Sequence

from epistemic.model.diagnostics import EpistemicError
from epistemic.world import planning
from epistemic.world.driver_launch import run
from epistemic.world.history import driver_rows
from epistemic.world.observation_diff import Mismatch, mismatch_of
from epistemic.world.planning import Position, predict_steps
from epistemic.world.program import Json, Limits, Program
from epistemic.world.search_result import Search


class PlanFollower:
    """Follows the given plan. With none it plans for itself: under chance, again after each action."""

    def __init__(
        self,
        program: Program | None,
        plan: Sequence[Json] | None,
        position: Position,
        limits: Limits,
        *,
        probe: bool,
    ) -> None:
        self.program = program
        """None once a probe has gone where the program can't follow."""
        self.used: list[str] = []
        self.stochastic = False
        self.at_risk: set[str] = set()
        """The claims that the transitions so far have put at risk."""
        self.expects_goal = False
        """Whether the program holds the last transition to have reached the goal."""
        self._limits, self._probe = limits, probe
        self._policy: dict[str, Json] = {}
        self._predictions: list[dict[str, Json]] = []
        self.waiting = list(self._first_plan(position) if plan is None else plan)
        """The actions still to send."""
        if program:
            try:
                reply = predict_steps(program, position, self.waiting, limits)
                self._predictions, self.used = reply["steps"], reply["used"]
                self.stochastic = reply["stochastic"]
            except EpistemicError:
                if not probe:
                    raise
                self.program = None

    @property
    def can_go_on(self) -> bool:
        """Predictions stop where the program says that the episode ends."""
        return bool(self.waiting) and (not self.program or self.stochastic or bool(self._predictions))

    def judge(self, position: Position) -> Mismatch | None:
        """The surprise, if any, in the transition that led to this position."""
        if not self.program:
            return None
        if not self.stochastic:
            prediction = self._predictions.pop(0)
            self.at_risk.update(prediction["at_risk"])
            self.expects_goal = prediction["goal"]
            return mismatch_of(position.episode[-1], prediction)
        try:
            return self._judge_under_chance(self.program, position)
        except EpistemicError:
            if not self._probe:
                raise
            self.program = None
            return None

    def _judge_under_chance(self, program: Program, position: Position) -> Mismatch | None:
        row = position.episode[-1]
        reply = run(
            "replay", [program], self._limits, rows=driver_rows(position.episode), explain_from=row.line
        )
        self.at_risk.update(reply["at_risk"][-1])
        self.expects_goal = reply["goal"]
        if reply["first"]:
            return mismatch_of(row, reply["first"])
        if self._policy and not (row.over or row.is_win):
            if reply["state"] in self._policy:
                self.waiting = [self._policy[reply["state"]]]
            else:
                self.waiting = self._search(program, position).plan[:1]
        return None

    def _first_plan(self, position: Position) -> list[Json]:
        if self.program is None:
            raise EpistemicError("usage", "a commit needs actions, or a program to plan them.")
        search = self._search(self.program, position)
        if not search.plan:
            why = (
                "It holds this to be the goal."
                if search.outcome == "found"
                else str(search).partition("\n")[0]
            )
            raise EpistemicError("no-plan", f"{self.program.name} gives no plan. {why}", "Give the actions.")
        return search.plan[:1] if self._policy else search.plan

    def _search(self, program: Program, position: Position) -> Search:
        search = planning.plan(program, position._replace(history=None), limits=self._limits)
        self._policy.update(search.policy)
        return search
