"""The result of measuring what selecting by one metric loses on another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.analyses.regret import regrets
from metricspace.analyses.results.result import WIDTH, Result, describe
from metricspace.analyses.rounds import OPTIMISTIC
from metricspace.analyses.sampling_error import UNTESTED, SamplingError
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.spoken import spell_out
from metricspace.plots.base import Figure
from metricspace.plots.regrets import regret_heatmap
from metricspace.space.regret import best_to_select_by
from metricspace.stats.draws import Draws
from metricspace.stats.verdicts import judge
from metricspace.wording import listing, significant

SAME_REGRET = 1e-9
MOST_ADVISED = 4  # with more that are as good, it is shorter to name the others


class RegretResult(Result):
    title = "Regret: the normalized test score that is lost by selecting with each metric"

    def __init__(self, scope: Scope, cared_for: Sequence[str] = ()) -> None:
        self._found, self.metrics = regrets(scope), scope.legend
        self.matrix, self.basis = self._found.matrix, self._found.basis
        self.table = self.matrix.reset_index(names="Select by")
        self.rests_on, self.notices = describe(scope, self.basis.models), list(self.basis.notes)
        self._cared_for = cared_for and self.cared_for(cared_for)

    @property  # type: ignore[misc]
    def summary(self) -> str:
        return self.summary_for(self._cared_for)

    def cared_for(self, metrics: Sequence[str]) -> list[str]:
        """Check that these metrics are among the selected. None named means all."""
        if absent := [metric for metric in metrics if metric not in self.matrix]:
            raise UnavailableError(f"Not among the selected metrics: {listing(absent)}.", "metric")
        return list(metrics or self.matrix.columns)

    def advice(self, metrics: Sequence[str] = ()) -> pd.DataFrame:
        ranked = best_to_select_by(self.matrix, self.cared_for(metrics))
        if ranked.empty:
            raise UnavailableError("No metric chooses a model that has a score on all of these.")
        return ranked

    def summary_for(self, cared_for: Sequence[str]) -> str:
        ranked = self.advice(cared_for)
        count = self.matrix.shape[1]
        every = "both metrics" if count == 2 else f"all {count} metrics"
        goal = listing(cared_for) if cared_for else every
        verdict = self._verdict(ranked, self.cared_for(cared_for), goal)
        return spell_out(" ".join([verdict, *self._could_not_compete(ranked)]))

    def _verdict(self, ranked: pd.DataFrame, judges: list[str], goal: str) -> str:
        """Advise only against metrics that are shown to lose more than the best one."""
        error, means, best = self._found.error, ranked["mean"], ranked.iloc[0]
        tied = list(means.index[means - best["mean"] < SAME_REGRET])
        loss = f"{best['mean']:.3f}"
        if len(judges) > 1:
            loss += f" on average, and at worst {best['worst']:.3f}, on {best['worst_on']}"
        least = f"{best.name} loses least: {loss}"
        if len(tied) > 1:
            least = f"{listing(tied)} tie for the least loss: {loss}"
        unsure = f"The data cannot tell which metric to select by, to do well on {goal}"

        if error and not error.beats_chance:
            return f"{unsure}: no chosen model is shown to order the rows better than chance."
        if len(ranked) == 1:
            return f"To do well on {goal}, only {best.name} can select here; it loses {loss}."
        if len(tied) == len(ranked):
            return f"To do well on {goal}, it is a tie: {listing(tied)} each lose {loss}."
        if error is None:
            return f"To do well on {goal}, {least}. But {UNTESTED}."

        leads = self._leads(error, means, judges).drop(tied[1:])
        close = list(leads.index[~leads["shown"]])
        if len(close) == len(leads):
            widest = leads.iloc[-1]
            return (
                f"{unsure}. {least}. The lead of {significant(widest['lead'])} over {widest.name} "
                f"is within noise, and may be up to {significant(widest['possible'])}"
                f"{error.to_settle(widest['growth'])}."
            )
        if len(tied) == 1 and not close:
            return f"To do well on {goal}, select by {best.name}: you lose {loss}."
        if len(close) > MOST_ADVISED:
            worse = listing(list(leads.index[leads["shown"]]))
            return (
                f"To do well on {goal}, do not select by {worse}. {least}. The lead over the other "
                f"{len(close)} is within noise on {error.size:,} {error.unit}."
            )
        *others, last = [*tied, *close]
        within = f" The lead over {listing(close)} is within noise." if close else ""
        return f"To do well on {goal}, select by {', '.join(others)} or {last}. {least}.{within}"

    def _leads(self, error: SamplingError, means: pd.Series, judges: list[str]) -> pd.DataFrame:
        """Judge the first metric's leads among all pairs, since any might have come first."""
        ids = pd.Index(self.metrics)
        chosen = error.draws[ids.get_indexer(means.index)]
        scores = Draws.stack([chosen[:, each] for each in ids.get_indexer(judges)]).mean()
        first, second = np.triu_indices(len(means), 1)
        losses = means.to_numpy()
        found = judge(replace(scores[first] - scores[second], value=losses[second] - losses[first]))
        table = pd.DataFrame(
            {
                "lead": found.value,
                "shown": found.significant,
                "possible": found.value + found.margin,
                "growth": found.growth,
            }
        )
        return table[first == 0].set_axis(means.index[1:])

    def _could_not_compete(self, ranked: pd.DataFrame) -> Iterator[str]:
        lacking, models = self._found.lacking, self.basis.models
        absent = [metric for metric in self.metrics if metric not in ranked.index]
        unscored = [metric for metric in absent if lacking.get(metric) == models]
        idle = [metric for metric in absent if metric not in lacking]
        causes = {
            "undefined here, or the same for every model": idle,
            "no model has a validation score": unscored,
            "the chosen model has no score on part of the goal, as margins have none on "
            "probability metrics": [metric for metric in absent if metric not in idle + unscored],
        }
        for cause, metrics in causes.items():
            if metrics:
                yield f"{listing(metrics)} could not compete ({cause})."
        partly = lacking[(lacking > 0) & lacking.index.isin(ranked.index)]
        for count, own in partly.groupby(partly):
            by = "any metric" if len(own) == len(ranked) else listing(list(own.index))
            yield f"{count:,} of the {models:,} models had no score to be chosen on by {by}."
        if OPTIMISTIC in self.basis.notes:
            yield "The models were picked on these same scores, which flatters every metric."

    def figure(self, width: int = WIDTH) -> Figure:
        return regret_heatmap(self.matrix, self.metrics)
