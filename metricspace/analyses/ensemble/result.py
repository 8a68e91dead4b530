"""The result of a search for an ensemble."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from metricspace.analyses.ensemble.search import EnsembleSearch, Gain
from metricspace.analyses.result import WIDTH
from metricspace.analyses.rule_result import RuleResult
from metricspace.metrics.registry import Metric
from metricspace.plots.base import PlotlyFigure
from metricspace.plots.ensembles import weights_figure
from metricspace.wording import about, cited, number


@dataclass(kw_only=True, eq=False, repr=False)
class EnsembleResult(RuleResult):
    """A `Result` whose table lists the members, with the rule that deploys the ensemble."""

    problem: str
    name: str
    search: EnsembleSearch
    members: pd.DataFrame  # name, learner and weight by model id, largest weight first

    @property
    def steps(self) -> pd.DataFrame:
        columns = {"validation": self.search.validation, "test": self.search.test}
        return pd.DataFrame(columns).rename_axis("step").reset_index()

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        return weights_figure(self.members)


def default_name(members: pd.DataFrame, metric: Metric) -> str:
    """Name an ensemble after its size, its metric and its largest member."""
    weight, heaviest = members[["weight", "name"]].iloc[0]
    return (
        f"Ensemble of {len(members)} for {metric.in_sentence[:60]}, {weight:.0%} {heaviest[:150]}"
    )


def describe_gains(search: EnsembleSearch, metric: Metric, names: Mapping[str, str]) -> str:
    best = f", {cited(names[search.best_single[0]])}"
    if len(search.best_single) > 1:
        best = f" (averaged over {len(search.best_single)} that tie, or win in different folds)"
    folds = len(search.weights)
    sentence = (
        f"The ensemble's test {metric.in_sentence} is {number(search.test[-1], 4)}"
        f"{f' (mean of {folds} folds)' * (folds > 1)}, against "
        f"{number(search.over_best_single.rival, 4)} for the best single model{best}: "
        f"{_judged(search.over_best_single)}."
    )
    if search.over_the_others is None:
        return sentence
    name, weight = cited(names[search.in_question]), search.mean_weights[search.in_question]
    if not weight:
        return f"{sentence} The search gave {name} no weight."
    return (
        f"{sentence} {name} has {weight:.1%} of the weight, and against an ensemble without it "
        f"gives {_judged(search.over_the_others)}."
    )


def _judged(gain: Gain) -> str:
    if np.isnan(gain.low):
        return f"a change of {gain.gain:+.4f}, on too few rows for an interval"
    if gain.low == gain.high == 0:
        return "a tie"
    reach = max(abs(gain.low), abs(gain.high)) or 1
    digits = int(np.clip(1 - np.floor(np.log10(reach)), 4, 8))
    size, low, high = (number(x, digits) for x in (abs(gain.gain), gain.low, gain.high))
    interval = f"(95% CI {low} to {high})"
    if gain.shown:
        return f"a {'gain' if gain.gain > 0 else 'loss'} of {size} {interval}"
    unsure = f"no significant {'change' if gain.low > 0 or gain.high < 0 else 'gain'} {interval}"
    if gain.gain > 0 and np.isfinite(gain.rows_needed):
        return f"{unsure}; about {about(gain.rows_needed)} rows would show a gain of {size}"
    return unsure
