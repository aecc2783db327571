"""Backtests, searches and commits as facts of the journey. None of them changes a claim's status."""

import hashlib
import json
from collections.abc import Sequence
from textwrap import shorten

from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.status import FALLEN
from epistemic.model.vocabulary import counted
from epistemic.store.view import View
from epistemic.world.backtesting import Backtest
from epistemic.world.commit_result import Commit
from epistemic.world.history import History
from epistemic.world.observation_diff import Mismatch, brief
from epistemic.world.planning import Search, typed
from epistemic.world.program import Json, Program
from epistemic.world.program_storage import (
    HasWorkspace,
    Operation,
    anchor,
    attaching,
    keeping,
    program_path,
    snapshot,
    with_field,
    write,
)

_MARK = "finding_sha256"
_LONGEST_TITLE = 200
_LONGEST_START = 500
_LONGEST_TEXT = 5000


def record_backtest(store: HasWorkspace, result: Backtest, *, encodes: Sequence[str] = ()) -> list[str]:
    """Logs an experiment. A mismatch can't tell which claim is wrong, so it contests each one."""
    program, history, first = result.program, result.history, result.first_mismatch

    def operations(view: View) -> list[Operation]:
        batch, claims = keeping(view, program, encodes)
        if not claims:
            hint = "Name them with --encodes, or link them with `world keep`."
            raise EpistemicError("no-claims", f"{program.name} is linked to no claims.", hint)
        attached, path = attaching(view, history)
        mark = _mark(program, claims, history.head or hashlib.sha256(history.data).hexdigest())
        if _is_on_file(view, mark):
            return batch
        copied, copy = _as_run(program)
        outcome = f"{program.name} predicts {result.matched:,} of {result.total:,} transitions."
        if first:
            outcome += f" It first fails at {path}:{first.line}, {_told(first)}"
        counts = {"trials": result.total, "counterexamples": result.total - result.matched}
        verdict = {"verdict": "falsified" if first else "survived", **counts}
        fields = {
            "code_ref": program_path(view, program),
            "evidence_files": [{"path": path, "sha256": hashlib.sha256(history.data).hexdigest()}],
            "verdicts": [{"id": claim.id, **verdict} for claim in claims],
            **anchor(view, history),
            _MARK: mark,
        }
        title = f"Backtest {program.name} on {path.rpartition('/')[2]}"
        batch += [*attached, *copied]
        batch.append(
            _log("experiment", title, fields, result=outcome, evidence=[path, copy], verifies=_ids(claims))
        )
        node = f"${len(batch)}"
        for claim in claims:
            if first and claim.status not in FALLEN:
                batch.append(
                    {"op": "contradict", "id": claim.id, "because": node, "reason": _fitted(outcome)}
                )
        return batch

    return write(store, operations)


def record_plan(
    store: HasWorkspace, search: Search, *, encodes: Sequence[str] = (), title: str | None = None
) -> list[str]:
    """Keeps a plan as a recipe, and an impossibility as a dead end. Both rest on the program's claims.

    A search that hit a limit shows nothing, and nothing is recorded.
    """
    if len(search.programs) != 1:
        raise EpistemicError("usage", "an experiment is not a plan.", "Commit it as a probe.")
    if search.outcome == "limit":
        return []
    program = search.programs[0]
    using = f" with only {', '.join(search.actions)}" if search.actions else ""
    start = brief(search.start, _LONGEST_START)
    setting = f"{using} from {brief(search.start, 60)}"

    def operations(view: View) -> list[Operation]:
        batch, claims = keeping(view, program, encodes)
        mark = _mark(program, claims, search.start, search.actions, search.plan, search.states, title)
        if _is_on_file(view, mark):
            return batch
        copied, copy = _as_run(program)
        batch += copied
        code = {"code_ref": program_path(view, program)}
        fields = {**code, _MARK: mark}
        grounds = {"evidence": [copy], "depends_on": _ids(claims)}
        states = counted(search.states, "state")
        if search.outcome == "unreachable":
            dead_end = {
                "hypothesis": f"The goal can be reached{using} from {start}.",
                "failure_mode": f"In {program.name}, {states} can be reached, and none is the goal.",
                "lesson": "If the program is right, no sequence of these actions is worth trying from there.",
            }
            heading = title or f"No way to the goal of {program.name}{setting}"
            return [*batch, _log("dead_end", heading, fields, **dead_end, **grounds)]
        steps = typed(search.plan) or "none"
        result = f"A shortest plan{using} from {start} is {steps}, found among {states}."
        batch.append(_log("experiment", f"Search {program.name}{setting}", fields, result=result, **grounds))
        recipe = {
            "op": "add",
            "kind": "recipe",
            "title": title or f"Reach the goal{setting}",
            "fields": {"start": start, "steps": steps, **code, "depends_on": _ids(claims)},
            "because": f"${len(batch)}",
            "signal": "empirical-resolution",
        }
        return [*batch, recipe]

    return write(store, operations)


def record_commit(store: HasWorkspace, commit: Commit, history: History) -> list[str]:
    """Logs an experiment, and stages a surprise: what it means is for later."""

    def operations(view: View) -> list[Operation]:
        batch, path = attaching(view, history)
        evidence = [path]
        if commit.program:
            copied, copy = _as_run(commit.program)
            batch += copied
            evidence.append(copy)
        title = f"{'Probe' if commit.probe else 'Plan'}: {commit.reason}"
        told = {"result": str(commit), "evidence": evidence, "verifies": list(commit.tests)}
        batch.append(_log("experiment", title, anchor(view, history), **told))
        if commit.surprise and commit.program:
            content = _fitted(f"{commit.program.name} was wrong {_told(commit.surprise)}")
            context = f"{path}:{commit.surprise.line}"
            batch.append(
                {"op": "observe", "content": content, "context": context, "bound_to": [f"${len(batch)}"]}
            )
        return batch

    return write(store, operations)


def _mark(program: Program, claims: list[Entry], *inputs: Json) -> str:
    """The same run on the same claims is no second piece of evidence, and is recorded once."""
    facts = [program.sha256, sorted(_ids(claims)), *inputs]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _is_on_file(view: View, mark: str) -> bool:
    return any(node.fields[_MARK] == mark for node in with_field(view, _MARK))


def _log(type: str, title: str, fields: dict[str, Json], **named: Json) -> Operation:
    """Text is cut to fit: the writer must not refuse the account of actions that were really taken."""
    title = shorten(plain(title), _LONGEST_TITLE, placeholder="…")
    stated = {name: _fitted(value) for name, value in named.items() if value}
    common = {"status": "resolved", "provenance": "ai-executed"}
    return {"op": "log", "type": type, "title": title, **common, **stated, "fields": fields}


def _fitted(value: Json) -> Json:
    if not isinstance(value, str):
        return value
    return plain(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)


def _as_run(program: Program) -> tuple[list[Operation], str]:
    """The version that a finding is about stays on file, however src/ is later repaired."""
    return snapshot(program.name, program.source.encode())


def _told(mismatch: Mismatch) -> str:
    return f"{mismatch.occasion}: {'; '.join(mismatch.details(3))}."


def _ids(claims: list[Entry]) -> list[str]:
    return [claim.id for claim in claims]
