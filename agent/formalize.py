"""`formalize`: Claude drafts clauses from the prose, and each is tried on the evidence."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from epistemic.agent.claude_client import Claude, Dialogue, as_data
from epistemic.agent.language_prompts import CLAUSES
from epistemic.agent.tool_definition import clipped
from epistemic.api import Store
from epistemic.export.table_rendering import cell, cut, wrap
from epistemic.falsify.report_text import headline
from epistemic.falsify.verdicts import Report, Verdict
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.status import FALLEN
from epistemic.query.language.unparse import unparse_column

MAX_BELIEFS = 200
_BATCH_SIZE = 20
_SMALL_BATCH_SIZE = 5  # once a reply has been cut off
_MAX_COLUMNS_TEXT = 20_000
_MAX_PROSE_TEXT = 2_000
_PREAMBLE = """\
# Drafted by a model. Check that each clause says what its prose says, then run:
#   epistemic validate EVIDENCE --checks THIS-FILE"""
_TASK = f"""\
You turn the prose clauses of research claims into clauses that a machine runs on rows of evidence. \
`holds_when` is the scope, from the conditions. `falsified_when` is true of a counterexample, from the \
falsification. {CLAUSES} A clause can't mix aggregates with plain columns. \
Where the prose compares measurements that vary from run to run, use `with 95% confidence`, with the \
`paired by` or `over` that fits the columns.

Say what the prose says, whether or not you expect the evidence to agree. Use only the columns shown, and \
invent no threshold. Where these columns can't decide a claim, give null and say what is missing: that is \
better than a clause that tests something else."""


class Clauses(BaseModel):
    id: str
    reason: str = Field(description="how the columns stand for the prose, or what is missing")
    holds_when: str | None
    falsified_when: str | None


class Drafts(BaseModel):
    drafts: list[Clauses]


class Draft(NamedTuple):
    clauses: Clauses
    belief: Verdict
    tried: Verdict | None
    """None where there is no clause to try."""
    error: EpistemicError | None = None
    """What stopped the run before this entry's turn."""

    @property
    def fault(self) -> str | None:
        """Why it does not run. A counterexample is no fault."""
        tried = self.tried
        return headline(tried) if tried and (tried.verdict == "error" or not tried.files) else None

    @property
    def outcome(self) -> str:
        return "unusable" if self.fault else self.tried.verdict if self.tried else "undrafted"

    @property
    def account(self) -> str:
        return headline(self.tried) if self.tried else self.clauses.reason

    def to_json(self) -> dict[str, Any]:
        verdict = self.tried.to_json() if self.tried else None
        return self.clauses.model_dump() | {"outcome": self.outcome, "verdict": verdict}


def formalize(
    store: Store,
    evidence: Sequence[str],
    claude: Claude,
    *,
    only: Sequence[str] | None = None,
    progress: Callable[[str, int, int], None] = lambda what, done, total: None,
) -> list[Draft]:
    """For the entries in `only`, or else for the live ones that have a falsification in prose alone.

    An error is raised only if it comes before any draft. After that, the remaining drafts carry it.
    """
    report = store.validate(*evidence, only=only)
    for fault in (diagnostic for diagnostic in report.diagnostics if diagnostic.severity == "error"):
        raise EpistemicError(fault.code, fault.message, fault.hint, file=fault.file, line=fault.line)
    several = len(store.names) > 1
    beliefs = {
        f"{each.ara}:{each.id}" if several else each.id: each
        for each in report
        if only or (each.falsification and not each.falsified_when and each.status not in FALLEN)
    }
    if len(beliefs) > MAX_BELIEFS:
        message = f"{len(beliefs):,} entries need clauses, and one run drafts at most {MAX_BELIEFS}."
        raise EpistemicError("past-limit", message, "Pick some with --only.")
    ids, columns, size = list(beliefs), _columns_text(report), _BATCH_SIZE
    drafts: dict[str, Draft] = {}
    while remaining := [id for id in ids if id not in drafts]:
        progress("drafting", len(drafts), len(ids))
        try:
            for batch in _draft_batch(
                store, evidence, claude, columns, {id: beliefs[id] for id in remaining[:size]}
            ):
                drafts |= batch
        except EpistemicError as error:
            if error.code == "reply-cut-off" and min(size, len(remaining)) > _SMALL_BATCH_SIZE:
                size = _SMALL_BATCH_SIZE
            elif not drafts:
                raise
            else:
                drafts |= {id: _undrafted(id, beliefs[id], error) for id in ids if id not in drafts}
    return [drafts[id] for id in ids]


def checks_text(drafts: Sequence[Draft]) -> str:
    """A checks file. Clauses that do not run are there as comments."""
    return "\n\n".join((_PREAMBLE, *("\n".join(_checks_entry(draft)) for draft in drafts))) + "\n"


def _draft_batch(
    store: Store, evidence: Sequence[str], claude: Claude, columns: str, beliefs: dict[str, Verdict]
) -> Iterator[dict[str, Draft]]:
    """Yields the first drafts, and then Claude's one correction of those that do not run.

    Claude is never told a verdict, so that it can't fit a clause to the data.
    """
    dialogue = Dialogue(claude, _TASK)
    dialogue.add_text(f"The columns, with their first values:\n{as_data(columns)}")
    dialogue.add_text(f"The claims:\n{as_data(_prose_text(store, beliefs))}")
    drafts = _run_on_evidence(store, evidence, beliefs, dialogue.typed_answer(Drafts))
    yield {id: drafts.get(id) or _undrafted(id, belief) for id, belief in beliefs.items()}
    if faults := {id: draft.fault for id, draft in drafts.items() if draft.fault}:
        listed = "\n".join(f"{id}: {fault}" for id, fault in faults.items())
        dialogue.add_text(f"These do not run. Draft them again, or give null:\n{as_data(listed)}")
        yield _run_on_evidence(
            store, evidence, {id: beliefs[id] for id in faults}, dialogue.typed_answer(Drafts)
        )


def _undrafted(id: str, belief: Verdict, error: EpistemicError | None = None) -> Draft:
    reason = f"Not drafted: {error.message}" if error else "No draft came back."
    return Draft(Clauses(id=id, reason=reason, holds_when=None, falsified_when=None), belief, None, error)


def _run_on_evidence(
    store: Store, evidence: Sequence[str], beliefs: dict[str, Verdict], said: Drafts
) -> dict[str, Draft]:
    asked = {clauses.id: clauses for clauses in said.drafts if clauses.id in beliefs}
    checks = {
        id: clauses.model_dump(include={"holds_when", "falsified_when"})
        for id, clauses in asked.items()
        if (clauses.falsified_when or "").strip("` \n")
    }
    report = store.validate(*evidence, checks=checks, only=list(checks)) if checks else Report([])
    return {id: Draft(each, beliefs[id], report[id] if id in checks else None) for id, each in asked.items()}


def _columns_text(report: Report) -> str:
    lines = []
    for source in {tuple(source.columns): source for source in report.evidence}.values():
        lines.append(f"A table of {cell(source.file)}:")
        for name, values in source.columns.items():
            lines += [f"  {unparse_column(name)}: {cut(cell(', '.join(values)), 120)}"] if name else []
    if not lines:
        raise EpistemicError("no-evidence", "the evidence holds no table.", "Name a file of results.")
    return clipped("\n".join(lines), _MAX_COLUMNS_TEXT)


def _prose_text(store: Store, beliefs: dict[str, Verdict]) -> str:
    lines = []
    for id, belief in beliefs.items():
        statement = store.entries(f"show {json.dumps(id, ensure_ascii=False)}")[0].fields.get("statement")
        parts = {"id": id, "title": belief.title, "statement": statement}
        parts |= {"conditions": belief.conditions, "falsification": belief.falsification}
        lines += [
            *(f"{name}: {cut(cell(text), _MAX_PROSE_TEXT)}" for name, text in parts.items() if text),
            "",
        ]
    return "\n".join(lines)


def _checks_entry(draft: Draft) -> Iterator[str]:
    import yaml

    belief, clauses = draft.belief, draft.clauses
    remarks = {
        clauses.id: belief.title,
        "Conditions": belief.conditions,
        "Falsification": belief.falsification,
        "Claude": clauses.reason,
        draft.outcome.capitalize(): draft.tried and draft.account,
    }
    for label, text in remarks.items():
        yield from wrap(cell(f"{label}: {text}"), 100, "# ") if text else ()
    if draft.tried:
        given = clauses.model_dump(include={"holds_when", "falsified_when"}, exclude_none=True)
        text = yaml.safe_dump({clauses.id: given}, allow_unicode=True, sort_keys=False, width=float("inf"))
        yield from (f"# {line}" if draft.fault else line for line in text.splitlines())
