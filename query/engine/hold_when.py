"""`hold when level = 7`: runs each belief's `Holds when` on the situation given."""

from epistemic.importers.evidence.cell_types import cell_type_of, truth_of
from epistemic.importers.evidence.number_formats import plain_number
from epistemic.model.diagnostics import EpistemicError
from epistemic.query.engine.expressions import StoreCompiler
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import DATE, NUMBER, TEXT, TRUTH, ValueType, function_of
from epistemic.query.language.parser import parse_scope
from epistemic.store.database import Bindings
from epistemic.store.view import View


def applicability(view: View, situation: s.Expression) -> tuple[dict[bool, list[int]], list[str]]:
    """The serials that do and do not apply, and notes. Any other entry is unknown."""
    given = _situation(situation)
    outcomes: dict[str, bool | None] = {}
    decided: dict[bool, list[int]] = {True: [], False: []}
    notes, named = [], set()
    for serial, id, clause in view.select("e.serial, e.id, e.holds_when", "e.holds_when IS NOT NULL"):
        if clause not in outcomes:
            try:
                scope = parse_scope(clause)
                named |= {part.text.casefold() for part in s.walk(scope) if isinstance(part, s.Name)}
                outcomes[clause] = _ScopeInSituation(view, given).decide(scope)
            except EpistemicError as error:
                outcomes[clause] = None
                notes.append(f"The `Holds when` of {id} could not be run: {error.message}")
        if (outcome := outcomes[clause]) is not None:
            decided[outcome].append(serial)
    if unused := [name for name in given if name not in named]:
        known = f"They speak of {', '.join(sorted(named))}." if named else "Read the conditions."
        notes.append(f"No `Holds when` names {', '.join(unused)}. {known}")
    return decided, notes


def _situation(expression: s.Expression) -> dict[str, s.Constant]:
    match expression:
        case s.Operation("and", operands):
            return {name: value for operand in operands for name, value in _situation(operand).items()}
        case s.Operation("=", (s.Name() as name, s.Constant() as value)):
            return {name.text.casefold(): value}
        case s.Operation("=", (s.Name() as name, s.Name() as word)):
            return {name.text.casefold(): s.Constant(word.text, word.text, word.span)}
    hint = 'Write values joined by `and`, as in: level = 7 and arm = "ema"'
    raise EpistemicError("type-error", "`hold when` takes one situation.", hint, span=expression.span)


class _ScopeInSituation(StoreCompiler):
    """Reads each given value as a cell of evidence is read. What rests on any other column is undecided."""

    def __init__(self, view: View, given: dict[str, s.Constant]) -> None:
        self._bindings, self._given = Bindings(), given
        super().__init__(view.db, self._bindings)

    def decide(self, scope: s.Expression) -> bool | None:
        outcome = self.db.value(f"SELECT {self.condition(scope)}", self._bindings)
        return None if outcome is None else bool(outcome)

    def condition(self, term: s.Expression | None) -> str:
        logical = isinstance(term, s.Operation) and term.operator in ("and", "or", "not")
        if term and not logical and any(map(self._is_unknown, s.walk(term))):
            return "CAST(NULL AS BOOLEAN)"
        return super().condition(term)

    def usual_type(self, name: s.Name) -> ValueType | None:
        return cell_type_of(self._given[name.text.casefold()].text)

    def name(self, name: s.Name, type: ValueType) -> str:
        cell, own = self._given[name.text.casefold()].text.strip(), self.usual_type(name)
        if type is TRUTH and (truth := truth_of(cell.lower())) is not None:
            return str(truth).lower()
        if type is TEXT or type is own is DATE:
            return self.constant(cell.replace(" ", "T") if type is DATE else cell)
        if own is None:
            return f"CAST(NULL AS {({NUMBER: 'FLOAT', TRUTH: 'BOOLEAN'}).get(type, 'TEXT')})"
        if type is NUMBER and (number := plain_number(cell, ".")):
            return self.constant(float(number))
        raise self.mismatch(name, own, type)

    def _is_unknown(self, part: s.Expression) -> bool:
        if isinstance(part, s.Call):
            return not (function := function_of(part)).postgresql and not function.aggregate
        return isinstance(part, s.Name) and part.text.casefold() not in self._given
