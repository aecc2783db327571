"""Chooses the method for a quantity, and makes each group's estimator from sums that DuckDB reduces."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from epistemic.falsify.bootstrap_intervals import Bootstrap
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.compared_quantity import Quantity
from epistemic.falsify.estimators import Correlation, OneMean, OneShare, Slope, TwoMeans, TwoShares
from epistemic.falsify.intervals import Estimator
from epistemic.falsify.parsed_clauses import is_overall, looks_back, outermost, refusal
from epistemic.query.language import syntax as s
from epistemic.query.language.functions import FUNCTIONS, NUMBER, TRUTH, is_aggregate

Method = Literal["one mean", "two means", "pairs", "slope", "corr", "bootstrap"]


class ScaledEstimator(NamedTuple):
    """The quantity is `scale` times what the estimator estimates, plus `shift`."""

    estimator: Estimator
    scale: float = 1.0
    shift: float = 0.0


class EstimationPlan:
    """How one quantity is estimated: the figures to ask of each group, and what to make of them."""

    def __init__(self, compiled: CompiledClause, quantity: Quantity) -> None:
        self._compiled, self.quantity = compiled, quantity
        self.method = self._choose_method()
        with compiled.unshown():
            self.value = compiled.compared(quantity.expression, NUMBER)
        self.columns = [compiled.inputs_of(term.call) for term in quantity.terms]
        """For each term of a weighted sum, the columns that it reads."""
        confidence = compiled.clause.confidence
        if confidence and confidence.anytime and self.method not in ("one mean", "pairs"):
            hint = "Pair the two sides, as with `paired by seed`, or leave `anytime` out."
            message = "`anytime` covers one mean, one share, or paired means."
            raise refusal(
                message, quantity.expression, hint if self.method == "two means" else "Leave it out."
            )

    def _choose_method(self) -> Method:
        quantity = self.quantity
        count = len(quantity.terms)
        if quantity.is_of_means and count > 1 and self._compiled.clause.paired_by:
            return "pairs"
        if quantity.is_of_means and count <= 2:
            return "one mean" if count == 1 else "two means"
        function = quantity.terms[0].aggregate.function if count == 1 else None
        return "slope" if function == "slope" else "corr" if function == "corr" else "bootstrap"

    @property
    def outer_aggregates(self) -> list[s.Call]:
        """Those that run over units, without any that reduce one unit's rows."""
        return [
            call for call in outermost(self.quantity.expression, is_aggregate) if isinstance(call, s.Call)
        ]

    @property
    def sampled_columns(self) -> list[str]:
        """For each of those, the column whose values count as its units."""
        return list(dict.fromkeys(columns[0] for columns in self._inputs()))

    @property
    def all_columns(self) -> list[str]:
        """The columns of the units that the quantity is computed from."""
        named = (
            name for each in self._compiled.inputs.values() for name in (*each.of_rows.values(), *each.types)
        )
        return [name for name in named if re.search(rf"\b{name}\b", self.value)]

    def _inputs(self) -> Iterator[list[str]]:
        for term in outermost(
            self.quantity.expression, lambda t: is_aggregate(t) or is_overall(t) or looks_back(t)
        ):
            assert isinstance(term, s.Call)
            for call in outermost(term, is_aggregate):
                yield self._compiled.inputs_of(call if call is term else term._replace(arguments=(call,)))

    @property
    def has_total(self) -> bool:
        """The quantity has a count or a sum, and so depends on how many units there are of each kind."""
        return any(FUNCTIONS[call.function].aggregate == "total" for call in self.outer_aggregates)

    @property
    def unresamplable(self) -> str | None:
        """A function whose error the bootstrap can't estimate, if the quantity has one."""
        names = (call.function for call in self.outer_aggregates)
        return next((name for name in names if FUNCTIONS[name].aggregate == "extreme"), None)

    def figures(self) -> dict[str, str]:
        """The aggregates to compute for each group, by name. An infinite value gives no variance."""
        figures = {"estimate": self.value}
        if self.method == "bootstrap":
            return figures | {"units": f"least({', '.join(f'count({c})' for c in self.sampled_columns)})"}
        if self.method in ("slope", "corr"):
            y, x = map(_finite, self.columns[0])
            count = f"regr_count({y}, {x})"
            sums = {"xx": f"regr_sxx({y}, {x})", "yy": f"regr_syy({y}, {x})", "xy": f"regr_sxy({y}, {x})"}
            return figures | {"units": count} | sums
        sides = [columns[0] for columns in self.columns]
        if self.method == "pairs":
            weighted = (
                f"{term.weight!r}::DOUBLE * {x}" for term, x in zip(self.quantity.terms, sides, strict=True)
            )
            figures["magnitude"] = f"greatest({', '.join(f'max(abs({x}))' for x in sides)})"
            sides = [f"({' + '.join(weighted)})"]
        if self.method == "two means":
            figures["shared_covariance"] = f"covar_samp({_finite(sides[0])}, {_finite(sides[1])})"
            figures["shared_units"] = f"count({sides[0]} + {sides[1]})"
        for n, x in enumerate(sides):
            figures |= {
                f"count{n}": f"count({x})",
                f"mean{n}": f"avg({x})",
                f"variance{n}": f"var_samp({_finite(x)})",
                f"binary{n}": f"bool_and({x} = 0 OR {x} = 1)",
            }
        return figures

    def estimator(self, group: Mapping[str, Any], resampled: Sequence[float] = ()) -> ScaledEstimator:
        """`group` has the `figures`. `resampled` is for the bootstrap."""
        weights, offset = [term.weight for term in self.quantity.terms], self.quantity.offset
        if self.method == "bootstrap":
            return ScaledEstimator(self.bootstrap(group, resampled))
        if self.method in ("slope", "corr"):
            sums = (0.0 if group["estimate"] is None else group[name] or 0.0 for name in ("xx", "yy", "xy"))
            method = Slope if self.method == "slope" else Correlation
            return ScaledEstimator(method(group["units"], *sums), weights[0], offset)
        if self.method == "pairs":
            return ScaledEstimator(_mean(group, 0, magnitude=group["magnitude"] or 0.0), shift=offset)
        shares = self._are_shares(group)
        if self.method == "one mean":
            return ScaledEstimator(_share(group, 0) if shares else _mean(group, 0), weights[0], offset)
        if shares and weights[0] == -weights[1]:
            return ScaledEstimator(TwoShares(_share(group, 0), _share(group, 1)), weights[0], offset)
        return ScaledEstimator(
            TwoMeans(_mean(group, 0, weights[0]), _mean(group, 1, -weights[1])), shift=offset
        )

    def bootstrap(self, group: Mapping[str, Any], resampled: Sequence[float] = ()) -> Bootstrap:
        calls = self.outer_aggregates
        fractions = [a.value for call in calls for a in call.arguments[1:] if isinstance(a, s.Constant)]
        return Bootstrap(
            group["units"],
            math.nan if group["estimate"] is None else group["estimate"],
            resampled,
            quantile=max(map(float, fractions), key=lambda fraction: abs(fraction - 0.5), default=0.5),
            uses_spread=any(call.function == "std" for call in calls),
        )

    def _are_shares(self, group: Mapping[str, Any]) -> bool:
        """Truths are. So are numbers that are all 0 or 1, if both occur."""
        sides = range(len(self.columns))
        arguments = (term.aggregate.arguments[0] for term in self.quantity.terms)
        truths = all(self._compiled.natural_type(argument) is TRUTH for argument in arguments)
        binary = all(group[f"binary{n}"] is not False for n in sides)
        return binary and (truths or any(group[f"variance{n}"] for n in sides))


def _finite(column: str) -> str:
    return f"CASE WHEN isfinite({column}) THEN {column} END"


def _mean(group: Mapping[str, Any], side: int, weight: float = 1.0, magnitude: float = 0.0) -> OneMean:
    mean, variance = group[f"mean{side}"], group[f"variance{side}"] or 0.0
    return OneMean(
        group[f"count{side}"], math.nan if mean is None else weight * mean, weight**2 * variance, magnitude
    )


def _share(group: Mapping[str, Any], side: int) -> OneShare:
    count = group[f"count{side}"]
    return OneShare(count, round(count * (group[f"mean{side}"] or 0)))
