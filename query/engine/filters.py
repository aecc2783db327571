"""Expressions over entries, where a bare word may be a value and a mistyped value is an error."""

import json
import re

from epistemic.importers.evidence.cell_types import TRUE_WORDS
from epistemic.model.diagnostics import EpistemicError, did_you_mean
from epistemic.model.fields import MARKDOWN_FIELDS, YAML_FIELDS, Shape, field_name
from epistemic.model.ids import index_key
from epistemic.model.kinds import KINDS, NODE_TYPES
from epistemic.model.status import PROVENANCES, STANDINGS, STATUSES
from epistemic.model.text import one_line
from epistemic.query.engine.entry_names import EarlierView, entries_named
from epistemic.query.engine.expressions import StoreCompiler
from epistemic.query.engine.field_sql import Fields, TypedSql
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import DATE, NUMBER, TEXT, TRUTH, ValueType
from epistemic.store.database import Bindings
from epistemic.store.view import View

_LINKS = {f.name: f for f in (*MARKDOWN_FIELDS, *YAML_FIELDS) if f.link and f.shape is Shape.IDS}
_CHOICES: dict[str, tuple[str, ...]] = {
    "status": STATUSES,
    "provenance": PROVENANCES,
    "kind": tuple(KINDS),
    "type": NODE_TYPES,
}


class Filter(StoreCompiler):
    date_pattern = re.compile(r"\d{4}-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d)?)?)?")  # a month, too

    def __init__(self, view: View, bind: Bindings) -> None:
        self.view = view
        self.fields = Fields(view, bind)
        self.choices: dict[str, tuple[str, ...]] = _CHOICES | {"standing": STANDINGS}
        """The values that a field may be asked for even if no entry has them."""
        if isinstance(view, EarlierView):
            self.choices["status"] += ("unknown",)
        self.field = self.fields.term
        super().__init__(view.db, bind)

    def term(self, expression: s.Expression) -> TypedSql:
        if isinstance(expression, s.Name):
            return self.field(expression)
        return TypedSql(self.sql(expression, type := self.natural_type(expression)), type)

    def usual_type(self, name: s.Name) -> ValueType:
        return self.field(name).type

    def name(self, name: s.Name, type: ValueType) -> str:
        """A field's text is a number, a truth or a date where it spells one."""
        term = self.field(name)
        if term.type is type:
            return f"CAST({term.sql} AS FLOAT)" if type is NUMBER else term.sql
        if term.type is not TEXT or (type is NUMBER and term.field in ("id", "kind", "status")):
            raise self.mismatch(name, term.type, type)
        if type is TRUTH:
            return f"({self.db.call('fold', term.sql)} IN {TRUE_WORDS})"
        return f"replace({term.sql}, ' ', 'T')" if type is DATE else self.db.call("number", term.sql)

    def operation(self, term: s.Operation) -> str:
        """A bare word on the right is a value, unless the left is one, as in `1 < depth`."""
        if term.operator in (*s.COMPARISONS, "contains"):
            left, right = term.operands
            if isinstance(right, s.Name) and not right.bracketed and not isinstance(left, s.Constant):
                term = term._replace(operands=(left, s.Constant(right.text, right.text, right.span)))
        return super().operation(term)

    def comparison(self, operator: str, left: s.Expression, right: s.Expression) -> str:
        if isinstance(left, s.Constant) and isinstance(right, s.Name):
            return self.comparison(s.MIRRORED[operator], right, left)
        if isinstance(left, s.Name) and isinstance(right, s.Constant):
            return self._field_comparison(operator, left, right)
        sql = super().comparison(operator, left, right)
        if isinstance(left, s.Name) and self.shared_type(operator, left, right) is TEXT:
            x, y = (self.db.call("number", self.sql(side, TEXT)) for side in (left, right))
            return f"coalesce({x} {operator} {y}, {sql})"
        return sql

    def _field_comparison(self, operator: str, left: s.Name, right: s.Constant) -> str:
        if operator == "=" and field_name(left.text) == "standing":
            return f"({self.fields.standing.has(self.checked('standing', right))})"
        term, equality = self.field(left), operator in ("=", "!=")
        if term.field == "id" and equality:
            serials = [head.serial for head in entries_named(self.view, right, in_one_ara=False)]
            test = self.db.among("e.serial", serials, self.bind)
        elif term.field == "id":
            return f"(e.key {operator} {self.bind(index_key(right.text))})"
        elif term.field == "tags" and equality:
            test = self.tagged([right])
        elif term.field in _LINKS and equality:
            test = self._listing(term.field, right, self._text_comparison("=", left, right))
        elif term.field in self.choices and equality:
            test = f"{term.sql} = {self.bind(self.checked(term.field, right))}"
        elif term.type is NUMBER and isinstance(right.value, str):
            hint = f"If it is a field, write [{right.text}]."
            raise EpistemicError(
                "type-error", f"{left.text} is a number, and this is text.", hint, span=right.span
            )
        else:
            return self._text_comparison(operator, left, right)
        return f"({test})" if operator == "=" else f"(NOT {test})"

    def _text_comparison(self, operator: str, left: s.Name, right: s.Constant) -> str:
        """`010` keeps its spelling, and a list equals each of its members."""
        term = self.field(left)
        if term.type is TEXT and re.match(r"0\d", right.text):
            right = right._replace(value=right.text)
        if not term.listed or operator not in ("=", "!=") or self.shared_type("=", left, right) is not TEXT:
            return super().comparison(operator, left, right)
        quoted = self.constant(json.dumps(right.text.lower(), ensure_ascii=False))
        is_member = f"substr({term.sql}, 1, 1) = '[' AND {self.contains(self.compared(left, TEXT), quoted)}"
        equal = f"({super().comparison('=', left, right)} OR {is_member})"
        return equal if operator == "=" else f"(NOT {equal})"

    def _listing(self, name: str, id: s.Constant, as_written: str) -> str:
        """`dependencies = c6` finds C06, and an id that dangles is found as it is written."""
        field = _LINKS[name]
        try:
            named = [head.serial for head in entries_named(self.view, id, in_one_ara=False)]
        except EpistemicError:
            present = self.view.present if isinstance(self.view, EarlierView) else self.view
            if present.references_to(id.text):
                return as_written
            raise
        types = [str(field.link)]
        links = (
            self.view.links(types, sources=named) if field.inverse else self.view.links(types, targets=named)
        )
        return self.db.among(
            "e.serial", (link.target if field.inverse else link.source for link in links), self.bind
        )

    def tagged(self, tags: list[s.Constant]) -> str:
        listed = ", ".join(self.bind(tag.text.lower()) for tag in tags)
        in_view = self.view.with_upstream().scope("t", self.bind)
        return f"e.serial IN (SELECT t.serial FROM tag AS t WHERE {in_view} AND t.tag IN ({listed}))"

    def in_use(self, field: str) -> list[str]:
        """The values that entries have. Under `as of`, a status of today may be asked for too."""
        view = self.view
        later = view.present.values_of(field) if field == "status" and isinstance(view, EarlierView) else []
        return list(dict.fromkeys([*view.values_of(field), *later]))

    def checked(self, field: str, constant: s.Constant) -> str:
        value = field_name(constant.text) if field in ("type", "kind") else one_line(constant.text.casefold())
        if value in self.choices[field]:
            return value
        in_use = self.in_use(field) if field in _CHOICES else []
        if value in in_use:
            return value
        choices = list(dict.fromkeys([*in_use, *self.choices[field]]))
        hint = did_you_mean(value, choices, f"It may be {', '.join(choices[:12])}.")
        raise EpistemicError(
            f"unknown-{field}", f"no entry has the {field} `{constant.text}`.", hint, span=constant.span
        )
