"""Notices when two sources hold the same runs, as a CSV and a tracker's export of one study do."""

import re
from collections.abc import Iterator

from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.verdicts import Doubt
from epistemic.importers.evidence.cell_types import CellType
from epistemic.importers.evidence.table import column_key

# Each export names and stamps its runs in its own way, so these columns don't tell two runs apart.
_LABELS = re.compile(r"file|sheet|name|run|(run[ _])?(id|name)|state|status|experiment|(start|end)[ _]time")
_DIGITS = 6  # that are compared, since an export may round, and TensorBoard keeps about seven
_MOST_ROWS = 2_000_000


def repeated_run_doubts(compiled: CompiledClause) -> Iterator[Doubt]:
    """Rows are compared on every loaded column that all the tables have, and must have a measured value.

    Values can be equal by chance. So it takes two rows and a fifth of the smaller table where the values have
    many digits, and otherwise three rows and half of it.
    """
    evidence = compiled.evidence
    tables = [table for table in compiled.tables if evidence.sizes[table] > 1]
    measured = [evidence.slots[each] for each in compiled.readings if each.kind is CellType.NUMBER]
    if len(tables) < 2 or not measured or sum(map(evidence.sizes.__getitem__, tables)) > _MOST_ROWS:
        return
    compared = [
        _rounded(slot, _DIGITS) if column.kind is CellType.NUMBER else f"lower({slot}::VARCHAR)"
        for column, slot in evidence.slots.items()
        if all(column in evidence.wanted[table] for table in tables)
        and not _LABELS.fullmatch(column_key(column.column))
    ]
    has_fraction = " OR ".join(f"isfinite({slot}) AND {slot} != round({slot})" for slot in measured)
    has_many_digits = " OR ".join(f"{_rounded(slot, 4)} != {_rounded(slot, _DIGITS)}" for slot in measured)
    overlaps = evidence.database.rows(
        f"WITH seen AS (SELECT t, hash({', '.join(('0', *compared))}) AS row, count(*) AS times, "
        f"bool_or({has_many_digits}) AS precise FROM {evidence.rows(tables, False)} WHERE {has_fraction} "
        "GROUP BY ALL), "
        "earliest AS (SELECT row, min(t) AS t, arg_min(times, t) AS times FROM seen GROUP BY row) "
        "SELECT earliest.t, seen.t, sum(least(seen.times, earliest.times)), count(*), count_if(precise) "
        "FROM seen JOIN earliest USING (row) WHERE seen.t > earliest.t GROUP BY ALL ORDER BY 3 DESC, 1, 2"
    )
    by_number = {evidence.numbers[table]: table for table in tables}
    for first, second, shared, different, precise in overlaps:
        one, other = by_number[first], by_number[second]
        share = shared / min(evidence.sizes[one], evidence.sizes[other])
        if ((precise or 0) >= 2 and share >= 0.2) or (different >= 3 and share >= 0.5):
            where = f"{one.file} and {other.file}" if one.file != other.file else f"Two tables in {one.file}"
            text = (
                f"{where} have at least {shared:,} rows with the same values. "
                "If they are the same runs, each is counted twice: give only one of the two."
            )
            # One counterexample is enough, however often it is counted. A mean or an interval is not.
            yield Doubt(
                text, "final" if compiled.clause.is_aggregate else None, "the same runs may be counted twice"
            )
            return


def _rounded(number: str, digits: int) -> str:
    """SQL for a number rounded to this many significant digits."""
    places = f"{digits - 1} - floor(log10(abs({number})))::INTEGER"
    return (
        f"(CASE WHEN isfinite({number}) AND {number} != 0 THEN round({number}, {places}) ELSE {number} END)"
    )
