"""The result of a search for a plan or an experiment, as JSON and as text."""

import json
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from epistemic.model.diagnostics import Diagnostic
from epistemic.model.text import counted
from epistemic.world.observation_diff import differences, short_json
from epistemic.world.program import Json, Program

_LIMITS = {"states": "the limit on states", "seconds": "the time limit", "megabytes": "the memory limit"}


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
    """Which was hit: `states`, `seconds`, `megabytes`, or `goals` if a goal on the way led nowhere."""
    predictions: Sequence[dict[str, Json]] = ()
    """For an experiment: each program's `observation` and `goal` at its end."""
    never_offered: Sequence[str] = ()
    shortest: bool = True
    """False if a plan was found that is not known to be a shortest one."""
    legs: Sequence[dict[str, Json]] = ()
    """With goals on the way: each `goal` that was reached, and its part of the `plan`."""
    missed_goal: str | None = None
    """With goals on the way: the one that was not reached."""
    chance: float | None = None
    """For a stochastic program: the probability of reaching the goal, by the best action in each state."""
    policy: Mapping[str, Json] = MappingProxyType({})
    """For a stochastic program: the best action, by the driver's key for each state."""
    used: Sequence[str] = ()
    """The programs' optional functions that were used."""
    diagnostics: Sequence[Diagnostic] = ()
    origin: str | None = None
    """Where in a history the search began, such as "line 99 of play.jsonl"."""
    level: int | None = None
    """The level that it began on, if the history has won a level."""

    def to_json(self) -> dict[str, Json]:
        reply: dict[str, Json] = {
            "outcome": self.outcome,
            "plan": self.plan,
            "states": self.states,
            "limit": self.limit,
            "shortest": self.shortest if self.outcome == "found" else None,
            "used": list(self.used),
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
        }
        reply |= {
            name: getattr(self, name)
            for name in ("never_offered", "legs", "missed_goal")
            if getattr(self, name)
        }
        if self.chance is not None:
            reply["chance"] = self.chance
        if len(self.programs) > 1:
            named = zip(self.programs, self.predictions, strict=False)
            reply["predictions"] = [{"program": program.file, **prediction} for program, prediction in named]
        return reply

    def __str__(self) -> str:
        lines = self._found_lines() if self.outcome == "found" else [self._failure_line()]
        lines += (f"  to {leg['goal']}: {plan_text(leg['plan']) or '(already there)'}" for leg in self.legs)
        if self.never_offered:
            lines.append(f"Never on offer: {', '.join(self.never_offered)}.")
        if self.used:
            lines.append(f"Used {', '.join(self.used)}.")
        return "\n".join(lines)

    def _found_lines(self) -> list[str]:
        searched = f"({counted(self.states, 'state')} searched)"
        steps = f"  {plan_text(self.plan) or '(none: it is so at the start)'}"
        if self.chance is not None:
            return [
                f"The best play reaches the goal with probability {self.chance:g} {searched}.",
                f"With luck it goes: {steps.strip()}",
                "Commit with no actions given, and each is chosen after the outcome of the one before.",
            ]
        length = counted(len(self.plan), "action")
        if len(self.programs) > 1:
            return [f"The cheapest deciding experiment, {length} {searched}:", steps, *self._disagreement()]
        if self.shortest:
            return [f"A shortest plan, {length} {searched}:", steps]
        return [f"A plan of {length}, not known to be shortest {searched}:", steps]

    def _failure_line(self) -> str:
        states = counted(self.states, "state")
        if self.outcome == "unreachable":
            goal = f"none meets {self.missed_goal}" if self.missed_goal else "none is the goal"
            what = "they agree in every one" if len(self.programs) > 1 else goal
            return f"Unreachable: {states} can be reached, and {what}."
        if self.limit == "goals":
            return (
                f"Undecided: {self.missed_goal} can't be reached after these steps ({states} searched)."
                " Another way to the earlier goals might do."
            )
        return f"Undecided: stopped by {_LIMITS[self.limit or 'states']} after {states}."

    def _disagreement(self) -> list[str]:
        seen = [prediction["observation"] for prediction in self.predictions]
        lines = []
        for program, prediction in zip(self.programs, self.predictions, strict=False):
            shown = short_json(prediction["observation"])
            if shown.endswith("…"):  # too large to show whole, so only the first places in dispute
                apart = (each for other in seen for each in differences(prediction["observation"], other))
                places = {each.place: short_json(each.observed, 40) for each in apart}
                shown = ", ".join(f"{place} = {value}" for place, value in list(places.items())[:5]) or shown
            ending = ", the goal" * prediction["goal"] + ", the end" * prediction.get("over", False)
            lines.append(f"{program.file} predicts {shown}{ending}")
        return lines


def plan_text(actions: Sequence[Json]) -> str:
    """A list of actions as --plan and --actions take it."""
    if all(isinstance(each, str) and each.isidentifier() for each in actions):
        return ",".join(actions)
    return json.dumps(actions, ensure_ascii=False, separators=(",", ":"))
