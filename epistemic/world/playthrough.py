"""Acts in a real environment, one action at a time, and writes down all that happens."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Self

from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.world.arc_recording import RESET
from epistemic.world.backtesting import Backtest, backtest
from epistemic.world.commit_result import Commit, Outcome
from epistemic.world.driver_program import same
from epistemic.world.environments.identity import check_opening, check_same_environment, identity_of
from epistemic.world.environments.loader import as_observed, environment_errors
from epistemic.world.environments.protocol import Environment, Step
from epistemic.world.history import History, Transition
from epistemic.world.history_warnings import (
    differing_steps_warning,
    is_unpredicted_end,
    unconfirmed_goal_warning,
    unpredicted_end_warning,
)
from epistemic.world.history_writer import HistoryWriter
from epistemic.world.observation_diff import Mismatch, differences
from epistemic.world.plan_follower import PlanFollower
from epistemic.world.planning import Position, end_of
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, PathLike, Program
from epistemic.world.program_signatures import signature_warnings
from epistemic.world.program_storage import HasWorkspace, appender_for, check_not_truncated, known_ids, write
from epistemic.world.result_recording import record_commit
from epistemic.world.run_restarts import unfinished_run_warning

MAX_PLANNED_ACTIONS = 500
"""By default, the most that a commit sends when it plans for itself."""
_MOST_EPISODES = 100_000


class Playthrough:
    """An environment and its history. With a `store`, each commit is recorded in that ARA.

    It starts with a reset, as a new *run* of the history. With `resume`, it replays the last run instead.
    With `restart`, it does not warn that the last run is unfinished.
    """

    def __init__(
        self,
        environment: Environment,
        history: PathLike,
        store: HasWorkspace | None = None,
        *,
        resume: bool = False,
        restart: bool = False,
    ) -> None:
        file = os.fspath(history)
        self.environment, self._store = environment, store
        self._writer = HistoryWriter(file, appender_for(store, file) if store else None)
        if store:
            write(store, lambda view: [])  # an ARA that can't be written to is refused before any action
            with store.workspace.reading() as view:
                check_not_truncated(view, self.history)
        with environment_errors():
            self._identity = as_observed(identity_of(environment))
        self.warnings = check_same_environment(self.history, self._identity, resume=resume)
        """About how this run started. The first commit reports them."""
        self.observation: Json = None
        self.over = False
        self._episode = 0
        self._run = max((row.run for row in self.history.rows if type(row.run) is int), default=0)
        if resume and self.history.rows:
            self._replay()
        else:
            self._run += 1
            self._reset_environment()
            self.warnings += check_opening(self.history, self._identity, self.observation)
            self.warnings += [] if restart else unfinished_run_warning(self.history, self.observation)

    @property
    def history(self) -> History:
        return self._writer.history

    @property
    def has_begun(self) -> bool:
        """Whether the history holds any row of this run."""
        return bool(self.history.rows) and self.history.rows[-1].run == self._run

    @property
    def position(self) -> Position:
        """Where things stand, as a start for `plan` and `distinguish`."""
        return end_of(self.history) if self.has_begun else Position(self.observation, (), self.history)

    @property
    def is_at_level_start(self) -> bool:
        """In an ARC game, a reset here would restart the whole game."""
        episode = self.position.episode
        return not episode or (episode[-1].new_level and not self.over)

    def reset(self) -> Json:
        """Starts a new episode, writes that to the history, and gives its first observation."""
        self._writer.check_writable()
        before, episode = self.observation, self.position.episode
        game_won = bool(episode) and episode[-1].is_win and self.over
        self._reset_environment()
        self._write_reset(before, restart=getattr(self.environment, "restarted", game_won) is True)
        return self.observation

    def write_opening(self) -> None:
        """Writes the first observation of a run that has no row yet, so that a plan can start from it."""
        if not self.has_begun:
            self._writer.check_writable()
            self._write_reset(None, restart=True)

    def commit(
        self,
        program: Program | None,
        plan: Sequence[Json] | None = None,
        *,
        reason: str,
        tests: Sequence[str] = (),
        probe: bool = False,
        limits: Limits = DEFAULT_LIMITS,
        max_actions: int | None = None,
    ) -> Commit:
        """Sends the actions until the first surprise, a win, the end of the episode, or `max_actions`.

        The program must pass its backtest on the history, unless this is a `probe`, which needs no program.
        With no `plan`, the program plans the actions: a stochastic one chooses each after the last outcome.
        """
        if plan is not None:
            with environment_errors():
                plan = as_observed(list(plan))
        if plan == [] or not reason.strip() or (max_actions is not None and max_actions < 1):
            raise EpistemicError("usage", "a commit needs at least one action, and a reason.")
        if self.over:
            raise EpistemicError("episode-over", "the episode is over.", "Start another with `world reset`.")
        tests = known_ids(self._store, tests) if self._store else list(tests)
        if not probe:
            _require_passing_backtest(program, self.history, limits)
        follower = PlanFollower(program, plan, self.position, limits, probe=probe)
        notes: dict[str, Json] = {"reason": reason, "tests": tests, "probe": probe}
        notes["program"] = program and {"name": program.name, "sha256": program.sha256}
        most = max_actions or (len(plan) if plan else MAX_PLANNED_ACTIONS)
        rows: list[Transition] = []
        surprise, finished = None, False
        try:
            while follower.can_go_on and len(rows) < most:
                rows.append(self._send(follower.waiting[0], notes))
                follower.waiting.pop(0)
                surprise = follower.judge(self.position)
                if surprise or rows[-1].is_win or self.over:
                    break
            finished = True
        finally:  # what was sent before a failure or an interruption was still sent
            if rows:
                commit = self._result(follower, rows, surprise, notes, finished=finished)
                if self._store:
                    standing = self._backtest_after(commit, limits, finished=finished)
                    commit = commit._replace(
                        recorded=record_commit(self._store, commit, self.history, standing)
                    )
        return commit

    def close(self) -> None:
        with environment_errors():
            getattr(self.environment, "close", lambda: None)()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _result(
        self,
        follower: PlanFollower,
        rows: list[Transition],
        surprise: Mismatch | None,
        notes: dict[str, Json],
        *,
        finished: bool,
    ) -> Commit:
        program, last = follower.program, rows[-1]
        unpredicted_end = not surprise and is_unpredicted_end(last, follower.used)
        warnings, self.warnings = self.warnings, []
        if program:
            warnings += signature_warnings(program)
            warnings += unpredicted_end_warning(program, self.history.file, [last] * unpredicted_end)
        if follower.expects_goal and not surprise:
            warnings += unconfirmed_goal_warning(self.history.file, last)
        if follower.stochastic and self.over and not last.is_win and "seed" in self._identity:
            message = "every episode starts from the same seed, so the same actions would end the same way."
            warnings.append(Diagnostic("same-seed", message, severity="note", hint="Try another --seed."))
        if not follower.stochastic:
            explained = bool(program) and not surprise and not notes["probe"]
            warnings += differing_steps_warning(self.history, explained=explained, from_line=rows[0].line)
        outcome: Outcome = (
            "surprise" if surprise else "won" if last.is_win else "over" if self.over else "done"
        )
        return Commit(
            program,
            outcome,
            sent=[row.action for row in rows],
            unsent=follower.waiting,
            observation=self.observation,
            surprise=surprise,
            won=last.is_win,
            over=self.over,
            head=self.history.head,
            probe=notes["probe"],
            reason=notes["reason"],
            tests=notes["tests"],
            predicted=finished and bool(program) and not surprise and not unpredicted_end,
            at_risk=sorted(follower.at_risk) if "claims_at_risk" in follower.used else None,
            used=follower.used,
            diagnostics=warnings,
            animated_lines=[row.line for row in rows if row.frames],
        )

    def _backtest_after(self, commit: Commit, limits: Limits, *, finished: bool) -> Backtest | None:
        """How the commit's program now stands on the whole history, where that is known."""
        if not (commit.program and finished):
            return None
        if not commit.probe:  # it had passed on all the earlier rows
            missed = [commit.surprise.line] if commit.surprise else []
            return Backtest(commit.program, self.history, missed, commit.surprise)
        with suppress(EpistemicError):
            return backtest(commit.program, self.history, limits=limits)
        return None

    def _reset_environment(self) -> None:
        with environment_errors():
            self.observation = as_observed(self.environment.reset())
        self._episode += 1
        self.over = False

    def _act(self, action: Json) -> dict[str, Json]:
        """Sends the action, and gives what the environment said besides the observation."""
        with environment_errors():
            reply = self.environment.step(as_observed(action))
            step = reply if isinstance(reply, Step) else Step(reply)
            step = Step(*as_observed([*step, step.reward, step.truncated, step.frames]))
        self.observation, self.over = step.observation, bool(step.over or step.truncated)
        said: dict[str, Json] = {
            "won": None if step.won is None else bool(step.won),
            "info": step.info,
            "reward": step.reward,
        }
        said |= {name: bool(getattr(step, name)) or None for name in ("new_level", "truncated")}
        said |= {"frames": step.frames or None}
        over = self.over if isinstance(reply, Step) else None  # a bare observation does not say
        return {key: value for key, value in said.items() if value is not None} | {"over": over}

    def _send(self, action: Json, notes: dict[str, Json]) -> Transition:
        self._writer.check_writable()
        before = self.observation
        self._write(before, action, self._act(action) | notes)
        return self.history.transitions[-1]

    def _write_reset(self, before: Json, *, restart: bool) -> None:
        self._write(before, RESET, {"reset": True, "restart": restart})

    def _write(self, before: Json, action: Json, details: dict[str, Json]) -> None:
        row = {"run": self._run, "episode": self._episode, "before": before, "action": action}
        row |= {"after": self.observation, **details, "environment": self._identity}
        self._writer.add(row | {"timestamp": datetime.now(UTC).isoformat(timespec="seconds")})

    def _replay(self) -> None:
        """Brings a fresh environment to where the last run stopped. Nothing is added to the history."""
        rows = [row for row in self.history.rows if row.run == self._run]
        if not rows or not all(
            type(row.episode) is int and 0 < row.episode <= _MOST_EPISODES for row in rows
        ):
            message, hint = "this history has no run that `commit` made.", "Start a new run with --restart."
            raise EpistemicError("not-resumable", message, hint, file=self.history.file)
        for row in rows:
            while self._episode < row.episode:
                self._reset_environment()
            if isinstance(row, Transition):
                self._expect(row.before, row.line)
                self._act(row.action)
            self._expect(row.after, row.line)

    def _expect(self, observation: Json, line: int) -> None:
        if not same(self.observation, observation):
            first = next(differences(self.observation, observation))
            message = f"the environment does not repeat this row ({first})."
            hint = "Resuming needs the same environment and seed. Give --restart to start afresh."
            raise EpistemicError("environment-diverged", message, hint, file=self.history.file, line=line)


def _require_passing_backtest(program: Program | None, history: History, limits: Limits) -> None:
    """Refuses a program that mispredicts any transition of the history."""
    if program is None:
        raise EpistemicError("usage", "a plan needs a program.", "Name one, or mark this as a probe.")
    if history.transitions and (
        first := (result := backtest(program, history, limits=limits)).first_mismatch
    ):
        message = f"{result.summary}, and first fails here ({first.details()[0]})."
        for warning in result.diagnostics:
            if warning.code == "same-step-differs":
                message += f" At line {warning.line}, {warning.message} {warning.hint}"
        hint = "Repair the program, or send the actions as a --probe."
        raise EpistemicError("backtest-failed", message, hint, file=history.file, line=first.line)
