"""Warnings about what a history shows: steps with two outcomes, and ends that a program could not predict."""

import json
from collections.abc import Sequence
from hashlib import sha256

from epistemic.model.diagnostics import Diagnostic
from epistemic.world.driver_program import same
from epistemic.world.driver_replay import rewards_agree
from epistemic.world.history import History, Transition
from epistemic.world.observation_diff import short_json
from epistemic.world.program import Program


def differing_steps_warning(history: History, *, explained: bool, from_line: int = 0) -> list[Diagnostic]:
    """One warning, if the same observation and action led to two outcomes, the later from `from_line` on.

    It is only a note if the program has `explained` them, by chance or hidden state.
    """
    firsts: dict[bytes, Transition] = {}
    pairs: dict[bytes, tuple[Transition, Transition]] = {}
    for row in history.transitions:
        step = sha256(json.dumps([row.before, row.action], sort_keys=True).encode()).digest()
        first = firsts.setdefault(step, row)
        if row.line >= from_line and step not in pairs and not _same_outcome(first, row):
            pairs[step] = first, row
    if not pairs:
        return []
    first, row = next(iter(pairs.values()))
    message = (
        f"{short_json(row.action)} from the same observation had another outcome at line {first.line}"
        + f", and {len(pairs):,} steps have several outcomes" * (len(pairs) > 1)
        + ". That means chance or hidden state."
    )
    if explained:
        hint = "The program accounts for it."
        return [Diagnostic("same-step-differs", message, history.file, row.line, "note", hint)]
    hint = (
        "For chance, set STOCHASTIC = True and have step return [(weight, state), …]."
        " For hidden state, define ground and render."
    )
    return [Diagnostic("same-step-differs", message, history.file, row.line, hint=hint)]


def _same_outcome(one: Transition, other: Transition) -> bool:
    facts = one.judged_facts(), other.judged_facts()
    flags = ({each[name] for each in facts if isinstance(each[name], bool)} for name in ("won", "over"))
    if any(len(values) > 1 for values in flags) or not rewards_agree(one.reward, other.reward):
        return False
    return (one.new_level and other.new_level) or same(one.after, other.after)


def is_unpredicted_end(row: Transition, used: Sequence[str]) -> bool:
    """Whether this row ended the episode in a way that a program with these functions can't predict."""
    return row.over is True and not row.is_win and (row.truncated or "is_over" not in used)


def unpredicted_end_warning(program: Program, file: str, ends: Sequence[Transition]) -> list[Diagnostic]:
    if not ends:
        return []
    if ends[0].truncated:
        message = (
            f"the environment cut the episode off, as by a time limit, which {program.name} can't predict."
        )
        return [Diagnostic("end-not-predicted", message, file, ends[0].line)]
    more = f", and at {len(ends) - 1:,} later lines" * (len(ends) > 1)
    message = f"the episode ended here{more}, with no win reported. {program.name} does not predict ends."
    return [Diagnostic("end-not-predicted", message, file, ends[0].line, hint="Define is_over(state).")]


def unconfirmed_goal_warning(file: str, row: Transition) -> list[Diagnostic]:
    """For a row that the program holds to reach the goal, where the environment does not say who is right."""
    if row.won is not None or row.new_level or row.over is None:
        return []
    if row.over:
        message = "the program holds this to be the goal, and the environment does not say whether it is."
        hint = "For Gymnasium, say what a win is, as in --win terminated."
        return [Diagnostic("win-not-reported", message, file, row.line, hint=hint)]
    message = "the program holds this to be the goal, but no win was reported, and the episode goes on."
    return [Diagnostic("goal-not-won", message, file, row.line, hint="Check is_goal.")]
