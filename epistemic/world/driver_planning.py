"""The driver's two uses of search: a plan to the goal, and an experiment that tells programs apart."""

from __future__ import annotations

import json
from copy import deepcopy
from typing import Any

from epistemic.world.driver_chance import best_policy
from epistemic.world.driver_program import PROGRESS, LoadedProgram, as_json, meets, name_of, refuse, same
from epistemic.world.driver_replay import current_states, merged
from epistemic.world.driver_search import SearchRules, search, stopped
from epistemic.world.driver_states import PLAIN_TYPES, checked_key


def _with_allowed_actions(offered: Any, wanted: list[str] | None, run_search: Any) -> Any:
    """Calls `run_search` with only the wanted actions. A misspelt one must not prove `unreachable`."""
    if wanted is None:
        return run_search(offered)
    names: set[str] = set()

    def allowed(actions: list[Any]) -> list[Any]:
        names.update([name_of(action) for action in actions])
        return [action for action in actions if name_of(action) in wanted]

    fixed = isinstance(offered, list)
    among = allowed(offered) if fixed else lambda state: allowed(offered(state))
    if fixed and not set(wanted) <= names:
        raise _unknown_action(wanted, names)
    result = run_search(among)
    if result["outcome"] == "unreachable" and not set(wanted) & names:
        raise _unknown_action(wanted, names)
    result["never_offered"] = [] if result["outcome"] == "found" else [n for n in wanted if n not in names]
    return result


def _unknown_action(wanted: list[str], names: set[str]) -> Exception:
    unknown = ", ".join([name for name in wanted if name not in names])
    hint = f"Its actions are {', '.join(sorted(names)[:20])}."
    return refuse("unknown-action", f"the program has no action {unknown}.", hint)


def find_plan(programs: list[LoadedProgram], request: dict[str, Any]) -> Any:
    program = programs[0]
    possible = current_states(program, request)
    start = possible[0][1]
    program.need("step")
    is_goal, is_over = program.judge_end(start)
    if (is_over or request["over"]) and not is_goal:
        return {"outcome": "over"}
    if program.stochastic and request["goals"]:
        message = "goals on the way can't be used with a STOCHASTIC program."
        raise refuse("usage", message, "Leave them out, or make one of them is_goal.")

    def run_search(offered: Any) -> dict[str, Any]:
        if program.stochastic:
            return best_policy(program, possible, offered, request)
        return _plan_through_goals(program, start, offered, request)

    offered = program.offered if "actions" in program.names else program.offered(start)
    result = _with_allowed_actions(offered, request["actions"], run_search)
    estimated = (
        [] if program.stochastic or result.get("missed_goal") in request["goals"] else ["actions_left"]
    )
    result["used"] = program.used(["is_over", "state_key", *estimated])
    return json.loads(as_json(result))


def _plan_through_goals(
    program: LoadedProgram, state: Any, offered: Any, request: dict[str, Any]
) -> dict[str, Any]:
    """One search for each goal on the way and one for is_goal, each from where the last one ended."""
    step = program.need("step")

    def step_on_copied_action(state: Any, action: Any) -> Any:
        return step(state, action if isinstance(action, str) else deepcopy(action))

    plain = isinstance(offered, list) and PLAIN_TYPES.issuperset(map(type, offered))
    goals = [(name, program.goal_named(name)) for name in request["goals"]]
    plan: list[Any] = []
    legs: list[Any] = []
    states, overestimate = 0, None
    for name, is_goal in [*goals, ("is_goal", program.need("is_goal"))]:
        rules = SearchRules(offered, step if plain else step_on_copied_action, is_goal)
        rules.is_over = program.optional.get("is_over")
        rules.state_key = program.optional.get("state_key")
        rules.actions_left = program.optional.get("actions_left") if name == "is_goal" else None
        if legs and program.judge_end(state)[1]:  # the last leg ended the episode
            rules.offered = []
        PROGRESS["searched"] = states
        result = search(state, rules, request)
        states += result["states"]
        if not legs and result["states"] > 1 and _start_is_goal(state, rules):
            result, states = {"outcome": "found", "plan": []}, 1
        if result["outcome"] != "found":
            if legs and result["outcome"] == "unreachable":  # another way to the earlier goals might do
                result = stopped("goals", states)
            return {**result, "states": states, "legs": legs, "missed_goal": name if goals else None}
        for done, action in enumerate(result["plan"] if goals or rules.actions_left else []):
            left = len(result["plan"]) - done
            if rules.actions_left and not overestimate and rules.actions_left(deepcopy(state)) > left + 1e-9:
                overestimate = [min(rules.actions_left(deepcopy(state)), 10**15), left]
            state = rules.step(deepcopy(state), action)
        plan += result["plan"]
        legs.append({"goal": name, "plan": result["plan"]})
    return {
        "outcome": "found",
        "plan": plan,
        "states": states,
        "shortest": not goals and not overestimate,
        "legs": legs if goals else [],
        "overestimate": overestimate,
    }


def _start_is_goal(start: Any, rules: SearchRules) -> bool:
    """The start came as JSON, so it has lists where the program, and its goal, may have tuples."""
    for action in rules.offered if isinstance(rules.offered, list) else rules.offered(start):
        after = rules.step(deepcopy(start), action)
        if as_json(after) != as_json(start):
            return meets(rules.is_goal, _with_tuples_like(deepcopy(start), after))
    return False


def _with_tuples_like(value: Any, model: Any) -> Any:
    """The value, with tuples wherever the model has them."""
    if isinstance(value, dict) and isinstance(model, dict):
        return {key: _with_tuples_like(item, model.get(key)) for key, item in value.items()}
    if isinstance(value, list) and isinstance(model, (list, tuple)) and model:
        items = [_with_tuples_like(item, model[min(at, len(model) - 1)]) for at, item in enumerate(value)]
        return tuple(items) if isinstance(model, tuple) else items
    return value


def deciding_experiment(programs: list[LoadedProgram], request: dict[str, Any]) -> dict[str, Any]:
    """Searches the programs side by side, until one allows a prediction that another rules out.

    A state of this search holds the possible states of each program. An action that a program does not
    offer changes nothing in it.
    """
    all_know_the_end = all("is_over" in program.optional for program in programs)

    def each(function: Any, joint: list[Any]) -> list[Any]:
        results = []
        for program in programs:
            PROGRESS["program"] = program.number
            results.append(function(program, joint[program.number]))
        return results

    def offered(joint: list[Any]) -> list[Any]:
        lists = each(lambda program, states: [a for state in states for a in program.offered(state)], joint)
        return list({as_json(action): action for actions in lists for action in actions}.values())

    def step(joint: list[Any], action: Any) -> list[Any]:
        def step_one(program: LoadedProgram, states: list[Any]) -> list[Any]:
            outcomes: list[Any] = []
            for state in states:
                known = as_json(action) in [as_json(own) for own in program.offered(state)]
                outcomes += program.outcomes(state, action) if known else [(1, state)]
            return sorted([after for _, after in merged(outcomes)], key=as_json)

        return each(step_one, joint)

    def agree(one: dict[str, Any], other: dict[str, Any]) -> bool:
        return all(same(one[key], other[key]) for key in one if key in other)

    def disputed(joint: list[Any]) -> list[Any]:
        """For each program, its predictions and those of them that another program rules out."""
        allowed = each(lambda program, states: [program.prediction(state) for state in states], joint)
        return [
            (own, [one for one in own if not all(any(agree(one, p) for p in others) for others in allowed)])
            for own in allowed
        ]

    def is_over(joint: list[Any]) -> bool:
        return all(each(lambda program, states: all(program.judge_end(s)[1] for s in states), joint))

    def keys(joint: list[Any]) -> list[Any]:
        def keys_of(program: LoadedProgram, states: list[Any]) -> list[Any]:
            state_key = program.optional.get("state_key")
            return [checked_key(state_key, deepcopy(state)) for state in states] if state_key else states

        return each(keys_of, joint)

    start = [[state for _, state in current_states(program, request)] for program in programs]
    if request["over"]:
        return {"outcome": "over"}

    def run_search(among: Any) -> dict[str, Any]:
        rules = SearchRules(among, step, lambda joint: any(ruled_out for _, ruled_out in disputed(joint)))
        rules.is_over = is_over if all_know_the_end else None
        rules.state_key = keys if any("state_key" in program.optional for program in programs) else None
        return search(start, rules, request)

    varying = any("actions" in program.names for program in programs)
    result: dict[str, Any] = _with_allowed_actions(
        offered if varying else offered(start), request["actions"], run_search
    )
    result["used"] = sorted({name for program in programs for name in program.used(["is_over", "state_key"])})
    if result["outcome"] == "found":
        joint = start
        for action in result["plan"]:
            joint = step(joint, action)
        result["predictions"] = [(ruled_out or own)[0] for own, ruled_out in disputed(joint)]
        result["plan"] = json.loads(as_json(result["plan"]))
    return result
