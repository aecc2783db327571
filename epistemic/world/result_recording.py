"""Records backtests, searches and commits in an ARA's trace. None of them changes a claim's status."""

import hashlib
import json
from collections.abc import Sequence
from textwrap import shorten

from epistemic.audit.recorded_verdicts import recorded_files, recorded_verdicts
from epistemic.export.table_rendering import plain
from epistemic.model.diagnostics import Diagnostic, EpistemicError
from epistemic.model.entities import Entry
from epistemic.model.ids import match_key
from epistemic.model.status import FALLEN
from epistemic.model.text import counted, shortened
from epistemic.store.view import View
from epistemic.world.backtesting import Backtest, ClaimTrials
from epistemic.world.commit_result import Commit
from epistemic.world.history import History
from epistemic.world.observation_diff import Mismatch, short_json
from epistemic.world.program import Json, Program
from epistemic.world.program_storage import (
    HasWorkspace,
    Operation,
    history_operations,
    history_seal_fields,
    is_saved,
    program_fields,
    program_path,
    save_operations,
    snapshot,
    with_field,
    write,
)
from epistemic.world.search_result import Search, plan_text

_RESULT_DIGEST = "finding_sha256"
_LONGEST_TITLE = 200
_LONGEST_START = 500
_LONGEST_START_IN_TITLE = 30
_LONGEST_TEXT = 5000


def record_backtest(store: HasWorkspace, result: Backtest, *, encodes: Sequence[str] = ()) -> list[str]:
    """Logs an experiment. A claim gets a trial for each transition for which `claims_at_risk` names it.

    A mismatch contradicts the claims named for it. Without `claims_at_risk` there are no trials, and a
    mismatch contradicts every claim, since nothing says which one is wrong.
    """
    program, history, first = result.program, result.history, result.first_mismatch
    names_claims = "claims_at_risk" in result.used

    def operations(view: View) -> list[Operation]:
        batch, claims = save_operations(view, program, encodes)
        if not claims:
            hint = "Name them with --encodes, or link them with `world keep`."
            raise EpistemicError("no-claims", f"{program.name} is linked to no claims.", hint)
        attached, path = history_operations(view, history)
        rows = history.head or hashlib.sha256(history.data).hexdigest()
        mark = _result_digest(program, claims, rows, list(result.used))
        if _is_recorded(view, mark):
            return batch
        copied, copy = _program_snapshot(program)
        outcome = f"{result.summary}."
        if first:
            outcome += f" It first fails at {path}:{first.line}, {_describe(first)}"
        named = {match_key(each.id): each for each in result.claims}
        tried = {claim.id: named[key] for claim in claims if (key := match_key(claim.id)) in named}
        withdrawn = [id for id in _credited_with_every_row(view, path, _ids(claims)) if id not in tried]
        if names_claims:
            failed = [id for id, counts in tried.items() if counts.counterexamples]
            survived = [id for id in tried if id not in failed]
        else:
            failed = _ids(claims) if first else []
            survived = [] if first else _ids(claims)
        fields = {
            "code_ref": program_path(view, program),
            "evidence_files": [{"path": path, "sha256": hashlib.sha256(history.data).hexdigest()}],
            "verdicts": [_verdict(id, counts) for id, counts in tried.items()]
            + [{"id": id, "verdict": "untested", "trials": 0} for id in withdrawn],
            **program_fields(program_path(view, program), program, result),
            **history_seal_fields(view, history),
            _RESULT_DIGEST: mark,
        }
        title = f"Backtest {program.name} on {path.rpartition('/')[2]}"
        batch += [*attached, *copied]
        # A verdict is found through a link to its claim. One that did not survive is cited, not verified.
        evidence = [path, copy, *(id for id in tried if id in failed), *withdrawn]
        batch.append(_log("experiment", title, fields, result=outcome, evidence=evidence, verifies=survived))
        node = f"${len(batch)}"
        for claim in claims:
            if claim.id in failed and claim.status not in FALLEN:
                batch.append(
                    {"op": "contradict", "id": claim.id, "because": node, "reason": _truncated(outcome)}
                )
        return batch

    return write(store, operations)


def _credited_with_every_row(view: View, history: str, ids: list[str]) -> list[str]:
    """Version 0.1.0 counted every row as a trial of every claim. These claims passed in that way."""
    old = [
        node
        for node in with_field(view, _RESULT_DIGEST)
        if "world_program" not in node.fields and history in (file.path for file in recorded_files(node))
    ]
    return [
        id
        for id in ids
        if any(not each.counterexamples for node in old for each in recorded_verdicts(node, id))
    ]


def _verdict(id: str, counts: ClaimTrials) -> dict[str, Json]:
    word = "falsified" if counts.counterexamples else "survived"
    return {"id": id, "verdict": word, "trials": counts.trials, "counterexamples": counts.counterexamples}


def credit_warnings(store: HasWorkspace, result: Backtest) -> list[Diagnostic]:
    """After `record_backtest`: the claims that got no trial, and why."""
    with store.workspace.reading() as view:
        encoded = {match_key(claim.id): claim.id for claim in save_operations(view, result.program, ())[1]}
    named = {match_key(each.id): each.id for each in result.claims}
    file, found = result.program.file, []
    if untried := ", ".join(id for key, id in encoded.items() if key not in named):
        if "claims_at_risk" in result.used:
            message, hint = f"no transition put {untried} at risk, so no trial is credited.", None
        else:
            message = f"no trial is credited to {untried}, since the program does not say what a step tests."
            hint = "Define claims_at_risk(state, action), which returns their ids."
        found.append(Diagnostic("no-trials", message, file, severity="note", hint=hint))
    if strangers := ", ".join(id for key, id in named.items() if key not in encoded):
        message = (
            f"claims_at_risk names {strangers}, which the program does not encode, so no trial is credited."
        )
        found.append(
            Diagnostic("claim-not-encoded", message, file, hint="Correct the id, or link the claim.")
        )
    return found


def record_plan(
    store: HasWorkspace, search: Search, *, encodes: Sequence[str] = (), title: str | None = None
) -> list[str]:
    """Keeps a plan as a recipe, and an impossibility as a dead end. Both rest on the program's claims.

    Nothing is recorded if the search hit a limit, the history refutes the program, or the episode had ended.
    """
    if len(search.programs) != 1:
        raise EpistemicError("usage", "an experiment is not a plan.", "Commit it as a probe.")
    codes = {each.code for each in search.diagnostics}
    if search.outcome == "limit" or codes & {"backtest-failed", "episode-over"}:
        return []
    program = search.programs[0]
    using = f" with only {', '.join(search.actions)}" if search.actions else ""
    start = (
        _start_text(search, _LONGEST_START) or f"an observation that begins {short_json(search.start, 60)}"
    )
    short_start = _start_text(search, _LONGEST_START_IN_TITLE)
    setting = (
        f" on level {search.level}" * bool(search.level) + using + f" from {short_start}" * bool(short_start)
    )
    goal = search.missed_goal if search.missed_goal not in (None, "is_goal") else "the goal"

    def operations(view: View) -> list[Operation]:
        batch, claims = save_operations(view, program, encodes)
        inputs = (search.start, search.actions, search.plan, search.states, title)
        mark = _result_digest(program, claims, *inputs, *filter(None, [search.missed_goal]))
        if _is_recorded(view, mark):
            return batch
        copied, copy = _program_snapshot(program)
        batch += copied
        code = {"code_ref": program_path(view, program)}
        fields = {**code, _RESULT_DIGEST: mark}
        grounds = {"evidence": [copy], "depends_on": _ids(claims)}
        states = counted(search.states, "state") + " (told apart by state_key)" * ("state_key" in search.used)
        if search.outcome == "unreachable":
            dead_end = {
                "hypothesis": f"There is a way to {goal}{using} from {start}.",
                "failure_mode": f"In {program.name}, {states} can be reached, and none is {goal}.",
                "lesson": "If the program is right, no sequence of these actions is worth trying from there.",
            }
            heading = title or f"No way to {goal} of {program.name}{setting}"
            return [*batch, _log("dead_end", heading, fields, **dead_end, **grounds)]
        steps = plan_text(search.plan) or "none"
        if search.chance is not None:
            result = (
                f"The best play{using} from {start} wins with probability {search.chance:g}, over {states}."
            )
            return [
                *batch,
                _log(
                    "experiment", title or f"Search {program.name}{setting}", fields, result=result, **grounds
                ),
            ]
        what = "A shortest plan" if search.shortest else "A plan, not known to be shortest,"
        result = f"{what}{using} from {start} is {steps}, found among {states}."
        batch.append(_log("experiment", f"Search {program.name}{setting}", fields, result=result, **grounds))
        recipe = {
            "op": "add",
            "kind": "recipe",
            "title": title or f"Reach the goal{setting} in {counted(len(search.plan), 'action')}",
            "fields": {"start": start, "steps": steps, **code, "depends_on": _ids(claims)},
            "because": f"${len(batch)}",
            "signal": "empirical-resolution",
        }
        return [*batch, recipe]

    return write(store, operations)


def _start_text(search: Search, room: int) -> str | None:
    """The first observation if it fits, and otherwise its place in the history if it has one."""
    text = json.dumps(search.start, ensure_ascii=False)
    return text if len(text) <= room else search.origin


def record_commit(
    store: HasWorkspace, commit: Commit, history: History, backtest: Backtest | None
) -> list[str]:
    """Logs an experiment, and stages any surprise as an observation.

    The experiment verifies a claim only if a program predicted all of it, and put that claim at risk.
    """
    at_risk = set(map(match_key, commit.tests if commit.at_risk is None else commit.at_risk))
    verified = [id for id in commit.tests if commit.predicted and match_key(id) in at_risk]
    result = str(commit)
    if unverified := [id for id in commit.tests if id not in verified]:
        result += f"\nIt was meant to test {', '.join(unverified)}, and does not count as support."

    def operations(view: View) -> list[Operation]:
        batch, path = history_operations(view, history)
        evidence, fields = [path], history_seal_fields(view, history)
        if program := commit.program:
            copied, copy = _program_snapshot(program)
            batch += copied
            evidence.append(copy)
            fields |= program_fields(
                program_path(view, program) if is_saved(view, program) else copy, program, backtest
            )
        title = f"{'Probe' if commit.probe else 'Plan'}: {commit.reason}"
        batch.append(_log("experiment", title, fields, result=result, evidence=evidence, verifies=verified))
        if commit.surprise and program:
            content = _truncated(f"{program.name} was wrong {_describe(commit.surprise)}")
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
    return plain(shortened(value, _LONGEST_TEXT)) if isinstance(value, str) else value


def _program_snapshot(program: Program) -> tuple[list[Operation], str]:
    """Copies the program as it was run, since the file under src/ may be edited later."""
    return snapshot(program.name, program.source.encode())


def _describe(mismatch: Mismatch) -> str:
    return f"{mismatch.occasion}: {'; '.join(mismatch.details(3))}."


def _ids(claims: list[Entry]) -> list[str]:
    return [claim.id for claim in claims]
