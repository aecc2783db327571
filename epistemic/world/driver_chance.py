"""The driver's planning under chance: value iteration over all the states of a stochastic program."""

from __future__ import annotations

from collections import deque
from copy import deepcopy
from time import monotonic
from typing import Any

from epistemic.world.driver_program import PROGRESS, LoadedProgram
from epistemic.world.driver_replay import policy_key
from epistemic.world.driver_search import PROGRESS_SECONDS, stopped

# Each action costs this little, so that of two equally safe ways the shorter wins.
_DISCOUNT = 0.999
_TOLERANCE = 1e-7


class _StateGraph:
    """The reachable states, by number. A state's `choices` are (action, [(probability, next state)])."""

    def __init__(self, program: LoadedProgram, request: dict[str, Any]) -> None:
        self.program = program
        self.request = request
        self.numbers: dict[str, int] = {}
        self.choices: list[Any] = []
        self.goals: list[int] = []
        self.waiting: Any = deque()
        self.next_report = monotonic() + PROGRESS_SECONDS

    def number_of(self, state: Any) -> int:
        key = policy_key(self.program, state)
        if key not in self.numbers:
            number = self.numbers[key] = len(self.choices)
            self.choices.append([])
            is_goal, is_over = self.program.judge_end(state)
            if is_goal:
                self.goals.append(number)
            elif not is_over:
                self.waiting.append((number, deepcopy(state)))
        return self.numbers[key]

    def is_out_of_time(self) -> bool:
        if monotonic() > self.next_report:
            self.request["report"](len(self.choices))
            self.next_report = monotonic() + PROGRESS_SECONDS
        return bool(monotonic() > self.request["deadline"])

    def explore(self, offered: Any) -> str | None:
        """Gives the name of the limit that stopped it, if one did."""
        PROGRESS["seen"] = self.choices
        while self.waiting:
            if self.is_out_of_time():
                return "seconds"
            number, state = self.waiting.popleft()
            PROGRESS["state"] = state
            for action in offered if isinstance(offered, list) else offered(state):
                outcomes = self.program.outcomes(state, action)
                self.choices[number].append(
                    (action, [(each[0], self.number_of(each[1])) for each in outcomes])
                )
            if len(self.choices) > self.request["max_states"]:
                return "states"
        return None

    def leading_to_goal(self) -> list[int]:
        """The states from which a goal can be reached, the nearest first."""
        sources: list[list[int]] = [[] for _ in self.choices]
        for number, choices in enumerate(self.choices):
            for _, outcomes in choices:
                for _, after in outcomes:
                    sources[after].append(number)
        order, met, at = list(self.goals), set(self.goals), 0
        while at < len(order):
            for source in sources[order[at]]:
                if source not in met:
                    met.add(source)
                    order.append(source)
            at += 1
        return order[len(self.goals) :]

    def values(self, order: list[int], choices: Any, discount: float) -> list[float] | None:
        """Each state's discounted chance of reaching a goal by its best choice. None if time ran out."""
        values = [0.0] * len(self.choices)
        for goal in self.goals:
            values[goal] = 1.0
        changed = True
        while changed:
            changed = False
            for number in order:
                if self.is_out_of_time():
                    return None
                value = discount * max([_expected(choice, values) for choice in choices[number]])
                changed = changed or value - values[number] > _TOLERANCE * value
                values[number] = value
        return values


def _expected(choice: Any, values: list[float]) -> float:
    return float(sum([chance * values[after] for chance, after in choice[1]]))


def best_policy(
    program: LoadedProgram, possible: list[Any], offered: Any, request: dict[str, Any]
) -> dict[str, Any]:
    """The best action in each state, its `chance` of reaching the goal, and one `plan` that it may follow."""
    graph = _StateGraph(program, request)
    starts = [(weight, graph.number_of(state)) for weight, state in possible]
    limit = graph.explore(offered)
    states = len(graph.choices)
    if limit:
        return stopped(limit, min(states, request["max_states"]))
    if not graph.goals:
        return {"outcome": "unreachable", "plan": [], "states": states}
    order = graph.leading_to_goal()
    values = graph.values(order, graph.choices, _DISCOUNT)
    if values is None:
        return stopped("seconds", states)
    best = {number: [_best_choice(graph.choices[number], values)] for number in order}
    chances = graph.values(order, best, 1.0)
    if chances is None:
        return stopped("seconds", states)
    plan = []
    at = next(iter([number for _, number in starts if values[number]]), starts[0][1])
    while at in best:  # the luckiest outcome always has a higher value, so this ends
        action, outcomes = best[at][0]
        plan.append(action)
        at = max([(values[after], after) for _, after in outcomes])[1]
        if not values[at]:
            break
    return {
        "outcome": "found",
        "plan": plan,
        "states": states,
        "shortest": False,
        "chance": round(sum([weight * chances[number] for weight, number in starts]), 4),
        "policy": {key: best[number][0][0] for key, number in graph.numbers.items() if number in best},
    }


def _best_choice(choices: list[Any], values: list[float]) -> Any:
    return max(choices, key=lambda choice: _expected(choice, values))
