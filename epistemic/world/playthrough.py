"""Acts in a real environment, one action at a time, and writes down all that happens."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import zip_longest
from typing import Self

from epistemic.model.diagnostics import EpistemicError
from epistemic.world.backtesting import backtest
from epistemic.world.commit_result import Commit, Outcome
from epistemic.world.driver_program import same
from epistemic.world.environments.loader import as_observed, environment_errors
from epistemic.world.environments.protocol import Environment, Step
from epistemic.world.history import History, Transition, last_episode
from epistemic.world.history_writer import HistoryWriter
from epistemic.world.observation_diff import differences, mismatch_of
from epistemic.world.planning import Position, predict_steps
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, PathLike, Program
from epistemic.world.program_storage import HasWorkspace, appender_for, check_not_truncated, known_ids, write
from epistemic.world.result_recording import record_commit


class Playthrough:
    """An environment and its history. With a `store`, each commit is recorded in that ARA.

    It starts with a reset, as a new *run* of the history. With `resume`, it replays the last run instead.
    """

    def __init__(
        self,
        environment: Environment,
        history: PathLike,
        store: HasWorkspace | None = None,
        *,
        resume: bool = False,
    ) -> None:
        file = os.fspath(history)
        self.environment, self._store = environment, store
        self._writer = HistoryWriter(file, appender_for(store, file) if store else None)
        if store:
            write(store, lambda view: [])  # an ARA that can't be written to is refused before any action
            with store.workspace.reading() as view:
                check_not_truncated(view, self.history)
        self.observation: Json = None
        self.over = False
        self._episode = 0
        self._run = max((row.run for row in self.history.transitions if type(row.run) is int), default=0)
        if resume and self.history.transitions:
            self._replay()
        else:
            self._run += 1
            self.reset()

    @property
    def history(self) -> History:
        return self._writer.history

    @property
    def position(self) -> Position:
        """Where things stand, as a start for `plan` and `distinguish`."""
        rows = self.history.transitions
        under_way = bool(rows) and (rows[-1].run, rows[-1].episode) == (self._run, self._episode)
        return Position(self.observation, last_episode(rows) if under_way else ())

    def reset(self) -> Json:
        """Starts a new episode, and gives its first observation."""
        with environment_errors():
            self.observation = as_observed(self.environment.reset())
        self._episode += 1
        self.over = False
        return self.observation

    def commit(
        self,
        program: Program | None,
        plan: Sequence[Json],
        *,
        reason: str,
        tests: Sequence[str] = (),
        probe: bool = False,
        limits: Limits = DEFAULT_LIMITS,
    ) -> Commit:
        """Sends the actions until the first surprise, a win, or the end of the episode.

        The program must pass its backtest on the history, unless this is a `probe`, which needs no program.
        """
        with environment_errors():
            plan = as_observed(list(plan))
        if not plan or not reason.strip():
            raise EpistemicError("usage", "a commit needs at least one action, and a reason.")
        if self.over:
            raise EpistemicError("episode-over", "the episode is over.", "Reset, or leave out --resume.")
        tests = known_ids(self._store, tests) if self._store else list(tests)
        predictions = self._predicted(program, plan, probe, limits)
        notes: dict[str, Json] = {"reason": reason, "tests": tests, "probe": probe}
        notes["program"] = program and {"name": program.name, "sha256": program.sha256}
        commit = None
        try:
            for count, (action, prediction) in enumerate(zip_longest(plan, predictions), 1):
                row = self._send(action, notes)
                surprise = mismatch_of(row, prediction) if prediction else None
                won = bool(row.won or row.new_level)
                outcome: Outcome = (
                    "surprise" if surprise else "won" if won else "over" if self.over else "done"
                )
                commit = Commit(
                    program if predictions else None, outcome, plan[:count], plan[count:], self.observation,
                    surprise, won, self.over, self.history.head, probe, reason, tests,
                )  # fmt: skip
                if outcome != "done":
                    break
        finally:  # what was sent before a failure or an interruption was still sent
            if commit and self._store:
                commit = commit._replace(recorded=record_commit(self._store, commit, self.history))
        assert commit
        return commit

    def close(self) -> None:
        with environment_errors():
            getattr(self.environment, "close", lambda: None)()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _predicted(
        self, program: Program | None, plan: list[Json], probe: bool, limits: Limits
    ) -> list[dict[str, Json]]:
        if probe:
            try:
                return predict_steps(program, self.position, plan, limits) if program else []
            except EpistemicError:  # a probe goes even where the theory can't follow
                return []
        if program is None:
            raise EpistemicError("usage", "a plan needs a program.", "Name one, or mark this as a probe.")
        require_passing_backtest(program, self.history, limits)
        return predict_steps(program, self.position, plan, limits)

    def _act(self, action: Json) -> Step:
        with environment_errors():
            reply = self.environment.step(as_observed(action))
            step = Step(*as_observed(list(reply if isinstance(reply, Step) else Step(reply))))
        self.observation, self.over = step.observation, bool(step.over)
        return step

    def _send(self, action: Json, notes: dict[str, Json]) -> Transition:
        self._writer.check_writable()
        before = self.observation
        step = self._act(action)
        said = {"won": None if step.won is None else bool(step.won), "info": step.info}
        said |= {"over": self.over or None, "new_level": bool(step.new_level) or None}
        return self._writer.add(
            {
                "run": self._run,
                "episode": self._episode,
                "before": before,
                "action": action,
                "after": step.observation,
                **{key: value for key, value in said.items() if value is not None},
                **notes,
                "timestamp": datetime.now(UTC).isoformat(timespec="seconds"),
            }
        )

    def _replay(self) -> None:
        """Brings a fresh environment to where the last run stopped. Nothing is added to the history."""
        rows = [row for row in self.history.transitions if row.run == self._run]
        resets = [row.episode for row in rows]
        if not rows or not all(type(each) is int and 0 < each <= 100_000 for each in resets):
            message, hint = "this history has no run that `commit` made.", "Leave out --resume."
            raise EpistemicError("not-resumable", message, hint, file=self.history.file)
        for row in rows:
            while self._episode < row.episode:
                self.reset()
            self._expect(row.before, row)
            self._act(row.action)
            self._expect(row.after, row)

    def _expect(self, observation: Json, row: Transition) -> None:
        if not same(self.observation, observation):
            first = next(differences(self.observation, observation))
            message = f"the environment does not repeat this row ({first})."
            hint = "Resuming needs the same environment and seed. Leave out --resume to start afresh."
            raise EpistemicError("environment-diverged", message, hint, file=self.history.file, line=row.line)


def require_passing_backtest(program: Program, history: History, limits: Limits) -> None:
    """Refuses a program that mispredicts any transition of the history."""
    if history.transitions and (
        first := (result := backtest(program, history, limits=limits)).first_mismatch
    ):
        message = (
            f"{program.name} predicts {result.matched:,} of {result.total:,} transitions,"
            f" and first fails here ({first.details()[0]})."
        )
        hint = "Repair the program, or send the actions as a --probe."
        raise EpistemicError("backtest-failed", message, hint, file=history.file, line=first.line)
