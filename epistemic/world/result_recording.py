"""Records backtests, searches and commits in an ARA's trace. None of them changes a claim's status."""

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
from epistemic.world.observation_diff import Mismatch, short_json
from epistemic.world.planning import Search, plan_text
from epistemic.world.program import Json, Program
from epistemic.world.program_storage import (
    HasWorkspace,
    Operation,
    history_operations,
    history_seal_fields,
    program_path,
    save_operations,
    snapshot,
    with_field,
    write,
)

_RESULT_DIGEST = "finding_sha256"
_LONGEST_TITLE = 200
_LONGEST_START = 500
_LONGEST_TEXT = 5000


def record_backtest(store: HasWorkspace, result: Backtest, *, encodes: Sequence[str] = ()) -> list[str]:
    """Logs an experiment. A mismatch can't tell which claim is wrong, so it contests each one."""
    program, history, first = result.program, result.history, result.first_mismatch

    def operations(view: View) -> list[Operation]:
        batch, claims = save_operations(view, program, encodes)
        if not claims:
            hint = "Name them with --encodes, or link them with `world keep`."
            raise EpistemicError("no-claims", f"{program.name} is linked to no claims.", hint)
        attached, path = history_operations(view, history)
        mark = _result_digest(program, claims, history.head or hashlib.sha256(history.data).hexdigest())
        if _is_recorded(view, mark):
            return batch
        copied, copy = _program_snapshot(program)
        outcome = f"{program.name} predicts {result.matched:,} of {result.total:,} transitions."
        if first:
            outcome += f" It first fails at {path}:{first.line}, {_describe(first)}"
        counts = {"trials": result.total, "counterexamples": result.total - result.matched}
        verdict = {"verdict": "falsified" if first else "survived", **counts}
        fields = {
            "code_ref": program_path(view, program),
            "evidence_files": [{"path": path, "sha256": hashlib.sha256(history.data).hexdigest()}],
            "verdicts": [{"id": claim.id, **verdict} for claim in claims],
            **history_seal_fields(view, history),
            _RESULT_DIGEST: mark,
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
                    {"op": "contradict", "id": claim.id, "because": node, "reason": _truncated(outcome)}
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
    start = short_json(search.start, _LONGEST_START)
    setting = f"{using} from {short_json(search.start, 60)}"

    def operations(view: View) -> list[Operation]:
        batch, claims = save_operations(view, program, encodes)
        mark = _result_digest(
            program, claims, search.start, search.actions, search.plan, search.states, title
        )
        if _is_recorded(view, mark):
            return batch
        copied, copy = _program_snapshot(program)
        batch += copied
        code = {"code_ref": program_path(view, program)}
        fields = {**code, _RESULT_DIGEST: mark}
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
        steps = plan_text(search.plan) or "none"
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
        batch, path = history_operations(view, history)
        evidence = [path]
        if commit.program:
            copied, copy = _program_snapshot(commit.program)
            batch += copied
            evidence.append(copy)
        title = f"{'Probe' if commit.probe else 'Plan'}: {commit.reason}"
        told = {"result": str(commit), "evidence": evidence, "verifies": list(commit.tests)}
        batch.append(_log("experiment", title, history_seal_fields(view, history), **told))
        if commit.surprise and commit.program:
            content = _truncated(f"{commit.program.name} was wrong {_describe(commit.surprise)}")
            context = f"{path}:{commit.surprise.line}"
            batch.append(
                {"op": "observe", "content": content, "context": context, "bound_to": [f"${len(batch)}"]}
            )
        return batch

    return write(store, operations)


def _result_digest(program: Program, claims: list[Entry], *inputs: Json) -> str:
    """Identifies a run and its claims, so that repeating it does not record it twice."""
    facts = [program.sha256, sorted(_ids(claims)), *inputs]
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()


def _is_recorded(view: View, mark: str) -> bool:
    return any(node.fields[_RESULT_DIGEST] == mark for node in with_field(view, _RESULT_DIGEST))


def _log(type: str, title: str, fields: dict[str, Json], **named: Json) -> Operation:
    """Long text is truncated, so that the record of actions already taken is never refused."""
    title = shorten(plain(title), _LONGEST_TITLE, placeholder="…")
    stated = {name: _truncated(value) for name, value in named.items() if value}
    common = {"status": "resolved", "provenance": "ai-executed"}
    return {"op": "log", "type": type, "title": title, **common, **stated, "fields": fields}


def _truncated(value: Json) -> Json:
    if not isinstance(value, str):
        return value
    return plain(value[:_LONGEST_TEXT]) + "…" * (len(value) > _LONGEST_TEXT)


def _program_snapshot(program: Program) -> tuple[list[Operation], str]:
    """Copies the program as it was run, since the file under src/ may be edited later."""
    return snapshot(program.name, program.source.encode())


def _describe(mismatch: Mismatch) -> str:
    return f"{mismatch.occasion}: {'; '.join(mismatch.details(3))}."


def _ids(claims: list[Entry]) -> list[str]:
    return [claim.id for claim in claims]
