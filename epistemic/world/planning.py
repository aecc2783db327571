"""Searches inside a program: for a plan, or for an experiment that tells programs apart."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.world.backtesting import backtest_warnings
from epistemic.world.driver_launch import run
from epistemic.world.driver_program import name_of
from epistemic.world.history import History, Reset, Transition, driver_rows, last_episode
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program
from epistemic.world.program_signatures import signature_warnings
from epistemic.world.search_result import Search

_LIMIT_FLAGS = {"states": "--max-states", "seconds": "--seconds", "megabytes": "--megabytes"}
_START_ANOTHER = "Start another with `world reset`, or give an observation with --start."


class Position(NamedTuple):
    """An observation, and the episode that led to it, from which a program works out its hidden state."""

    observation: Json
    episode: Sequence[Transition] = ()
    history: History | None = None
    """If there is one, a search first backtests its programs on it."""

    @property
    def over(self) -> bool:
        return bool(self.episode) and self.episode[-1].over is True


def end_of(history: History) -> Position:
    if not history.rows:
        hint = "Give an observation with --start, or write the first one with `world reset`."
        raise EpistemicError("empty-history", "this history holds no transitions.", hint, file=history.file)
    last = history.rows[-1]
    return Position(last.after, () if isinstance(last, Reset) else last_episode(history.transitions), history)


def plan(
    program: Program,
    start: Json | History | Position,
    *,
    actions: Sequence[Json] | None = None,
    goals: Sequence[str] = (),
    limits: Limits = DEFAULT_LIMITS,
) -> Search:
    """A shortest plan from an observation, or from the end of a history with its hidden state.

    `goals` names functions of the program. The plan reaches each in turn, and then `is_goal`.
    """
    return _search("plan", [program], start, actions, goals, limits)


def distinguish(
    programs: Sequence[Program],
    start: Json | History | Position,
    *,
    actions: Sequence[Json] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Search:
    """A shortest sequence of actions after which the programs predict different things."""
    if len(programs) < 2:
        raise EpistemicError("usage", "it takes two programs to disagree.", "Name at least two.")
    return _search("distinguish", list(programs), start, actions, (), limits)


def predict_steps(program: Program, start: Position, plan: Sequence[Json], limits: Limits) -> dict[str, Json]:
    """The prediction for each action, as `steps`; the functions `used`; and `stochastic`."""
    rows = driver_rows(start.episode)
    return dict(run("predict_steps", [program], limits, start=start.observation, rows=rows, plan=plan))


def _search(
    task: str,
    programs: list[Program],
    start: Json | History | Position,
    actions: Sequence[Json] | None,
    goals: Sequence[str],
    limits: Limits,
) -> Search:
    if isinstance(start, History):
        start = end_of(start)
    position = start if isinstance(start, Position) else Position(start)
    history = position.history
    if actions is not None and not actions:
        raise EpistemicError("usage", "the list of actions is empty.", "Name some, or leave it out.")
    names = None if actions is None else [name_of(action) for action in actions]
    reply = run(
        task,
        programs,
        limits,
        start=position.observation,
        rows=driver_rows(position.episode),
        over=position.over,
        actions=names,
        goals=[goals] if isinstance(goals, str) else list(goals),
    )
    if reply["outcome"] == "over":
        raise _episode_over(position)
    warnings = [
        warning
        for program in programs
        for warning in (
            backtest_warnings(program, history, limits) if history else signature_warnings(program)
        )
    ]
    if position.over:
        message = "the episode has ended, so there is nothing to plan or to record."
        warnings.append(Diagnostic("episode-over", message, severity="note", hint=_START_ANOTHER))
    if overestimate := reply.pop("overestimate", None):
        message = "actions_left says {:g} in a state from which this plan needs {}.".format(*overestimate)
        hint = "For a shortest plan, it must never say more than are needed."
        warnings.append(Diagnostic("estimate-too-high", message, programs[0].file, hint=hint))
    if flag := _LIMIT_FLAGS.get(reply.get("limit")):
        hint = f"Raise {flag}, define state_key or actions_left, or plan by way of a --goal."
        warnings.append(Diagnostic("search-limit", "the search did not finish.", severity="note", hint=hint))
    if history and history.rows and history.rows[-1].after is position.observation:
        reply["origin"] = f"line {history.rows[-1].line} of {os.path.basename(history.file)}"
        reply["level"] = won + 1 if (won := history.levels_won()) else None
    return Search(programs, position.observation, names, **reply, diagnostics=list(dict.fromkeys(warnings)))


def _episode_over(position: Position) -> EpistemicError:
    hint = _START_ANOTHER
    if position.over and position.history:
        message = "the episode ended here, so no action can follow."
        return EpistemicError(
            "episode-over", message, hint, file=position.history.file, line=position.episode[-1].line
        )
    return EpistemicError("episode-over", "the episode is over at the start, so no action can follow.", hint)
