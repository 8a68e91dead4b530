"""A rule's measures on parts of the new rows, and whether each is worse than expected."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from metricspace.analyses.expectations import draw_measures, outputs_of
from metricspace.analyses.rules import Rule
from metricspace.metrics.decisions import RATES
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Labels
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Rows
from metricspace.stats.bootstrap import draw_means
from metricspace.stats.draws import Draws, Interval, wilson
from metricspace.stats.drift import FEWEST_UNITS, side_of

PREVALENCE = Metric("prevalence", "Prevalence", "threshold", summary="The share of positive rows.")
PREDICTED_POSITIVE = RATES["share flagged"]
_PROPORTIONS = ("ACC", "PRE", "REC", "SPC", "FPR", "npv", PREDICTED_POSITIVE.id, PREVALENCE.id)
_MEANS_OVER_ROWS = ("ACC", "MXE", "BRI", "RMS")


@dataclass(frozen=True)
class Verdict:
    side: int = 0  # 1 if it is better than expected, and −1 if worse
    breaks_bound: bool = False

    def __str__(self) -> str:
        return "worse" if self.side < 0 or self.breaks_bound else "better" * self.side


class Measurer:
    """Measures one rule on any part of the same rows."""

    def __init__(self, rule: Rule, rows: Rows, scores: Scores, metrics: Sequence[Metric]) -> None:
        self.rule, self.rows, self.scores = rule, replace(rows, columns=None), scores
        self.metrics = {metric.id: metric for metric in metrics}
        self._outputs = cache(outputs_of(rule, scores))
        bound = rule.goal.bound if rule.goal else None
        self.bounded = RATES[bound.limited].id if bound else ""
        self.expected = _expected(rule, metrics)
        # These rise and fall with the population, or are best at 0 or 1.
        neutral = (PREVALENCE.id, PREDICTED_POSITIVE.id)
        self.compared = [
            metric.id
            for metric in metrics
            if metric.id in self.expected and metric.id not in neutral and metric.ideal is None
        ]

    @property
    def tests(self) -> int:
        """The number of tests that `judge` makes."""
        return max(len(self.compared) + bool(self.bounded), 1)

    def measure(self, among: Labels, ids: Sequence[str] = ()) -> dict[str, Draws]:
        metrics = [self.metrics[each] for each in ids or self.metrics]
        scored = [metric for metric in metrics if metric is not PREVALENCE]
        draws = draw_measures(self.rows, self._outputs, scored, among)
        if PREVALENCE in metrics:
            share = draw_means(self.rows, self.rows.labels.astype(np.float64), among)
            draws[PREVALENCE.id] = replace(share, step=1 / share.units, lowest=0, highest=1)
        # A predictive value of no rows is 0 by convention, which says nothing about the rule.
        return {m.id: draws[m.id] if draws[m.id].units else draws[m.id] * np.nan for m in metrics}

    def judge(self, among: Labels, draws: Mapping[str, Draws], alpha: float) -> dict[str, Verdict]:
        """Test each measure against its expected value and any bound, each test at `alpha`."""
        verdicts = {}
        for key, own in draws.items():
            side = 0
            if key in self.compared and self._is_comparable(key, among):
                side = self.metrics[key].sign * self.change(key, own, alpha)
            verdicts[key] = Verdict(side, key == self.bounded and self._breaks_bound(own, alpha))
        return verdicts

    def change(self, key: str, draws: Draws, alpha: float) -> int:
        """Give 1 if a measure is shown to have risen, −1 if to have fallen, and otherwise 0."""
        if key not in self.expected:
            return 0
        return side_of(draws, self.expected[key], alpha, self._is_proportion(key))

    def _breaks_bound(self, draws: Draws, alpha: float) -> bool:
        goal = self.rule.goal
        assert goal and goal.bound
        side = side_of(draws, Interval(goal.level, goal.level, goal.level), alpha, True)
        return side == (-1 if goal.bound.is_minimum else 1)

    def _is_proportion(self, key: str) -> bool:
        metric = self.metrics[key]
        is_share = metric.base_id == "ACC" if self.rule.classes else metric.base_id in _PROPORTIONS
        return is_share and metric.factor == 1

    def _is_comparable(self, key: str, among: Labels) -> bool:
        """Whether a measure means the same here. A macro average does not if a class is rare."""
        if not self.rule.classes or self.metrics[key].base_id in _MEANS_OVER_ROWS:
            return True
        assert self.rule.expected
        counts = np.bincount(self.rows.targets[among], minlength=len(self.rule.classes))
        return counts[np.array(self.rule.expected.class_shares) > 0].min() >= FEWEST_UNITS


def _expected(rule: Rule, metrics: Sequence[Metric]) -> dict[str, Interval]:
    """Look up what the rule expects of each measure, under any of its names."""
    if rule.expected is None:
        return {}
    known = {key: each.interval for key, each in rule.expected.by_measure.items()}
    if rule.task.has_threshold and (prevalence := rule.expected.prevalence) is not None:
        ends = wilson(prevalence, rule.expected.units, 1.96)
        known[PREVALENCE.id] = Interval(prevalence, *map(float, ends))
    if rate := known.get("FPR"):
        known.setdefault("SPC", Interval(1 - rate.value, 1 - rate.high, 1 - rate.low))
    keys = {m.id: m.id if m.id in known or m.factor != 1 else m.base_id for m in metrics}
    return {own: known[key] for own, key in keys.items() if key in known}
