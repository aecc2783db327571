"""Compiles terms about one row to DuckDB. Columns become slots and text is bound: neither is ever SQL.

Missing is NULL, so that SQL's own logic is three-valued. Within arithmetic NaN stands for it too,
and is turned to NULL before anything is compared or summed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from unicodedata import normalize

from epistemic.falsify.evidence_table import EvidenceTable
from epistemic.importers.evidence.cell_types import UNPARSABLE, TypedColumn
from epistemic.importers.evidence.table import Table
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine.expressions import ExpressionCompiler, source_of
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import DATE, FUNCTIONS, NUMBER, TEXT, TRUTH, ValueType
from epistemic.query.language.unparse import unparse, unparse_value

_ROUNDING = 1e-13
_LARGEST_EXACT = 2**53


class ColumnCompiler(ExpressionCompiler):
    """Asks the evidence table for the columns that it meets, and notes what may call for a warning."""

    type_error = "type-mismatch"

    def __init__(self, evidence: EvidenceTable, tables: Sequence[Table]) -> None:
        self.evidence, self.tables = evidence, tables
        self.readings: dict[TypedColumn, None] = {}
        """The columns in which an unparsable cell is an error."""
        self.numbers_taken_for_text: dict[TypedColumn, str] = {}
        """Columns of numbers that the clause compares with some text."""
        self.texts: dict[tuple[TypedColumn, str], None] = {}
        """Each column, with each text that it is tested for."""
        self.measures_in_order: dict[str, None] = {}
        """Columns such as `900K`, which the clause puts in order with some text."""
        self.tested_for_gaps: dict[TypedColumn, None] = {}
        self.shown: dict[str, str] = {}
        """What explains a trial: the SQL of each term, under its label."""
        self.near_ties: list[str] = []
        """SQL for when two computed numbers differ by no more than rounding."""
        self._showing = True
        for table in tables:
            evidence.wanted.setdefault(table, {})

    @contextmanager
    def unshown(self) -> Iterator[None]:
        """What is compiled meanwhile is not among the terms that explain a trial."""
        showing, self._showing = self._showing, False
        yield
        self._showing = showing

    def name(self, name: s.Name, type: ValueType) -> str:
        return self._show(name, self._value(self._slot(self._reading(name, type)), type))

    def key_type(self, term: s.Expression) -> ValueType:
        if isinstance(term, s.Name):
            return self.evidence.profile(term.text, self.tables).only
        return super().key_type(term)

    def usual_type(self, name: s.Name) -> ValueType | None:
        return self.evidence.profile(name.text, self.tables).usual

    def constant(self, value: str | float) -> str:
        if isinstance(value, str):
            return self.evidence.database.text(normalize("NFC", value))
        return f"'{float(value)!r}'::DOUBLE"

    def contains(self, whole: str, part: str) -> str:
        return f"contains({whole}, {part})"

    def call(self, call: s.Call, type: ValueType) -> str:
        if call.function == "spread" and isinstance(name := call.arguments[0], s.Name):
            return self._show(call, self._slot(self._reading(name, NUMBER, spread=True)))
        function = FUNCTIONS[call.function]
        return function.sql(function.duckdb, [self.sql(*each) for each in self.typed_arguments(call, type)])

    def _reading(self, name: s.Name, type: ValueType, spread: bool = False) -> TypedColumn:
        reading = self.evidence.reading(name.text, type, self.tables, spread)
        self.readings[reading] = None
        return reading

    def _slot(self, reading: TypedColumn) -> str:
        return self.evidence.slots[reading]

    def _value(self, slot: str, type: ValueType) -> str:
        if type is TRUTH:
            return f"(nullif({slot}, {UNPARSABLE[type]}) = 1)"
        return f"nullif({slot}, {UNPARSABLE[type]})" if type is DATE else slot

    def _show(self, term: s.Expression, sql: str) -> str:
        if self._showing:
            self.shown.setdefault(unparse(term), sql)
        return sql

    def missing(self, term: s.Expression) -> str:
        if not isinstance(term, s.Name):
            return super().missing(term)
        type = self.natural_type(term)
        # An unparsable cell is not missing, and is no error here.
        reading = self.evidence.reading(term.text, type, self.tables)
        self.tested_for_gaps[reading] = None
        slot = self._slot(reading)
        self._show(term, self._value(slot, type))
        return f"({slot} IS NULL)"

    def membership(self, term: s.Expression, members: Sequence[s.Expression]) -> str:
        type, *others = {self.shared_type("=", term, member) for member in members}
        if others or type is DATE:
            return super().membership(term, members)
        self._note_texts("=", term, members)
        value, *values = (self.compared(each, type) for each in (term, *members))
        return f"({value} IN ({', '.join(values)}))"

    def comparison(self, operator: str, left: s.Expression, right: s.Expression) -> str:
        sql, type = super().comparison(operator, left, right), self.shared_type(operator, left, right)
        if type is not DATE:
            self._note_texts(operator, left, [right])
            self._note_texts(operator, right, [left])
        if type is NUMBER and self._showing and any(map(_is_computed, (left, right))):
            with self.unshown():
                self._note_near_tie(self.compared(left, type), self.compared(right, type))
        return sql

    def comparable(self, sql: str, type: ValueType) -> str:
        if type is NUMBER:
            return f"nullif({sql}, {UNPARSABLE[type]})"
        return f"lower({sql})" if type is TEXT else sql

    def types_seen(self, names: Sequence[s.Name], ordering: bool) -> set[ValueType | None]:
        profiles = [self.evidence.profile(name.text, self.tables) for name in names]
        if not ordering:
            return {TEXT} if any(p.long_digits for p in profiles) else super().types_seen(names, ordering)
        # To put numbers, measures or dates in order as text is never meant.
        seen: set[ValueType | None] = {type for profile in profiles for type in profile.kinds}
        return {NUMBER} if DATE not in seen and any(profile.measures for profile in profiles) else seen

    def _note_near_tie(self, x: str, y: str) -> None:
        self.near_ties.append(f"({x} != {y} AND abs({x} - {y}) < {_ROUNDING} * abs({y}))")

    def _note_texts(self, operator: str, term: s.Expression, others: Sequence[s.Expression]) -> None:
        for other in others if operator in ("=", "!=") else ():
            if (
                isinstance(other, s.Constant)
                and isinstance(other.value, int)
                and other.value > _LARGEST_EXACT
            ):
                message = f"{other.value} has too many digits to be told from its neighbours."
                raise EpistemicError("invalid-clause", message, "Put it in quotes.", span=other.span)
        texts = [
            other.value for other in others if isinstance(other, s.Constant) and isinstance(other.value, str)
        ]
        if not texts or not isinstance(name := source_of(term), s.Name):
            return
        nested = any(table.nested.intersection(table.spellings(name.text)) for table in self.tables)
        if nested and not any(text.startswith(("[", "{")) for text in texts):
            message = f"{unparse(name)} holds lists or records, which never equal {unparse_value(texts[0])}."
            hint = "Use `contains`, or name a key within it."
            raise EpistemicError("type-mismatch", message, hint, span=term.span)
        profile = self.evidence.profile(name.text, self.tables)
        if profile.measures and operator not in ("=", "!="):
            self.measures_in_order[unparse(name)] = None
        labels = profile.textual or profile.only is not NUMBER or any(map(_is_oddly_spelt_number, texts))
        if profile.usual is NUMBER and not (labels and operator in ("=", "!=")):
            self.numbers_taken_for_text[self._reading(name, TEXT)] = texts[0]
        elif profile.usual in (TEXT, TRUTH) and operator in ("=", "!="):
            self.texts.update(((self._reading(name, TEXT), text), None) for text in texts)


def _is_computed(term: s.Expression) -> bool:
    return not isinstance(term, s.Constant) and not isinstance(source_of(term), s.Name)


def _is_oddly_spelt_number(text: str) -> bool:
    """Whether it is a number spelt as only a label would be, such as "007" or "1.10"."""
    try:
        return unparse_value(float(text)) != text
    except ValueError:
        return False
