"""`measure`: the values of expressions on evidence, computed as a clause computes them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import duckdb

from epistemic.falsify.check_verdict import reading_doubts, refuse_unreadable
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.estimated_trials import EstimatedTrials
from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.falsify.judge import LARGE_EVIDENCE, want_other_columns
from epistemic.falsify.noise_warnings import unit_doubts
from epistemic.falsify.parsed_clauses import NOWHERE, Clause, check_scope, looks_back, refusal, terms
from epistemic.falsify.settings import DEFAULTS, Settings
from epistemic.falsify.source_description import describe_sources
from epistemic.falsify.trial_counting import UNDECIDED, Trials, as_json
from epistemic.falsify.verdict_warnings import duplicate_file_warnings
from epistemic.falsify.verdicts import Estimate
from epistemic.importers.evidence.duckdb_connection import DuckDB
from epistemic.importers.evidence.file_discovery import EvidenceFile, named_files, passed_over
from epistemic.importers.evidence.table import column_key
from epistemic.importers.evidence.table_selection import EvidenceReader
from epistemic.model.answer import Answer, Row
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.text import counted, some_of
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import NUMBER, is_aggregate
from epistemic.query.language.parser import parse_measurement
from epistemic.query.language.unparse import unparse, unparse_value

MOST_ROWS = 100_000
_PLACE = "at"
_INTERVAL_ENDS = ("_low", "_high")


def measure(
    asked: str | s.Measurement | None,
    evidence: Iterable[str | os.PathLike[str]],
    settings: Settings = DEFAULTS,
) -> Answer:
    """With nothing asked, it describes the evidence. It uses `decimal`, `within` and `progress`."""
    if isinstance(asked, str):
        asked = parse_measurement(asked) if asked.strip() else None
    unread = set[str]()
    if not (files := named_files([os.fspath(each) for each in evidence], settings.folder, unread)):
        raise EpistemicError("no-evidence", "there is nothing to measure.", "Name a file or a folder.")
    with DuckDB() as database:
        reader = EvidenceReader(database, settings.decimal)
        try:
            if asked:
                answer = _Measurer(asked, database, reader, files, settings).answer()
            else:
                answer = describe_sources(database, reader, files)
        except duckdb.Error as error:
            raise EpistemicError("not-computable", str(error).partition("\n")[0]) from None
        answer.diagnostics += [*reader.diagnostics(), *duplicate_file_warnings([files])]
        if unread := unread - {table.file for table in reader.tables()}:
            answer.diagnostics.append(passed_over(unread))
    return answer


def rounded(answer: Answer) -> Answer:
    """The answer for a reader: fractions to six significant digits, or to the unit if they are large."""

    def shorter(value: object) -> object:
        if not isinstance(value, float):
            return value
        return round(value) if 1e5 <= abs(value) < 1e15 else float(f"{value:.6g}")

    return replace(answer, rows=[{name: shorter(value) for name, value in row.items()} for row in answer])


class _Measurer:
    """Compiles one measurement and loads its evidence. `answer` then gives the rows."""

    def __init__(
        self,
        asked: s.Measurement,
        database: DuckDB,
        reader: EvidenceReader,
        files: Sequence[EvidenceFile],
        settings: Settings,
    ) -> None:
        self.asked, self.database = asked, database
        self.expressions = _named_expressions(asked)
        self.clause = clause = _clause_of(asked, tuple(self.expressions.values()))
        progress = settings.progress or (lambda what, done, total: None)
        reader.open_all(files, progress)
        self.selection = reader.select(files, clause.columns)
        if not (tables := self.selection.tables):
            raise EpistemicError("unknown-column", self.selection.why_none)
        self.evidence = EvidenceTable(database, reader.tables())
        self.compiled = CompiledClause(clause, self.evidence, tables)
        self.trials = Trials(self.compiled)
        self.estimated = {
            name: self._estimated(expression)
            for name, expression in self.expressions.items()
            if clause.confidence and self._takes_an_interval(expression)
        }
        self.groups = [key.name for key in self.compiled.groups]
        self.columns = self._column_names()
        is_small = sum(table.size_in_bytes for table in tables) <= LARGE_EVIDENCE
        want_other_columns(
            self.evidence, [self.compiled], is_small and bool(len(tables) > 1 or self.estimated)
        )
        self.evidence.load(progress)

    def answer(self) -> Answer:
        refuse_unreadable(self.trials)
        rows = self._rows()
        read = sum(self.evidence.sizes[table] for table in self.compiled.tables)
        files = list(dict.fromkeys(table.file for table in self.compiled.tables))
        what = "group" if self.clause.is_aggregate else "row"
        summary = f"{counted(len(rows), what)}, from {counted(read, 'row')} of {some_of(files, 3)}"
        return Answer(rows, self.columns, summary, list(dict.fromkeys(self._notes())))

    def _takes_an_interval(self, expression: s.Expression) -> bool:
        """A plain count says how much data there is, and is exact."""
        is_count = isinstance(expression, s.Call) and expression.function.startswith("count")
        is_number = self.compiled.natural_type(expression) is NUMBER
        return is_number and not is_count and any(map(is_aggregate, terms(expression)))

    def _estimated(self, expression: s.Expression) -> EstimatedTrials:
        """The interval is the one that the clause `expression > 0` is decided by."""
        outcome = s.Operation(">", (expression, s.Constant(0, "0", NOWHERE)), expression.span)
        clause = replace(self.clause, outcome=outcome)
        return EstimatedTrials(CompiledClause(clause, self.evidence, self.compiled.tables))

    def _column_names(self) -> tuple[str, ...]:
        names = list(dict.fromkeys(name.text for name in self.groups))
        for name, expression in self.expressions.items():
            for column in (name, *(name + end for end in _INTERVAL_ENDS if name in self.estimated)):
                if column in names:
                    raise _named_twice(column, expression)
                names.append(column)
        return (*names, _PLACE) if not self.clause.is_aggregate and _PLACE not in names else tuple(names)

    def _rows(self) -> list[Row]:
        labels = list(self.compiled.shown)
        selected = {name.text: f"v{labels.index(unparse(name))}" for name in self.groups}
        selected |= {name: f"measured{n}" for n, name in enumerate(self.expressions)}
        limit = MOST_ROWS + 1 if self.asked.limit is None else min(self.asked.limit, MOST_ROWS + 1)
        found = self.database.rows(
            f"SELECT r, {', '.join(selected.values())} FROM {self.trials.sql} WHERE inside "
            f"ORDER BY {self._order(selected)} LIMIT {limit}"
        )
        if len(found) > MOST_ROWS:
            message = f"this gives more than the limit of {MOST_ROWS:,} rows."
            raise EpistemicError("past-limit", message, "Add `where` or `limit`, or use an aggregate.")
        if not found and limit and self.clause.is_aggregate and not self.groups:
            # As in SQL, aggregates of no rows have values: a count is 0.
            stages = self.trials.stages
            of_no_rows = f"SELECT NULL, {', '.join(self.compiled.measured)} FROM {stages.units()} WHERE false"
            found = self.database.rows(stages.with_overall(of_no_rows))
        intervals = {name: _intervals_by_first_row(trials) for name, trials in self.estimated.items()}
        is_placed = _PLACE in self.columns and _PLACE not in selected
        places = self.evidence.places([first for first, *_ in found]) if is_placed else {}
        rows = []
        for first, *values in found:
            row = dict(zip(selected, map(as_json, values), strict=True))
            for name, by_row in intervals.items():
                ends = map(as_json, by_row.get(first, (None, None)))
                row.update(zip((name + end for end in _INTERVAL_ENDS), ends, strict=True))
            if is_placed:
                row[_PLACE] = str(places[first])
            rows.append({column: row[column] for column in self.columns})
        return rows

    def _order(self, selected: dict[str, str]) -> str:
        """`order by` names columns of the answer. Otherwise groups are in order, and rows as in the files."""
        known = {unparse(term).casefold(): selected[name] for name, term in self.expressions.items()}
        known |= {name.casefold(): sql for name, sql in selected.items()}
        parts = []
        for expression, descending in self.asked.order:
            if (label := _label(expression)).casefold() not in known:
                hint = did_you_mean(label, selected, f"They are {', '.join(selected)}.")
                raise refusal("`order by` takes a column of the answer.", expression, hint)
            value = known[label.casefold()]
            is_missing = f"coalesce({value}::VARCHAR IN ('nan', '-nan'), true)"
            parts += [is_missing, f"{value}{' DESC' * descending}"]
        keys = self.trials.stages.keys[1:] if self.clause.is_aggregate else []
        return ", ".join((*parts, *keys, "r"))

    def _notes(self) -> Iterator[str]:
        trials, counts = self.trials, self.trials.count()
        if self.clause.scope and not trials.any_in_scope():
            yield f"No row has {unparse(self.clause.scope)}."
        if counts.undecided and any(self.evidence.sizes.values()):
            first = "".join(f" The first is at {each.place}." for each in trials.first(UNDECIDED, 1))
            yield f"Left out where a value is missing: {counted(counts.undecided, 'row')}.{first}"
        for table in self.compiled.tables:
            if lines := table.empty_lines:
                first_empty = table.place_of_line(lines[0])
                yield f"Left out as empty: {counted(len(lines), 'row')}. The first is at {first_empty}."
        skipped = [f"{file} ({why})" for file, why in self.selection.skipped.items()]
        if skipped:
            yield f"Not used: {some_of(skipped, 3)}."
        yield from (doubt.text for doubt in reading_doubts(trials, counts))
        for name, estimated in self.estimated.items():
            yield from _interval_notes(name, estimated.estimates, estimated.confidence)
            yield from (doubt.text for doubt in unit_doubts(estimated))


def _label(expression: s.Expression) -> str:
    return str(expression.text) if isinstance(expression, s.Name) else unparse(expression)


def _named_twice(name: str, expression: s.Expression) -> EpistemicError:
    return refusal(f"two columns of the answer are called {name}.", expression, "Rename one with `as`.")


def _named_expressions(asked: s.Measurement) -> dict[str, s.Expression]:
    """A column of `per` is in the answer anyway, so it may be listed beside aggregates, as in SQL."""
    groups = {column_key(name.text) for name in asked.per}
    named: dict[str, s.Expression] = {}
    for expression, given_name in asked.measured:
        name = given_name or _label(expression)
        if name in named:
            raise _named_twice(name, expression)
        if given_name or not isinstance(expression, s.Name) or column_key(name) not in groups:
            named[name] = expression
    return named


def _clause_of(asked: s.Measurement, expressions: tuple[s.Expression, ...]) -> Clause:
    if asked.where:
        check_scope(asked.where)
    settings: dict[str, Any] = {
        name: getattr(asked, name) for name in ("per", "along", "over", "paired_by", "confidence")
    }
    clause = Clause(asked.where, None, None, measured=expressions, **settings)
    clause.refuse_faults()
    groups_nothing = clause.per and not any(map(looks_back, terms(clause.scope, *expressions)))
    if not clause.is_aggregate and (groups_nothing or clause.units or clause.confidence):
        message = (
            "`per`, `over`, `paired by` and `confidence` are for aggregates, and this lists single rows."
        )
        first = (expressions or clause.per)[0]
        raise refusal(message, first, f"Try mean({unparse(first)}), or count().")
    return clause


def _intervals_by_first_row(trials: EstimatedTrials) -> dict[int | None, tuple[float, float]]:
    first_rows = dict(trials.database.rows(f"SELECT rowid, r FROM {trials.sql}"))
    intervals = {}
    for group, estimate in zip(trials.groups, trials.estimates, strict=True):
        if (low := estimate.low) is not None and (high := estimate.high) is not None:
            # For abs(x), it is x that was estimated.
            ends = (max(low, -high, 0.0), max(high, -low)) if trials.boundary.absolute else (low, high)
            intervals[first_rows[group["rowid"]]] = ends
    return intervals


def _interval_notes(name: str, estimates: Sequence[Estimate], confidence: s.Confidence) -> Iterator[str]:
    if found := [estimate for estimate in estimates if estimate.reason is None]:
        methods = ", ".join(dict.fromkeys(estimate.method for estimate in found))
        fewest, most = min(each.units for each in found), max(each.units for each in found)
        units = f"{fewest:,} to " * (fewest < most) + counted(most, "unit")
        level = f"{unparse_value(confidence.percent)}%{' anytime' * confidence.anytime}"
        yield f"The interval of {name} is at {level} confidence ({methods}, {units})."
    for reason in dict.fromkeys(filter(None, (estimate.reason for estimate in estimates))):
        yield f"{name} has no interval{' in some groups' * bool(found)}: {reason}."
