"""Replays a whole history through a program."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.ids import match_key
from epistemic.world.driver_launch import run
from epistemic.world.history import History, driver_rows
from epistemic.world.history_warnings import (
    differing_steps_warning,
    is_unpredicted_end,
    unpredicted_end_warning,
)
from epistemic.world.observation_diff import Mismatch, mismatch_of
from epistemic.world.program import DEFAULT_LIMITS, Json, Limits, Program
from epistemic.world.program_signatures import signature_warnings


class ClaimTrials(NamedTuple):
    """The transitions for which `claims_at_risk` named a claim, and how many of them were mispredicted."""

    id: str
    trials: int
    counterexamples: int


class Backtest(NamedTuple):
    program: Program
    history: History
    mismatched_lines: list[int]
    first_mismatch: Mismatch | None
    claims: Sequence[ClaimTrials] = ()
    used: Sequence[str] = ()
    """The program's optional functions that were used."""
    diagnostics: Sequence[Diagnostic] = ()

    @property
    def total(self) -> int:
        return len(self.history.transitions)

    @property
    def matched(self) -> int:
        return self.total - len(self.mismatched_lines)

    @property
    def passed(self) -> bool:
        return self.first_mismatch is None

    @property
    def summary(self) -> str:
        return f"{self.program.name} predicts {self.matched:,} of {self.total:,} transitions"

    def to_json(self) -> dict[str, Json]:
        return {
            "total": self.total,
            "matched": self.matched,
            "first_mismatch": self.first_mismatch and self.first_mismatch.to_json(),
            "mismatched_lines": self.mismatched_lines,
            "claims": [claim._asdict() for claim in self.claims],
            "used": list(self.used),
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
        }

    def __str__(self) -> str:
        lines = [f"{self.summary}."]
        if first := self.first_mismatch:
            lines.append(f"First mismatch, {self.history.file}:{first.line}, {first.occasion}:")
            lines += (f"  {detail}" for detail in first.details())
        if self.used:
            lines.append(f"Used {', '.join(self.used)}.")
        if "claims_at_risk" in self.used:
            counts = (
                f"{claim.id} {claim.trials:,}"
                + f" ({claim.counterexamples:,} failed)" * bool(claim.counterexamples)
                for claim in self.claims
            )
            lines.append(f"Trials: {', '.join(counts) or 'no claim was at risk'}.")
        return "\n".join(lines)


def backtest(program: Program, history: History, *, limits: Limits = DEFAULT_LIMITS) -> Backtest:
    """An empty history is refused, since passing it would show nothing."""
    rows = history.transitions
    if not rows:
        hint = "Gather some by committing a probe."
        raise EpistemicError("empty-history", "this history holds no transitions.", hint, file=history.file)
    reply = run("replay", [program], limits, rows=driver_rows(rows))
    missed = set(reply["missed"])
    first = mismatch_of(history.transition_at(min(missed)), reply["first"]) if missed else None
    ends = [row for row in rows if row.line not in missed and is_unpredicted_end(row, reply["used"])]
    diagnostics = [
        *signature_warnings(program),
        *differing_steps_warning(history, explained=not missed),
        *unpredicted_end_warning(program, history.file, [row for row in ends if not row.truncated]),
    ]
    # A transition that ended the episode unexpectedly is no evidence that the program's claims hold.
    unjudged = {row.line for row in ends if not row.truncated}
    at_risk = {
        row.line: ids for row, ids in zip(rows, reply["at_risk"], strict=True) if row.line not in unjudged
    }
    claims = _count_trials(at_risk, missed)
    return Backtest(program, history, reply["missed"], first, claims, reply["used"], diagnostics)


def _count_trials(at_risk: dict[int, list[str]], missed: set[int]) -> list[ClaimTrials]:
    spellings = {match_key(id): id for ids in at_risk.values() for id in ids}
    trials: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for line, ids in at_risk.items():
        keys = set(map(match_key, ids))
        trials.update(keys)
        failures.update(keys if line in missed else ())
    return sorted(ClaimTrials(id, trials[key], failures[key]) for key, id in spellings.items())


def backtest_warnings(program: Program, history: History, limits: Limits) -> list[Diagnostic]:
    """The backtest's warnings, led by `backtest-failed` if the history refutes the program."""
    if not history.transitions:
        return signature_warnings(program)
    hint = "Repair the program before you rely on it."
    try:
        result = backtest(program, history, limits=limits)
    except EpistemicError as fault:
        message = f"{program.name} can't replay this history: {fault.message}"
        return [Diagnostic("backtest-failed", message, fault.file, fault.line, hint=hint)]
    if first := result.first_mismatch:
        message = f"{result.summary}, and first fails here ({first.details()[0]})."
        return [
            Diagnostic("backtest-failed", message, history.file, first.line, hint=hint),
            *result.diagnostics,
        ]
    return list(result.diagnostics)
