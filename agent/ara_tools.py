"""The tools onto an ARA: query, brief, validate, measure and record. None runs a command."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field

from epistemic.agent import language_prompts
from epistemic.agent.answer_text import answer_text, receipt_text, warnings
from epistemic.agent.tool_definition import MAX_REPLY, Arguments, Reply, Tool, call
from epistemic.api import Store
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import one_line, shortened
from epistemic.query.foresight.brief import DEFAULT_TOKENS, brief
from epistemic.query.foresight.token_budget import BYTES_PER_TOKEN
from epistemic.query.language.query_splitting import queries_in

MOST_BRIEF_TOKENS = 10_000
MOST_QUERIES = 8
_SHARED_ROOM = 2 * MAX_REPLY  # characters, for the replies to several queries
_LONGEST_ECHO = 80


class Query(Arguments):
    text: str
    skip: int = Field(0, ge=0, description="rows already read")


class Briefing(Arguments):
    about: str = Field("", description="your task")
    tokens: int = Field(DEFAULT_TOKENS, ge=1, le=MOST_BRIEF_TOKENS)


class Validation(Arguments):
    evidence: list[str] = Field([], description="paths in the project; by default each claim's `Tested on`")
    only: list[str] = Field([], description="ids")
    checks: dict[str, Any] = Field({}, description='clauses to try: {"C07": {"falsified_when": "…"}}')
    strict: bool = Field(False, description="list what is left open")


class RecordedValidation(Validation):
    record: bool = Field(False, description="log and act on the verdicts")
    accept: str = Field("", description="ID: take its proposed scope")
    dry_run: bool = False


class Measuring(Arguments):
    evidence: list[str]
    expressions: str = ""
    skip: int = Field(0, ge=0)


class Batch(Arguments):
    operations: list[dict[str, Any]]


class Recording(Batch):
    dry_run: bool = Field(False, description="show the diff, and write nothing")


def ara_tools(
    store: Store, project: str | None, *, read_only: bool = False, as_person: bool = False
) -> list[Tool]:
    """No file outside `project` is read, whether as evidence or to verify a quote."""
    store.workspace.root = project
    tools = [
        query_tool(store),
        _brief_tool(store),
        _validate_tool(store, project, read_only, as_person),
        _measure_tool(project),
    ]
    return tools if read_only else [*tools, record_tool(store, as_person=as_person)]


def project_of(store: Store, named: str | None = None) -> str | None:
    """The folder that an agent may read. A home folder, or one above it, counts only if it is named."""
    if named is not None:
        if not os.path.isdir(named):
            raise EpistemicError("usage", f"`{named}` is no folder.", "--project takes the project's folder.")
        return os.path.realpath(named)
    here, home = Path.cwd().resolve(), Path.home().resolve()
    choices = [here]
    if store.workspace.folder:
        ara = Path(store.workspace.folder).resolve()
        choices = [*[here] * (here in ara.parents), *[ara.parent] * (ara.name == "ara"), ara]
    return next((str(folder) for folder in choices if not home.is_relative_to(folder)), None)


def query_tool(store: Store) -> Tool:
    def reply_to(text: str, skip: int, room: int) -> Reply:
        tool = Tool("query", "", Arguments, lambda _: answer_text(store.query(text), skip, room), room=room)
        return call([tool], "query", {})

    def run(given: Query) -> Reply:
        queries = queries_in(given.text)
        if len(queries) == 1:
            return reply_to(given.text, given.skip, MAX_REPLY)
        if given.skip or len(queries) > MOST_QUERIES:
            message = f"a call takes up to {MOST_QUERIES} queries, or one with `skip`."
            raise EpistemicError("usage", message, "Make another call for the rest.")
        texts: list[str] = []
        all_refused = True
        for query in queries:
            share = (_SHARED_ROOM - sum(map(len, texts))) // (len(queries) - len(texts))
            echo = f"> {shortened(one_line(query), _LONGEST_ECHO)}\n"
            reply = reply_to(query, 0, min(share - len(echo) - 1, MAX_REPLY))
            texts.append(f"{echo}{reply.text}\n")
            all_refused &= reply.refused
        return Reply("".join(texts).rstrip(), all_refused)

    return Tool("query", language_prompts.QUERIES, Query, run, room=_SHARED_ROOM)


def record_tool(store: Store, *, as_person: bool = False) -> Tool:
    def run(given: Recording) -> str:
        from epistemic.workspace.batch_recording import record

        return receipt_text(
            record(store.workspace, given.operations, dry_run=given.dry_run, as_person=as_person)
        )

    description = f"Write what you did and learned to the ARA. {language_prompts.OPERATIONS}"
    if as_person:
        description += (
            "\nOnly for what the person themselves said: provenance user, and the signals"
            " verbal-affirmation, verbal-declaration and user-directive."
        )
    return Tool("record", description, Recording, run, writes=True, narrowing="Try fewer operations.")


def briefing_text(store: Store, tokens: int = DEFAULT_TOKENS, about: str | None = None) -> str:
    with store.workspace.reading() as view:
        return "\n".join((brief(view, tokens=tokens, about=about).text, *warnings(view.diagnostics())))


def _brief_tool(store: Store) -> Tool:
    return Tool(
        "brief",
        "Call this first. The problem, the last handoff, each belief with its standing, the dead ends"
        " that bind, and what is still open.",
        Briefing,
        lambda given: briefing_text(store, given.tokens, given.about),
        room=MOST_BRIEF_TOKENS * BYTES_PER_TOKEN + MAX_REPLY,
    )


def _validate_tool(store: Store, project: str | None, read_only: bool, as_person: bool) -> Tool:
    def run(given: Validation) -> str:
        from epistemic.falsify.report_text import render_report, summary
        from epistemic.falsify.settings import Settings
        from epistemic.falsify.validation import validate

        writing = given if isinstance(given, RecordedValidation) else RecordedValidation.model_validate({})
        if writing.accept and given.only:
            raise EpistemicError("usage", "`accept` runs the one entry that it names.", "Leave `only` out.")
        if writing.dry_run and not (writing.record or writing.accept):
            raise EpistemicError("usage", "a dry run shows what would be recorded.", "Add record or accept.")
        settings = Settings(
            checks=given.checks or None,
            only=given.only or None,
            record=writing.record,
            accept=writing.accept or None,
            dry_run=writing.dry_run,
            strict=given.strict,
            as_person=as_person,
            within=_readable(project),
        )
        report = validate(store.workspace, given.evidence, settings)
        lines = [*warnings(report.diagnostics), render_report(report)]
        if sum(map(len, lines)) + len(lines) > MAX_REPLY:  # the end is what gets cut
            logged = ", ".join(report.recorded.nodes[:10]) if report.recorded and not writing.dry_run else ""
            lines.insert(0, f"In all: {summary(report)}.{f' Recorded {logged}.' * bool(logged)}")
        return "\n".join(lines)

    return Tool(
        "validate",
        "Test the claims against results (CSV, JSON Lines, Parquet, markdown tables): runs each"
        f" `falsified_when` within its `holds_when`, and gives counterexamples. {language_prompts.CLAUSES}",
        Validation if read_only else RecordedValidation,
        run,
        writes=not read_only,
        narrowing="Name the entries that you want in `only`.",
    )


def _measure_tool(project: str | None) -> Tool:
    def run(given: Measuring) -> str:
        from epistemic.falsify.measurement import measure, rounded
        from epistemic.falsify.settings import Settings
        from epistemic.falsify.source_description import Description

        answer = measure(given.expressions, given.evidence, Settings(within=_readable(project)))
        if isinstance(answer, Description):
            return "\n".join((*warnings(answer.diagnostics), answer.as_text()))
        return answer_text(rounded(answer), given.skip)

    description = (
        "Figures from results: `mean(acc) as m where lr < 1 per model`. With none, lists the columns."
    )
    return Tool("measure", description, Measuring, run, narrowing="Name fewer files.")


def _readable(project: str | None) -> str:
    if project is None:
        hint = "Ask the person to start the server in the project's folder, or with --project DIR."
        raise EpistemicError("no-project", "this server may read no evidence.", hint)
    return project
