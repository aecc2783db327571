"""Runs checks on evidence files, and gives their verdicts. It needs no store."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import duckdb

from epistemic.falsify.check_verdict import decide
from epistemic.falsify.checks import Check
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.column_roles import is_repeat, is_run, is_step
from epistemic.falsify.estimated_trials import trials_of
from epistemic.falsify.evidence_snapshots import Snapshots
from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.falsify.noise_warnings import compares_means
from epistemic.falsify.parsed_clauses import Clause, clause_of
from epistemic.falsify.per_file_results import results_by_file
from epistemic.falsify.settings import DEFAULTS, Settings
from epistemic.falsify.trial_counting import Counts, Trials, count_together
from epistemic.falsify.trial_plots import plots_of
from epistemic.falsify.verdict_warnings import duplicate_file_warnings
from epistemic.falsify.verdicts import Report, Skipped, SourceTable, Verdict
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import (
    EvidenceFile,
    matching_files,
    named_files,
    passed_over,
    without_kept_copies,
)
from epistemic.importers.evidence.table import Table
from epistemic.importers.evidence.table_selection import FILE, EvidenceReader, has_column
from epistemic.model.diagnostics import Diagnostic, EpistemicError

_FROM_THE_BELIEF = ("id", "ara", "kind", "title", "status", "file", "line", "conditions", "falsification")
LARGE_EVIDENCE = 32 << 20  # past this many bytes, reading columns that no clause names takes a flag
_MOST_IN_A_PASS = 32
_MOST_COLUMNS = 200  # of each table, to look for a scope in


@dataclass
class _PendingCheck:
    """A check on its way to a verdict."""

    check: Check
    verdict: Verdict
    clause: Clause | None = None
    files: list[EvidenceFile] = field(default_factory=list)
    trials: Trials | None = None

    @property
    def pooled_files(self) -> list[EvidenceFile]:
        """The files that gave rows by themselves. Joined files may well share their settings."""
        tables = self.trials.compiled.tables if self.trials else []
        paths = {table.source_paths[0] for table in tables if len(table.source_paths) == 1}
        return [file for file in self.files if file.path in paths]

    def fail(self, error: EpistemicError) -> None:
        self.verdict.verdict, self.verdict.error, self.verdict.reason = "error", error, str(error)
        self.clause = self.trials = None

    def leave_untested(self, reason: str) -> None:
        self.verdict.verdict, self.verdict.reason = "untested", reason
        self.clause = None


def judge(
    checks: Sequence[Check],
    evidence: Iterable[str | os.PathLike[str]] = (),
    settings: Settings = DEFAULTS,
    snapshots: Snapshots | None = None,
) -> Report:
    """With no evidence, each check runs on the files that it is bound to.

    With `snapshots`, each file is read from a copy, and each verdict has its `file_results`.
    """
    unread, within = set[str](), settings.folder
    given = named_files((os.fspath(each) for each in evidence), within, unread)
    pending = [_prepare(check, given, within, set() if given else unread) for check in checks]
    with DuckDB() as database:
        run = _ValidationRun(database, snapshots, settings)
        run.reader.open_all([*given, *(file for case in pending for file in case.files)], run.progress)
        run.judge_all([case for case in pending if case.clause])
        run.diagnostics += duplicate_file_warnings(
            case.pooled_files for case in pending if case.verdict.is_result
        )
        if unread := unread - {table.file for table in run.reader.tables()}:
            run.diagnostics.append(passed_over(unread))
        return Report(
            [case.verdict for case in pending],
            run.sources(),
            [*run.reader.diagnostics(), *run.diagnostics],
            strict=settings.strict,
        )


def _prepare(check: Check, given: list[EvidenceFile], within: str | None, unread: set[str]) -> _PendingCheck:
    verdict = Verdict(
        verdict="unchecked",
        holds_when=check.holds_when,
        falsified_when=check.falsified_when,
        tested_on=list(check.tested_on),
        named=check.named,
        **{name: getattr(check.belief, name) for name in _FROM_THE_BELIEF},
    )
    case = _PendingCheck(check, verdict)
    try:
        case.clause = clause_of(check)
        if case.clause:
            _choose_files(case, given, within, unread)
        else:
            verdict.reason = "it has no Falsified when"
    except EpistemicError as error:
        case.fail(error)
    return case


def _choose_files(
    case: _PendingCheck, given: list[EvidenceFile], within: str | None, unread: set[str]
) -> None:
    """Chooses the given files that match its `Tested on` or, if none does, all the given files."""
    check, verdict = case.check, case.verdict
    found = [*matching_files(check.tested_on, check.bases, within, unread), *check.packed]
    bound = {file.path: file for file in without_kept_copies(found)}
    case.files = [file for file in given if file.path in bound] if given else list(bound.values())
    verdict.bound = bool(case.files)
    if case.files:
        verdict.skipped = [
            Skipped(file.name, "it is not among Tested on") for file in given if file.path not in bound
        ]
    elif given:
        case.files = given
    elif check.tested_on:
        verdict.lacks_its_files = True
        case.leave_untested(f"no file matches {', '.join(check.tested_on)}")
    else:
        case.leave_untested("no evidence was named, and it has no Tested on")


class _ValidationRun:
    def __init__(self, database: DuckDB, snapshots: Snapshots | None, settings: Settings) -> None:
        self.database, self.snapshots, self.settings = database, snapshots, settings
        self.progress = settings.progress or (lambda what, done, total: None)
        self.reader = EvidenceReader(database, settings.decimal, snapshots.take if snapshots else None)
        self.diagnostics: list[Diagnostic] = []

    def judge_all(self, pending: Sequence[_PendingCheck]) -> None:
        selected = [(case, self._tables_for(case)) for case in pending]
        evidence = EvidenceTable(self.database, self.reader.tables())
        for case, tables in selected:
            try:
                if case.clause:
                    case.trials = trials_of(CompiledClause(case.clause, evidence, tables))
            except EpistemicError as error:
                if error.file is None:
                    error.file, error.line = case.check.origin("falsified_when")
                    error.span = None  # it could lie in either clause, and the message quotes the term
                case.fail(error)
        thorough = (
            self.settings.all_columns
            or sum(table.size_in_bytes for table in evidence.wanted) <= LARGE_EVIDENCE
        )
        clauses = [case.trials.compiled for case in pending if case.trials]
        want_other_columns(evidence, clauses, thorough)
        evidence.load(self.progress, self.settings.repeated_rows_count_once)
        counted = self._count_rows(clauses)
        for done, case in enumerate(pending):
            self.progress(f"testing {case.verdict.id}", done, len(pending))
            try:
                if case.trials:
                    decide(case.verdict, case.trials, counted.get(case.trials.compiled))
                    if self.snapshots and case.verdict.is_result:
                        case.verdict.file_results = results_by_file(case.trials, case.verdict, self.snapshots)
                    if self.settings.plots and case.verdict.is_result:
                        # A plot that can't be made is no reason to change a verdict.
                        with suppress(EpistemicError, duckdb.Error):
                            case.verdict.plots = plots_of(case.verdict, case.trials)
            except EpistemicError as error:
                case.fail(error)
            except duckdb.Error as error:
                case.fail(EpistemicError("not-computable", str(error).partition("\n")[0]))
        if not thorough and any(case.verdict.counterexamples for case in pending):
            message = (
                "the evidence is large, so a narrower scope was sought only in columns that a clause names."
            )
            hint = "--all-columns looks at the rest."
            self.diagnostics.append(Diagnostic("some-columns", message, severity="note", hint=hint))

    def _count_rows(self, clauses: Sequence[CompiledClause]) -> dict[CompiledClause, Counts]:
        """Counts row clauses in one pass over their tables. If that fails, each is counted alone later."""
        groups: dict[tuple[Table, ...], list[CompiledClause]] = {}
        for compiled in clauses:
            if compiled.is_plain:
                groups.setdefault(tuple(compiled.tables), []).append(compiled)
        counted: dict[CompiledClause, Counts] = {}
        for group in groups.values():
            for start in range(0, len(group), _MOST_IN_A_PASS):
                self.progress("counting trials", len(counted), len(clauses))
                batch = group[start : start + _MOST_IN_A_PASS]
                with suppress(duckdb.Error):
                    counted.update(zip(batch, count_together(list(map(Trials, batch))), strict=True))
        return counted

    def _tables_for(self, case: _PendingCheck) -> list[Table]:
        """The tables that have all the clause's columns. Without any, the check has its verdict already."""
        try:
            names = case.clause.columns if case.clause else []
            selection = self.reader.select(case.files, names, case.verdict.bound)
        except EpistemicError as error:
            case.fail(error)
            return []
        case.verdict.skipped += [Skipped(*each) for each in selection.skipped.items()]
        if not selection.tables:
            case.leave_untested(selection.why_none)
        return selection.tables

    def sources(self) -> list[SourceTable]:
        return [
            SourceTable(
                table.file,
                table.source_paths[0],
                {column: table.example_values(column) for column in table.columns},
                table.suffix,
            )
            for table in self.reader.tables()
        ]


def want_other_columns(evidence: EvidenceTable, clauses: Sequence[CompiledClause], thorough: bool) -> None:
    """Asks for columns that no clause names, since one of them may explain a counterexample.

    Unless `thorough`, it asks only for those that show whether the rows under a mean are independent.
    """
    for table, wanted in evidence.wanted.items():
        named = {column for reading in wanted for column in table.spellings(reading.column)}
        table.columns_no_clause_names = set(table.columns) - named
    means = [c for c in clauses if not c.clause.units and (c.clause.confidence or compares_means(c))]
    for tables in dict.fromkeys(tuple(compiled.tables) for compiled in (clauses if thorough else means)):
        for name in (*tables[0].columns[:_MOST_COLUMNS], *[FILE] * (len(tables) > 1)):
            if not (thorough or is_run(name) or is_repeat(name) or is_step(name)):
                continue
            if (
                name
                and name not in tables[0].unnamed
                and all(
                    has_column(t, name) and len(t.spellings(name)) < 2 and name not in t.nested
                    for t in tables
                )
            ):
                evidence.reading(name, evidence.profile(name, tables).only, tables)
