"""Refuses a clause that would compare numbers in different units, such as `900 ms` with `1.2 s`."""

import math
from collections.abc import Iterator

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.parsed_clauses import columns_in, terms
from epistemic.importers.evidence.cell_types import CellType, TypedColumn
from epistemic.importers.evidence.printed_numbers import PrintedColumn, measure_the_same, multiplier_of
from epistemic.importers.evidence.table import Table
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine.expressions import source_of
from epistemic.query.language import syntax as s
from epistemic.query.language.unparse import unparse, unparse_column, unparse_value

_SMALLEST_FACTOR = 24  # between two units: hours in a day. A smaller one, as in `a > 2 * b`, is a margin.


def refuse_mixed_units(compiled: CompiledClause) -> None:
    """Each column must have one unit in the rows that are judged, and both sides of a comparison too."""
    units = {
        column.column: unit
        for column in compiled.readings
        if column.kind is CellType.NUMBER and (unit := _only_unit(compiled, column))
    }
    clause = compiled.clause
    for term in terms(clause.scope, *clause.parts) if units else ():
        if isinstance(term, s.Operation) and term.operator in (*s.COMPARISONS, "in"):
            _refuse_numbers_written_out(compiled, term, units)
        if isinstance(term, s.Operation) and term.operator in s.COMPARISONS and not _converts_by_hand(term):
            used = {c: units[c] for name in columns_in(term) for c in units if _is_named(compiled, c, name)}
            for first, unit in used.items():
                for second, other in used.items():
                    if unit != other and measure_the_same(unit, other):
                        message = f"in `{unparse(term)}`, {first} is in {unit} and {second} is in {other}."
                        hint = "Multiply one of them by the factor between the units."
                        raise EpistemicError("mixed-units", message, hint, file=compiled.tables[0].file)


def printed_number_warnings(compiled: CompiledClause) -> Iterator[str]:
    """Says, once for each column, that more than a number stood in its cells."""
    columns = {each.column: each for each in compiled.readings if each.kind is CellType.NUMBER}
    for name, column in columns.items():
        examples = (printed.example for _, printed in _printed(compiled, column) if printed.example)
        if example := next(examples, None):
            cell, number = example
            yield f"{unparse_column(name)} is read by its first number: {unparse_value(cell)} is {number}."


def _refuse_numbers_written_out(
    compiled: CompiledClause, comparison: s.Operation, units: dict[str, str]
) -> None:
    """`1.2M` is read as 1.2, so `params > 1000000` would be false for it.

    A number counts as written out if it is nearer, by ratio, to the column written out than to it as read.
    """
    operands = [operand for side in comparison.operands for operand in _values_in(side)]
    numbers = [abs(o.value) for o in operands if isinstance(o, s.Constant) and not isinstance(o.value, str)]
    columns = {
        column: name
        for name in operands
        for column in compiled.readings
        if isinstance(name, s.Name) and column.kind is CellType.NUMBER
        if _is_named(compiled, column.column, name.text) and not _is_scaled_up(name, comparison)
    }
    for column, name in columns.items():
        if not (multiplier := multiplier_of(unit := units.get(column.column, ""))):
            continue
        if all(isinstance(source_of(side), s.Name) for side in comparison.operands):
            numbers += (_largest(compiled, other) for other in columns if other.column not in units)
        if 0 < _largest(compiled, column) * math.sqrt(multiplier) < max(numbers, default=0):
            message = (
                f"in `{unparse(comparison)}`, {unparse(name)} is in {unit}, and the rest seems not to be."
            )
            hint = f"A cell is its first number. Compare in {unit}, or write {unparse(name)} * {multiplier}."
            raise EpistemicError("mixed-units", message, hint, file=compiled.tables[0].file)


def _values_in(term: s.Expression) -> Iterator[s.Expression]:
    """The names and constants that its value is computed from, without those that only pick rows."""
    if isinstance(term, s.Name | s.Constant):
        yield term
    elif isinstance(term, s.Call) or term.operator in ("+", "-", "*", "/"):
        for part in term.arguments if isinstance(term, s.Call) else term.operands:
            yield from _values_in(part)


def _is_scaled_up(name: s.Name, comparison: s.Operation) -> bool:
    products = (t for t in terms(comparison) if isinstance(t, s.Operation) and t.operator == "*")
    return any(name in _values_in(product) and _converts_by_hand(product) for product in products)


def _largest(compiled: CompiledClause, column: TypedColumn) -> float:
    """The largest absolute value in the rows that are judged."""
    evidence, slot = compiled.evidence, compiled.evidence.slots[column]
    (largest,) = evidence.database.row(
        f"SELECT max(abs({slot})) FROM {evidence.rows(compiled.tables, compiled.looks_back)} "
        f"WHERE isfinite({slot}) AND {_judged_rows(compiled, column)}"
    )
    return float(largest or 0)


def _only_unit(compiled: CompiledClause, column: TypedColumn) -> str:
    """The unit of the column in the rows that are judged. Raises if they have more than one."""
    evidence, slot = compiled.evidence, compiled.evidence.slots[column]
    printed = [(table, each) for table, each in _printed(compiled, column) if each.rows_by_unit]
    if not printed:
        return ""
    rows_with_units = (
        (start + row, unit)
        for table, each in printed
        for start in [evidence.first_row_of(table)]
        for unit, rows in each.rows_by_unit.items()
        for row in (range(evidence.sizes[table]) if each.is_constant else rows)
    )
    # 0 is the same in any unit. Among percentages a bare 80 is one too, but a bare 0.8 may be a share.
    has_only_percent = all(each.rows_by_unit.keys() == {"%"} for _, each in printed)
    bare_number_differs = f"{slot} != 0{f' AND abs({slot}) <= 1' * has_only_percent}"
    found = evidence.database.rows(
        f"SELECT min(r), coalesce(c1, '') FROM {evidence.rows(compiled.tables, compiled.looks_back)} "
        f"LEFT JOIN ({evidence.database.stage(rows_with_units, 2)}) ON r = c0::BIGINT "
        f"WHERE NOT isnan({slot}) AND (c1 IS NOT NULL OR {bare_number_differs}) "
        f"AND {_judged_rows(compiled, column)} GROUP BY c1 ORDER BY 1 LIMIT 2"
    )
    if len(found) < 2:
        return str(found[0][1]) if found else ""
    rows = [row for row, _ in found]
    first, second = (evidence.places(rows)[row] for row in rows)
    cell, other = (unparse_value(evidence.as_written(row, column.column)) for row in rows)
    message = f"{unparse_column(column.column)} mixes units: {other} here, and {cell} at {first}."
    hint = "Write the column in one unit, or leave rows out with Holds when."
    raise second.error("mixed-units", message, hint)


def _judged_rows(compiled: CompiledClause, column: TypedColumn) -> str:
    """SQL that leaves out the rows that the scope or the trial rules out without looking at this column."""
    clause = compiled.clause
    filters = [(clause.scope, compiled.scope), *[(clause.trial, compiled.trial)] * (not clause.is_aggregate)]
    independent = (
        f"{sql} IS NOT false"
        for term, sql in filters
        if not any(_is_named(compiled, column.column, name) for name in columns_in(term))
    )
    return "true" if compiled.looks_back else " AND ".join(("true", *independent))


def _printed(compiled: CompiledClause, column: TypedColumn) -> Iterator[tuple[Table, PrintedColumn]]:
    for table in compiled.tables:
        if table.spellings(column.column) and (printed := table.printed.get(table.column(column.column))):
            yield table, printed


def _is_named(compiled: CompiledClause, column: str, name: str) -> bool:
    table = compiled.tables[0]
    return bool(set(table.spellings(name)) & set(table.spellings(column)))


def _converts_by_hand(comparison: s.Operation) -> bool:
    """Whether it multiplies or divides by a number that could be the factor between two units."""
    return any(
        isinstance(operand, s.Constant) and _could_be_a_factor(operand.value)
        for term in terms(comparison)
        if isinstance(term, s.Operation) and term.operator in ("*", "/")
        for operand in term.operands
    )


def _could_be_a_factor(value: object) -> bool:
    return isinstance(value, int | float) and value > 0 and max(value, 1 / value) >= _SMALLEST_FACTOR
