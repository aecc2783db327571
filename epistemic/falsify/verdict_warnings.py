"""Warnings that a clause may not mean what its author intended, though it ran without error."""

import filecmp
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from unicodedata import normalize

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.parsed_clauses import columns_in
from epistemic.falsify.trial_counting import FAILED, Counts, Trials
from epistemic.falsify.verdicts import Doubt
from epistemic.importers.evidence.cell_types import MISSING_VALUES, CellType, TypedColumn, truth_of
from epistemic.importers.evidence.file_discovery import EvidenceFile
from epistemic.importers.evidence.table import column_key
from epistemic.importers.evidence.table_selection import column_spelt_as_arithmetic
from epistemic.model.diagnostics import Diagnostic
from epistemic.query.language.unparse import unparse, unparse_column, unparse_value

_ROUNDING = "may be mere rounding, as 0.3 - 0.1 is not 0.2. Use round(x, 9), or a margin."
ALL_ROUNDING = f"This {_ROUNDING}"
_MISSING_EVEN_AS_TEXT = ("na", "n/a", "#n/a", "<na>", "null")  # unlike `none` and `-`
_NEAR = 0.8
_LONGEST = 100
_SAMPLE = 100
_SMALLEST_COPY = 100  # bytes


def warnings_for(trials: Trials, counts: Counts) -> Iterator[str]:
    yield from _misspellings(trials.compiled)
    yield from _merged_groups(trials.compiled)
    yield from _gaps_taken_for_text(trials.compiled)
    yield from _names_taken_for_arithmetic(trials.compiled)
    for column in trials.compiled.measures_in_order:
        yield f'{column} is put in order letter by letter, in which "900" comes after "1000".'
    if counts.within.counterexamples and trials.compiled.near_ties and not trials.compiled.clause.confidence:
        failed = f"SELECT near_tie FROM {trials.sql} WHERE {FAILED}"
        if trials.database.row(f"SELECT bool_or(near_tie) FROM ({failed} LIMIT {_SAMPLE})")[0]:
            some_are_clear = trials.database.rows(f"{failed} AND near_tie IS NOT true LIMIT 1")
            yield f"Some of them {_ROUNDING}" if some_are_clear else ALL_ROUNDING


def order_doubts(trials: Trials) -> Iterator[Doubt]:
    """Where `along` does not put the rows in one order, or a trend passes over what may be a divergence."""
    compiled, along = trials.compiled, trials.compiled.along
    for name in columns_in(*compiled.trend_columns):
        if any(
            v.strip().lower() == "nan" for v in _first_values(compiled, TypedColumn(name, CellType.NUMBER))
        ):
            column = unparse_column(name)
            text = f"{column} is NaN in some rows, which are passed over. Did those runs diverge?"
            yield Doubt(text)
    if not along:
        return
    step = unparse(along.name)
    labels = _first_values(compiled, along.column) if along.column.kind is CellType.TEXT else []
    if any(label[:1].isalpha() for label in labels):
        yield Doubt(f"{step} is put in order letter by letter.", "final", f"{step} has no numeric order")
    keys = ", ".join(key.sql for key in (*compiled.per, along))
    differ = " OR ".join(f"min({value}) != max({value})" for value in compiled.values_in_order)
    rows = f"SELECT 1 FROM {trials.stages.scoped_rows} WHERE inside AND {along.sql} IS NOT NULL"
    if differ and trials.database.rows(
        trials.stages.with_overall(f"{rows} GROUP BY {keys} HAVING {differ} LIMIT 1")
    ):
        text = f"Several rows have the same {step}. If they are different runs, add `per run`."
        yield Doubt(text, "final", f"{step} does not put the rows in one order")


def duplicate_file_warnings(groups: Iterable[Sequence[EvidenceFile]]) -> Iterator[Diagnostic]:
    """Files that one clause ran on, and that look like copies. Two small results may well be alike."""
    told: set[str] = set()
    for files in dict.fromkeys(map(tuple, groups)):
        first: dict[tuple[int, bytes], EvidenceFile] = {}
        for file in files if len(files) > 1 else ():
            if os.path.isfile(file.path) and (size := os.path.getsize(file.path)) >= _SMALLEST_COPY:
                with open(file.path, "rb") as data:
                    other = first.setdefault((size, hashlib.sha256(data.read(1 << 16)).digest()), file)
                if other != file and file.path not in told and filecmp.cmp(file.path, other.path, False):
                    told.add(file.path)
                    message = f"this has the same bytes as {other.name}, and both are counted."
                    yield Diagnostic("same-evidence", message, file.name, hint="Remove one if it is a copy.")


def _names_taken_for_arithmetic(compiled: CompiledClause) -> Iterator[str]:
    """`a/b` divides, though the table has a column of that name too."""
    names = compiled.clause.columns
    column = column_spelt_as_arithmetic(compiled.tables[0], names)
    if column and column_key(column) not in map(column_key, names):
        yield f"There is also a column {column}. If that is meant, write {unparse_column(column)}."


def _merged_groups(compiled: CompiledClause) -> Iterator[str]:
    """Warns where `per` merges labels that are one number, such as versions 1.1 and 1.10."""
    for reading in compiled.group_columns:
        spellings: dict[str, str] = {}
        for value in _first_values(compiled, reading) if reading.kind is CellType.NUMBER else ():
            if "." in value and (other := spellings.setdefault(value.rstrip("0"), value)) != value:
                yield f"In {unparse_column(reading.column)}, {other} and {value} are one group."
                break


def _gaps_taken_for_text(compiled: CompiledClause) -> Iterator[str]:
    """Warns where a word such as NA counts as text. R writes it for a missing text value too."""
    words: dict[TypedColumn, Sequence[str]] = {
        reading: _MISSING_EVEN_AS_TEXT for reading, _ in compiled.texts
    }
    words |= {
        reading: MISSING_VALUES for reading in compiled.tested_for_gaps if reading.kind is CellType.TEXT
    }
    known = {"", "nan"} | {_folded(text) for _, text in compiled.texts}
    for reading, gaps in words.items():
        for value in _first_values(compiled, reading):
            if _folded(value) in gaps and _folded(value) not in known:
                column = unparse_column(reading.column)
                yield f"In {column}, {unparse_value(value)} counts as text, not as missing."
                break


def _first_values(compiled: CompiledClause, reading: TypedColumn) -> list[str]:
    tables = (table for table in compiled.tables if table.spellings(reading.column))
    return list(
        dict.fromkeys(value for table in tables for value in table.sample(table.column(reading.column)))
    )


def _misspellings(compiled: CompiledClause) -> Iterator[str]:
    """Warns of a value that the evidence spells differently, since no row would ever match it."""
    evidence = compiled.evidence
    for reading, text in compiled.texts:
        column, wanted = unparse_column(reading.column), _folded(text)
        values = {_folded(v): v.strip() for v in _first_values(compiled, reading) if len(v) <= _LONGEST}
        others = sorted(values.keys() - {wanted})
        if alike := [value for value in others if _letters(value) == _letters(wanted) != ""]:
            held = unparse_value(values[alike[0]])
            yield f"{column} also holds {held}, which is not {unparse_value(text)}."
        elif wanted not in values and (near := _near(wanted, others)):
            met = f"lower({evidence.slots[reading]}) = {evidence.database.text(wanted)}"
            if not evidence.database.rows(
                f"SELECT 1 FROM {evidence.rows(compiled.tables, False)} WHERE {met} LIMIT 1"
            ):
                hint = f"Did you mean {unparse_value(values[near[0]])}?"
                yield f"No row has {column} = {unparse_value(text)}. {hint}"


def _near(wanted: str, others: list[str]) -> list[str]:
    truth = truth_of(wanted)
    synonyms = [other for other in others if truth is not None and truth_of(other) is truth]
    return synonyms or get_close_matches(wanted, others, n=1, cutoff=_NEAR)


def _folded(text: str) -> str:
    return normalize("NFC", text).strip().lower()


def _letters(text: str) -> str:
    """Without accents, width, spaces or punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKD", text))
