"""Searches inside a theory: for a plan, or for an experiment that tells theories apart."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from epistemic.model.diagnostics import EpistemicError
from epistemic.model.vocabulary import counted
from epistemic.world.driver_launch import run
from epistemic.world.driver_program import name_of
from epistemic.world.history import History, Transition, driver_rows, last_episode
from epistemic.world.observation_diff import differences, short_json
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program

_LIMIT_FLAGS = {"states": "--max-states", "seconds": "--seconds", "megabytes": "--megabytes"}


class Position(NamedTuple):
    """An observation, and the episode that led to it, from which a program works out its hidden state."""

    observation: Json
    episode: Sequence[Transition] = ()


class Search(NamedTuple):
    programs: list[Program]
    start: Json
    """The observation that the search began from."""
    actions: list[str] | None
    """The names of the only actions that it used, if it was so confined."""
    outcome: Literal["found", "unreachable", "limit"]
    plan: list[Json]
    states: int
    limit: str | None = None
    """Which was hit: `states`, `seconds` or `megabytes`."""
    predictions: Sequence[dict[str, Json]] = ()
    """For an experiment: each program's `observation` and `goal` at its end."""
    never_offered: Sequence[str] = ()

    def to_json(self) -> dict[str, Json]:
        reply: dict[str, Json] = {
            "outcome": self.outcome,
            "plan": self.plan,
            "states": self.states,
            "limit": self.limit,
        }
        if self.never_offered:
            reply["never_offered"] = self.never_offered
        if len(self.programs) > 1:
            named = zip(self.programs, self.predictions, strict=False)
            reply["predictions"] = [{"program": program.file, **prediction} for program, prediction in named]
        return reply

    def __str__(self) -> str:
        rivals = len(self.programs) > 1
        states = counted(self.states, "state")
        if self.outcome == "found":
            what = "The cheapest deciding experiment" if rivals else "A shortest plan"
            lines = [f"{what}, {counted(len(self.plan), 'action')} ({states} searched):"]
            lines += [f"  {plan_text(self.plan) or '(none: it is so at the start)'}", *self._disagreement()]
        elif self.outcome == "unreachable":
            what = "they agree in every one" if rivals else "none is the goal"
            lines = [f"Unreachable: {states} can be reached, and {what}."]
        else:
            lines = [f"Undecided: stopped by {_LIMIT_FLAGS[self.limit or 'states']} after {states}."]
        if self.never_offered:
            lines.append(f"Never on offer: {', '.join(self.never_offered)}.")
        return "\n".join(lines)

    def _disagreement(self) -> list[str]:
        seen = [prediction["observation"] for prediction in self.predictions]
        lines = []
        for program, prediction in zip(self.programs, self.predictions, strict=False):
            shown = short_json(prediction["observation"])
            if shown.endswith("…"):  # too large to show whole, so only the first places in dispute
                apart = (each for other in seen for each in differences(prediction["observation"], other))
                places = {each.place: short_json(each.observed, 40) for each in apart}
                shown = ", ".join(f"{place} = {value}" for place, value in list(places.items())[:5]) or shown
            lines.append(f"{program.file} predicts {shown}{', the goal' * prediction['goal']}")
        return lines


def plan(
    program: Program,
    start: Json | History | Position,
    *,
    actions: Sequence[Json] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Search:
    """A shortest plan from an observation, or from the end of a history with its hidden state."""
    return _search("plan", [program], start, actions, limits)


def distinguish(
    programs: Sequence[Program],
    start: Json | History | Position,
    *,
    actions: Sequence[Json] | None = None,
    limits: Limits = DEFAULT_LIMITS,
) -> Search:
    """A shortest sequence of actions after which the programs differ, in what they render or in `is_goal`."""
    if len(programs) < 2:
        raise EpistemicError("usage", "it takes two programs to disagree.", "Name at least two.")
    return _search("distinguish", list(programs), start, actions, limits)


def predict_steps(
    program: Program, start: Position, plan: list[Json], limits: Limits
) -> list[dict[str, Json]]:
    """The `observation` and `goal` that the program predicts after each action."""
    rows = driver_rows(start.episode)
    return list(run("predict_steps", [program], limits, start=start.observation, rows=rows, plan=plan))


def plan_text(actions: Sequence[Json]) -> str:
    """A list of actions as --plan and --actions take it."""
    if all(isinstance(each, str) and each.isidentifier() for each in actions):
        return ",".join(actions)
    return json.dumps(actions, ensure_ascii=False, separators=(",", ":"))


def _search(
    task: str,
    programs: list[Program],
    start: Json | History | Position,
    actions: Sequence[Json] | None,
    limits: Limits,
) -> Search:
    if isinstance(start, History):
        if not start.transitions:
            hint = "Give an observation with --start."
            raise EpistemicError("empty-history", "this history holds no transitions.", hint, file=start.file)
        start = Position(start.transitions[-1].after, last_episode(start.transitions))
    start, episode = start if isinstance(start, Position) else Position(start)
    rows = driver_rows(episode)
    if actions is not None and not actions:
        raise EpistemicError("usage", "the list of actions is empty.", "Name some, or leave it out.")
    names = None if actions is None else [name_of(action) for action in actions]
    return Search(
        programs, start, names, **run(task, programs, limits, start=start, rows=rows, actions=names)
    )
