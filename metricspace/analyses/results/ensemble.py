"""The result of a search for a mix of models."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from metricspace.analyses.mixing import Gain, Mix
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.scope import Scope
from metricspace.plots.base import PlotlyFigure
from metricspace.plots.ensembles import weights_figure
from metricspace.wording import about


class EnsembleResult(Result):
    def __init__(self, scope: Scope, found: Mix, scores: Mapping[str, float] | None = None) -> None:
        """`scores` are the mix's own on all the test rows, which place it on the map."""
        self.problem, self.mix, self.scores = scope.data.problem.id, found, scores or {}
        models = scope.data.table.models.reindex(found.candidates)[["name", "learner"]].fillna(
            "(deleted)"
        )
        self.names = models["name"].to_dict()
        members = models.assign(weight=pd.Series(found.mean_weights)).query("weight > 0")
        self.members = members.sort_values("weight", ascending=False, kind="stable")
        self.title = f"The members of the mix that is best for {found.metric}"
        self.table, self.summary = self.members.reset_index(names="model"), self._summarize()
        self.rests_on, self.notices = describe(scope, len(models)), found.notes

    @property
    def steps(self) -> pd.DataFrame:
        columns = {"validation": self.mix.validation, "test": self.mix.test}
        return pd.DataFrame(columns).rename_axis("step").reset_index()

    def name(self, given: str) -> str:
        """Name the mix, by default so that it can be told from others."""
        weight, heaviest = self.members[["weight", "name"]].iloc[0]
        usual = f"Mix of {len(self.members)} for {self.mix.metric}, {weight:.0%} {heaviest[:200]}"
        return given.strip() or usual

    def figure(self, width: int = WIDTH) -> PlotlyFigure:
        return weights_figure(self.members)

    def _summarize(self) -> str:
        result, names = self.mix, self.names
        best = f"“{names[result.best_single[0]]}”"
        if len(result.best_single) > 1:
            best = f"the mean of {len(result.best_single)} that share the place"
        folds = len(result.weights)
        sentence = (
            f"The mix has a test {result.metric} of {result.test[-1]:.4f}"
            f"{f' in the mean of {folds} folds' * (folds > 1)}, against "
            f"{result.over_best_single.rival:.4f} for the best single model, {best}: "
            f"{_judged(result.over_best_single)}."
        )
        if abs(result.pooled - result.test[-1]) >= 0.00005:
            sentence += f" Saved, it is scored on all the rows at once: {result.pooled:.4f}."
        if result.over_the_others is None:
            return sentence
        name, weight = names[result.in_question], result.mean_weights[result.in_question]
        if not weight:
            return f"{sentence} The search gave “{name}” no weight."
        return (
            f"{sentence} “{name}” has {weight:.1%} of the weight, and against a mix without it "
            f"brings {_judged(result.over_the_others)}."
        )


def _judged(gain: Gain) -> str:
    if np.isnan(gain.low):
        return f"a change of {gain.gain:+.4f}, on too few rows for an interval"
    if gain.low == gain.high == 0:
        return "a tie"
    reach = max(abs(gain.low), abs(gain.high)) or 1
    digits = int(np.clip(1 - np.floor(np.log10(reach)), 4, 8))
    size, low, high = (
        f"{x:z.{digits}f}".replace("-", "−") for x in (abs(gain.gain), gain.low, gain.high)
    )
    interval = f"(95% interval {low} to {high})"
    if gain.shown:
        return f"a {'gain' if gain.gain > 0 else 'loss'} of {size} {interval}"
    unsure = f"no gain that the data can show {interval}"
    if gain.low > 0 or gain.high < 0:
        unsure = f"a change too near the noise to call {interval}"
    if gain.gain > 0 and np.isfinite(gain.rows_needed):
        needed = about(gain.rows_needed)
        return f"{unsure}; if the {size} seen is real, about {needed} rows would show it"
    return unsure
