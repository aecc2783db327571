"""The trials of a clause with `confidence`: each group's outcome comes from its interval."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from epistemic.falsify import bootstrap
from epistemic.falsify.clause_compiler import CompiledClause
from epistemic.falsify.compared_quantity import comparison_in, quantity_of
from epistemic.falsify.group_estimators import EstimationPlan, ScaledEstimator
from epistemic.falsify.interval_decisions import Comparison, corrected_level, decide
from epistemic.falsify.intervals import Estimator
from epistemic.falsify.parsed_clauses import is_overall
from epistemic.falsify.trial_counting import Trials, as_json
from epistemic.falsify.verdicts import Estimate
from epistemic.model.diagnostics import EpistemicError
from epistemic.model.text import counted

MOST_GROUPS = 10_000


class EstimatedTrials(Trials):
    """An inconclusive group, or one beyond the scope, has no outcome and so is no trial."""

    def __init__(self, compiled: CompiledClause, scope: str | None = None) -> None:
        super().__init__(compiled, scope)
        clause = compiled.clause
        assert clause.confidence and clause.outcome
        self.confidence = clause.confidence
        estimated, self.boundary = comparison_in(clause.outcome, compiled)
        self.plan = EstimationPlan(compiled, quantity_of(estimated, compiled))
        self.figures = self.plan.figures()
        self.estimates: list[Estimate] = []
        self.comparisons: list[Comparison] = []
        self.groups: list[dict[str, Any]] = []
        """These three are in step, and are filled when `sql` is first used."""

    @cached_property
    def _compared(self) -> str:
        """The table of groups, before their outcomes are known. This fills `groups` and `comparisons`."""
        table = self._table(self.figures)
        self.groups = [group for group in self._groups(table) if not self._is_its_own_baseline(group)]
        self.comparisons = [
            Comparison(estimator, self.boundary._replace(scale=scale, shift=shift))
            for estimator, scale, shift in self._estimators(table)
        ]
        return table

    def is_clear(self) -> bool:
        """Whether an outer interval decides every group. That is quicker to find than `estimates`."""
        _ = self._compared
        level = corrected_level(self.confidence.level, len(self.groups))
        return all(
            boundary.outcome(estimator.outer_interval(level)) != "inconclusive"
            for estimator, boundary in self.comparisons
        )

    @cached_property
    def sql(self) -> str:
        table = self._compared
        self.estimates = list(map(self._estimate, self.groups, self.comparisons))
        outcomes = ""
        for outcome, truth in (("falsified", "true"), ("survived", "false")):
            pairs = zip(self.groups, self.estimates, strict=True)
            if rows := [str(group["rowid"]) for group, estimate in pairs if estimate.outcome == outcome]:
                outcomes += f"WHEN rowid IN ({', '.join(rows)}) THEN {truth} "
        self.database.rows(f"UPDATE {table} SET outcome = {f'CASE {outcomes}END' if outcomes else 'NULL'}")
        return table

    def _groups(self, table: str) -> list[dict[str, Any]]:
        keys = self.stages.keys[1:]
        names = ["rowid", *self.figures, *(f"v{n}" for n in range(len(keys)))]
        order = f"ORDER BY {', '.join(keys)}" if self.compiled.clause.steps_are_groups else "ORDER BY r"
        rows = self.database.rows(
            f"SELECT {', '.join(names)} FROM {table} WHERE inside AND trial {order} LIMIT {MOST_GROUPS + 1}"
        )
        if len(rows) > MOST_GROUPS:
            message = f"`confidence` is for up to {MOST_GROUPS:,} groups, and there are more."
            raise EpistemicError(
                "past-limit", message, "If they are repeats, write `over` in place of `per`."
            )
        return [dict(zip(names, row, strict=True)) for row in rows]

    def _is_its_own_baseline(self, group: Mapping[str, Any]) -> bool:
        """Whether the group has just the rows that `overall(…)` takes, and so is compared with itself."""
        quantity = self.plan.quantity
        if not any(is_overall(term.call) for term in quantity.terms) or not quantity.is_of_means:
            return False
        if self.plan.method == "pairs":
            return bool(group["count0"]) and group["mean0"] == 0 and not group["variance0"]
        return self.plan.method == "two means" and all(
            math.isclose(group[f"{name}0"] or 0, group[f"{name}1"] or 0, rel_tol=1e-12)
            for name in ("count", "mean", "variance")
        )

    def _estimators(self, table: str) -> list[ScaledEstimator]:
        plan = self.plan
        if plan.method != "bootstrap" or plan.unresamplable:
            return [plan.estimator(group) for group in self.groups]
        units, found = self.database.fresh_name("units"), []
        self.database.rows(f"CREATE TABLE {units} AS SELECT * FROM {self.stages.units()} WHERE inside")
        for group in self.groups:
            unsampled = plan.bootstrap(group)
            if unsampled.count >= unsampled.fewest_units and math.isfinite(unsampled.value):
                own = f"(SELECT * FROM {table} WHERE rowid = {group['rowid']})"
                own = f"(SELECT * FROM {units} SEMI JOIN {own} USING ({', '.join(self.stages.keys)}))"
                resampled = bootstrap.resample(
                    self.database, plan, own, unsampled, len(self.groups), self.confidence.level
                )
                found.append(plan.estimator(group, resampled))
            else:
                found.append(plan.estimator(group))
        self.database.rows(f"DROP TABLE {units}")
        return found

    def _estimate(self, group: Mapping[str, Any], comparison: Comparison) -> Estimate:
        (estimator, boundary), anytime = comparison, self.confidence.anytime
        decision = decide(comparison, self.confidence.level, groups=len(self.groups), anytime=anytime)
        low, high = boundary.rescaled(decision.interval) if decision.interval else (None, None)
        value = group["estimate"]
        return Estimate(
            group={key.name.text: as_json(group[f"v{n}"]) for n, key in enumerate(self.compiled.groups)},
            value=value if value is not None and math.isfinite(value) else None,
            low=low,
            high=high,
            units=estimator.units,
            method="none"
            if self.plan.unresamplable
            else (anytime and estimator.anytime_method) or estimator.method,
            outcome=decision.outcome,
            needed=None if self.plan.unresamplable else decision.needed,
            reason=None if decision.interval else self._why_no_interval(estimator),
        )

    def _why_no_interval(self, estimator: Estimator) -> str:
        if function := self.plan.unresamplable:
            return f"the error of `{function}` can't be estimated"
        if not estimator.units:
            return "no unit has the values that it needs"
        if estimator.units < estimator.fewest_units:
            return f"{estimator.method} needs at least {estimator.fewest_units} units"
        if not math.isfinite(estimator.value):
            return "it has no finite value"
        if self.confidence.anytime and estimator.interval(self.confidence.level):
            return f"{counted(estimator.units, 'unit')} are too few for an anytime interval"
        if getattr(estimator, "resampled", None) == []:
            return f"a bootstrap would take more than {bootstrap.MOST_DRAWS:,} draws"
        return "the values show no noise to estimate"


def trials_of(compiled: CompiledClause) -> Trials:
    return EstimatedTrials(compiled) if compiled.clause.confidence else Trials(compiled)
