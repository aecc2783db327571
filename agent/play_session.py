"""A model's play in one environment: the actions that it may take, and the text of each reply.

The environment was opened by the person. A model's programs run only in the sandbox.
"""

import json
import re
from collections.abc import Sequence

from epistemic.agent.stuck_hint import stuck_hint
from epistemic.agent.tool_definition import clipped
from epistemic.agent.world_tool_hints import diagnostic_text, tool_hint
from epistemic.api import Store
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.world.arc_score import score
from epistemic.world.backtesting import Backtest, backtest
from epistemic.world.commit_result import Commit
from epistemic.world.driver_launch import check_program
from epistemic.world.environments.arc_adapter import ArcEnvironment
from epistemic.world.environments.gymnasium_adapter import GymnasiumEnvironment
from epistemic.world.observation_diff import short_json
from epistemic.world.observation_image import as_png
from epistemic.world.observation_text import changes_text, observation_text, transition_text
from epistemic.world.planning import distinguish, plan
from epistemic.world.playthrough import Playthrough
from epistemic.world.program import Json, Limits, Program
from epistemic.world.program_storage import keep, kept_program
from epistemic.world.result_recording import credit_warnings, record_backtest, record_plan
from epistemic.world.search_result import Search

SETBACKS_WHEN_STUCK = 3
_FOLDER = "src/world/"
_RECENT = 12
_MAX_RESULT_TEXT = 5_000


class Player:
    """`max_actions` counts every row of the history, so that starting again does not refill it."""

    def __init__(
        self, store: Store, game: Playthrough, *, task: str, max_actions: int, limits: Limits
    ) -> None:
        limits.check()
        self.store, self.game = store, game
        self.task, self._max_actions, self._limits = task, max_actions, limits
        self._setbacks = 0
        self._idea = task

    @property
    def actions(self) -> int:
        return len(self.game.history.transitions)

    @property
    def actions_left(self) -> int:
        return max(self._max_actions - self.actions, 0)

    @property
    def levels(self) -> int:
        """How many were won in this run."""
        rows = self.game.history.rows
        return (
            sum(row.is_win for row in self.game.history.transitions if row.run == rows[-1].run)
            if self.game.has_begun
            else 0
        )

    @property
    def has_won(self) -> bool:
        return self.game.over and self.game.history.transitions[-1].is_win

    def situation(self) -> str:
        rows = self.game.history.transitions[-_RECENT:]
        recent = "; ".join(f"{row.line}: {short_json(row.action, 60)}{' (won)' * row.is_win}" for row in rows)
        lines = (
            self.task and f"Task: {self.task}",
            self._actions_text(),
            self._status_line(),
            *map(diagnostic_text, self.game.warnings),
            f"Programs: {', '.join(self._names()) or 'none yet'}.",
            recent and f"The history's last lines: {recent}",
            f"Observation: {observation_text(self.game.observation)}",
        )
        return "\n".join(filter(None, lines))

    def transition(self, line: int) -> str:
        return transition_text(self.game.history.transition_at(line))

    def image(self, line: int) -> bytes:
        """The observation after this line of the history or, for line 0, the present one."""
        return as_png(self.game.history.transition_at(line).after if line else self.game.observation)

    def score(self, baselines: Sequence[int]) -> str:
        return str(score(self.game.history, baselines or None))

    def program(self, name: str) -> Program:
        if (file := _file_name(name)) not in (names := self._names()):
            hint = did_you_mean(file, names, "Write it with `theorize`.")
            raise EpistemicError("unknown-program", f"there is no program {file}.", hint)
        return kept_program(self.store, _FOLDER + file)

    def theorize(self, name: str, source: str, replacing: str, encodes: Sequence[str]) -> str:
        """A program that loads is saved even if it mispredicts, so that it can be edited."""
        if replacing:
            held = self.program(name).source
            if (count := held.count(replacing)) != 1:
                message = f"{name} holds that text {count} times, and not once."
                raise EpistemicError("no-match", message, "Copy more of it; `look` shows the program.")
            source = held.replace(replacing, source)
        program = Program(_FOLDER + _file_name(name), source.encode(errors="replace").decode())
        check_program(program, self._limits)
        result, outcome = None, "There is nothing yet to test it on."
        try:
            result = backtest(program, self.game.history, limits=self._limits) if self.actions else None
        except EpistemicError as fault:
            fault.hint = tool_hint(fault.code, fault.hint)
            outcome = f"Its backtest does not run: {fault}{self._note_progress(well=False)}"
        keep(self.store, program, encodes=encodes, backtest=result)
        return f"Kept {program.name}. {self._backtest_text(result) if result else outcome}"

    def backtest(self, name: str, record: bool = False) -> str:
        result = backtest(self.program(name), self.game.history, limits=self._limits)
        if not record:
            return self._backtest_text(result)
        recorded = _recorded_line(record_backtest(self.store, result))
        result = result._replace(diagnostics=[*result.diagnostics, *credit_warnings(self.store, result)])
        return self._backtest_text(result, recorded)

    def _backtest_text(self, result: Backtest, recorded: str = "") -> str:
        return _result_text(result) + recorded + ("" if result.passed else self._note_progress(well=False))

    def plan(self, name: str, actions: Sequence[Json], goals: Sequence[str], record: bool) -> str:
        program, position = self.program(name), self.game.position
        search = plan(program, position, actions=actions or None, goals=goals, limits=self._limits)
        recorded = _recorded_line(record_plan(self.store, search)) if record else ""
        advice = "" if search.outcome == "found" else self._note_progress(well=False)
        return _result_text(search) + recorded + advice

    def distinguish(self, names: Sequence[str]) -> str:
        return _result_text(
            distinguish(list(map(self.program, names)), self.game.position, limits=self._limits)
        )

    def commit(
        self, name: str, actions: Sequence[Json] | None, reason: str, tests: Sequence[str], probe: bool
    ) -> str:
        self._check_can_act()
        before, allowed = self.game.observation, self.actions_left
        self._idea = reason
        program = self.program(name) if name else None
        try:
            commit = self.game.commit(
                program,
                actions,
                reason=reason,
                tests=tests,
                probe=probe,
                limits=self._limits,
                max_actions=allowed,
            )
        except EpistemicError as refusal:
            if refusal.code == "backtest-failed":
                refusal.add_note(self._note_progress(well=False))
            elif refusal.code == "environment-failed":  # the actions before this one were still sent
                refusal.hint = f"{self._status_line()} `look` shows where you are."
            raise
        spent = commit.outcome == "done" and commit.unsent and not self.actions_left
        cut = f"\nThe budget allowed only {allowed:,} of them." if spent else ""
        if commit.won:
            self._idea = self.task
        advice = ""
        if commit.won or commit.surprise or commit.over or commit.program:  # a blind probe shows neither
            advice = self._note_progress(well=commit.won or not (commit.surprise or commit.over))
        now = observation_text(commit.observation) if commit.won else changes_text(before, commit.observation)
        result = f"{_result_text(commit)}{cut}{_recorded_line(commit.recorded)}"
        return f"{result}\n{self._status_line()}{advice}\nObservation: {now}"

    def reset(self) -> str:
        """In an ARC game, a reset at the opening of a level would restart the whole game."""
        self._check_can_act()
        if self.game.is_at_level_start:
            raise EpistemicError("nothing-to-reset", "you are at the start already.", "Act first.")
        return f"Observation: {observation_text(self.game.reset())}"

    def _check_can_act(self) -> None:
        if self.has_won:
            raise EpistemicError("game-won", "the game is won.", "Record what you learned.")
        if not self.actions_left:
            message = f"all {self._max_actions:,} actions are spent."
            raise EpistemicError("out-of-actions", message, "Record what you learned, and a handoff.")

    def _status_line(self) -> str:
        state = "The game is won. " if self.has_won else "It needs a reset. " if self.game.over else ""
        return (
            f"{state}Levels won: {self.levels}. Actions: {self.actions:,} spent, {self.actions_left:,} left."
        )

    def _note_progress(self, *, well: bool) -> str:
        """Counts setbacks in a row. After enough of them, gives a hint from the ARA."""
        self._setbacks = 0 if well else self._setbacks + 1
        if self._setbacks < SETBACKS_WHEN_STUCK:
            return ""
        self._setbacks = 0
        hint = stuck_hint(self.store, self.levels + 1, self._idea)
        return f"\nThat is {SETBACKS_WHEN_STUCK} setbacks in a row. {hint}"

    def _names(self) -> list[str]:
        with self.store.workspace.reading() as view:
            return [path.removeprefix(_FOLDER) for path in view.paths_from(_FOLDER) if path.endswith(".py")]

    def _actions_text(self) -> str:
        environment = self.game.environment
        if isinstance(environment, GymnasiumEnvironment):
            return f"Action space: {environment.env.action_space}"
        if isinstance(environment, ArcEnvironment):
            actions = (
                {"id": each.name, "x": 0, "y": 0} if each.is_complex() else each.name
                for each in environment.game.action_space
            )
            return f"On offer: {json.dumps(list(actions))}"
        return ""


def _file_name(name: str) -> str:
    if not (plain := re.fullmatch(rf"(?:{_FOLDER})?(\w[\w-]{{0,59}})(?:\.py)?", name, re.ASCII)):
        raise EpistemicError("invalid-arguments", f"{name!r:.80} is no name for a program.", "Use one word.")
    return f"{plain[1]}.py"


def _result_text(result: Backtest | Search | Commit) -> str:
    return "\n".join([clipped(str(result), _MAX_RESULT_TEXT), *map(diagnostic_text, result.diagnostics)])


def _recorded_line(ids: Sequence[str]) -> str:
    return f"\nRecorded {', '.join(ids) or 'nothing new'}."
