"""What a rule is expected to attain on new data, and how to measure the same on any rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from metricspace.metrics.decisions import RATES
from metricspace.metrics.goals import Goal
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Labels, Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores, interpret
from metricspace.stats.bootstrap import draw
from metricspace.stats.draws import Draws, Interval
from metricspace.tasks.objective import Judged, metric_input

if TYPE_CHECKING:
    from metricspace.analyses.rules import Rule

# Gives a rule's predicted labels, scores or probabilities on some rows.
Outputs = Callable[[Judged], ModelScores]


@dataclass(frozen=True)
class Estimate:
    """A measure's expected value, with its 95% interval and its standard error."""

    measure: str  # a metric's id
    value: float
    low: float
    high: float
    error: float

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)


@dataclass(frozen=True)
class Expectations:
    """A rule's measures on rows that it was not fitted to, and what those rows were."""

    estimates: tuple[Estimate, ...]
    rows: int
    units: float  # the effective number of independent rows or groups
    class_shares: tuple[float, ...]  # by weight; for binary, negative and then positive
    is_weighted: bool
    method: str  # "test set" or "cross-validation"

    @property
    def prevalence(self) -> float | None:
        return self.class_shares[1] if len(self.class_shares) == 2 else None

    @property
    def by_measure(self) -> dict[str, Estimate]:
        return {each.measure: each for each in self.estimates}

    @classmethod
    def of(
        cls, rows: Rows, outputs: Outputs, metrics: Sequence[Metric], method: str = "test set"
    ) -> "Expectations":
        """Estimate each measure that is defined on these rows."""
        estimates = [
            Estimate(key, **vars(draws.interval()), error=float(draws.error))
            for key, draws in draw_measures(rows, outputs, metrics).items()
        ]
        shares = rows.size.class_shares or (1 - rows.positive_rate, rows.positive_rate)
        return cls(
            tuple(each for each in estimates if math.isfinite(each.low + each.high + each.error)),
            rows.size.rows,
            float(rows.effective_units()),
            shares,
            rows.size.is_weighted,
            method,
        )

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        measures = {each.pop("measure"): each for each in fields.pop("estimates")}
        shares = {"class_shares": list(self.class_shares), "prevalence": self.prevalence}
        return fields | shares | {"measures": measures}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Expectations":
        estimates = [
            Estimate(key, *(float(each[end]) for end in ("value", "low", "high", "error")))
            for key, each in fields["measures"].items()
        ]
        return cls(
            tuple(estimates),
            int(fields["rows"]),
            float(fields["units"]),
            tuple(map(float, fields["class_shares"])),
            bool(fields["is_weighted"]),
            str(fields["method"]),
        )


def measures_of(rule: "Rule", registry: Registry | None = None) -> list[Metric]:
    """List what a rule is judged by: its goal's measure first, and then the usual ones.

    A goal's metric that is not in `registry`, by default the standard one, is left out.
    """
    registry, goal = registry or rule.task.standard, rule.goal or Goal()
    usual = rule.task.rule_measures(registry, rule.gives_only_labels)
    if goal.kind == "metric":
        own = registry.get(goal.metric) if rule.goal else None
    else:
        own = RATES[goal.bound.maximized] if goal.bound else goal.costs.metric
    return list({each.id: each for each in (own, *usual) if each}.values())


def outputs_of(rule: "Rule", scores: Scores, rules: Rules = Rules()) -> Outputs:  # noqa: B008
    """Apply a rule to its model's scores, as `Rule.scores` gives them."""

    def outputs(judged: Judged) -> ModelScores:
        if judged == "labels":
            return rule.task.as_decided(scores, rule.threshold, rules)
        is_calibrated = judged == "probabilities" and not rule.gives_only_labels
        return interpret(rule.probabilities(scores) if is_calibrated else scores, rules)

    return outputs


def draw_measures(
    rows: Rows, outputs: Outputs, metrics: Sequence[Metric], among: Labels | None = None
) -> dict[str, Draws]:
    """Score and resample each metric, by id, on the kind of output that it reads.

    `among` is a mask of the rows to use, by default all.
    """
    draws: dict[str, Draws] = {}
    for judged in dict.fromkeys(map(metric_input, metrics)):
        alike = [each for each in metrics if metric_input(each) == judged]
        drawn = draw(rows, [outputs(judged)], alike, among)[0]
        draws |= {metric.id: drawn[place] for place, metric in enumerate(alike)}
    return {metric.id: draws[metric.id] for metric in metrics}
