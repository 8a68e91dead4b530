"""What do the hierarchical metrics tell that accuracy does not?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from metricspace.analyses.multiclass_map import bundled
from metricspace.analyses.populations import population
from metricspace.analyses.regret.matrix import SAME_REGRET
from metricspace.analyses.result import WIDTH, Result, with_names
from metricspace.analyses.scope import Scope
from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.standard import HIERARCHICAL, MULTICLASS_METRICS
from metricspace.metrics.ranking import Floats
from metricspace.plots.base import Figure
from metricspace.plots.multiclass import hierarchy_figure
from metricspace.problems.problem_data import ProblemData
from metricspace.space.population import oriented
from metricspace.space.regret import regret
from metricspace.space.trials import trial
from metricspace.stats.draws import TAILS
from metricspace.wording import listing, number

RESAMPLES = 200
METHOD = (
    "A metric's residual is what remains after regressing its ranks on those of accuracy. The "
    "residuals on the validation and test sets are uncorrelated if they are noise. The intervals "
    "come from resampling whole learners."
)


@dataclass(kw_only=True, eq=False, repr=False)
class HierarchyResult(Result):
    def figure(self, width: int = WIDTH) -> Figure:
        return hierarchy_figure(self._for_reading())

    def _for_reading(self) -> pd.DataFrame:
        return with_names(self.table, MULTICLASS_METRICS)


def run(scope: Scope) -> HierarchyResult:
    """Compare the hierarchical metrics with accuracy on the bundled problems."""
    table = _beyond_accuracy(bundled(scope, True).stored)
    by_problem = table.groupby("problem", sort=False)
    models = by_problem["models"].first()
    return HierarchyResult(
        title="What the hierarchical metrics tell that accuracy does not",
        summary=" ".join(_on_problem(*each) for each in by_problem),
        table=table,
        rests_on=f"{models.sum():,} models on {listing(list(models.index))}.",
        notices=[_on_selecting(table), METHOD],
    )


def _beyond_accuracy(problems: tuple[ProblemData, ...]) -> pd.DataFrame:
    """Measure, on each problem with a hierarchy, what its metrics tell that accuracy does not.

    There is one row per problem and metric. `agreement` is its rank correlation with accuracy on
    the test set, and `carried_over` the correlation of its residuals (see METHOD). Both have a
    `_low` and a `_high`. `by_accuracy` and `by_itself` are the regrets of selecting by each.
    """
    metrics, tables = MULTICLASS_METRICS.select(["ACC", *HIERARCHICAL]), []
    for data in (data for data in problems if data.problem.rules.hierarchy):
        everyone = population(data, metrics)
        regrets = regret([trial(everyone, metrics)])
        splits = (everyone.validation, everyone.test)
        scores = np.stack([oriented(split, metrics) for split in splits], axis=1)
        kept = everyone.members & ~np.isnan(scores).any(axis=(1, 2))
        scores, learners = scores[kept], pd.factorize(everyone.models["learner"][kept])[0]
        count, random = learners.max() + 1, np.random.default_rng(0)
        times = random.multinomial(count, [1 / count] * count, RESAMPLES)
        draws = [_against_accuracy(np.repeat(scores, each[learners], axis=0)) for each in times]
        table = pd.DataFrame({"problem": data.problem.name, "metric": HIERARCHICAL})
        ends = np.nanquantile(draws, TAILS, axis=0)
        for name, *values in zip(
            ("agreement", "carried_over"), _against_accuracy(scores), *ends, strict=True
        ):
            table[[name, f"{name}_low", f"{name}_high"]] = np.transpose(values)
        table["by_accuracy"] = regrets.reindex(columns=HIERARCHICAL).loc["ACC"].to_numpy()
        table["by_itself"] = (
            regrets.reindex(HIERARCHICAL, columns=HIERARCHICAL).to_numpy().diagonal()
        )
        tables.append(table.assign(models=len(scores)))
    if not tables:
        raise UnavailableError("None of these problems has a hierarchy.")
    return pd.concat(tables, ignore_index=True)


@np.errstate(divide="ignore", invalid="ignore")
def _against_accuracy(scores: Floats) -> Floats:
    """Compute `agreement` and `carried_over` for each metric after the first, which is accuracy.

    `scores` is models × (validation, test) × metrics.
    """
    ranks = rankdata(scores, axis=0)
    ranks -= ranks.mean(axis=0)
    accuracy, others = ranks[:, :, 0], ranks[:, :, 1:]
    # Cubics in both splits' accuracy, so that a curved relation does not pass for something more.
    known = np.column_stack([(accuracy / len(ranks)) ** power for power in range(4)])
    flat = others.reshape(len(ranks), -1)
    rest = (flat - known @ np.linalg.lstsq(known, flat)[0]).reshape(others.shape)
    rest[:, np.abs(rest).max(axis=0) < 1e-6] = 0

    def correlation(first: Floats, second: Floats) -> Floats:
        sizes = np.linalg.norm(first, axis=0) * np.linalg.norm(second, axis=0)
        return np.where(sizes > 0, (first * second).sum(axis=0) / sizes, 0)

    return np.array(
        [correlation(accuracy[:, 1:], others[:, 1]), correlation(rest[:, 0], rest[:, 1])]
    )


def _on_problem(name: str, own: pd.DataFrame) -> str:
    ends = own["agreement"].min(), own["agreement"].max()
    span = " to ".join(dict.fromkeys(number(each, 2) for each in ends))
    real = [
        MULTICLASS_METRICS[key].in_sentence for key in own["metric"][own["carried_over_low"] > 0]
    ]
    if len(real) == len(own):
        adds = "each adds significant information"
    else:
        adds = f"{listing(real) or 'none'} add{'s' * (len(real) < 2)} significant information"
    return f"On {name}, the hierarchical metrics correlate with accuracy at {span}, and {adds}."


def _on_selecting(table: pd.DataFrame) -> str:
    gains = table[table["by_accuracy"] - table["by_itself"] > SAME_REGRET]
    cases = [
        f"{MULTICLASS_METRICS[row.metric].in_sentence} on {row.problem} "
        f"(regret {row.by_itself:.2f} "
        f"against {row.by_accuracy:.2f})"
        for row in gains.itertuples()
    ]
    which = f": {listing(cases)}" if cases else ""
    return (
        "On this one split, selecting by the metric itself beats selecting by accuracy in "
        f"{len(cases)} of {len(table)} cases{which}."
    )
