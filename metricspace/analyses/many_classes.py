"""What 2004 left open: the metric space of many classes, and of hierarchies."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from metricspace.analyses.metric_map import measure_distances, oriented_map, uncertainty
from metricspace.analyses.populations import population
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.multiclass.standard import HIERARCHICAL, MANY_CLASSES
from metricspace.metrics.ranking import Floats
from metricspace.problems.problem_data import ProblemData
from metricspace.space.correlation import between_pairs
from metricspace.space.population import oriented
from metricspace.space.regret import regret
from metricspace.space.trials import trial
from metricspace.space.two_samples import permutation_p
from metricspace.stats.intervals import TAILS

TASKS = ("Two classes", "Many classes")
RESAMPLES = 200


@dataclass(frozen=True)
class TwoMaps:
    points: pd.DataFrame  # (task, metric) × (x, y)
    regions: pd.DataFrame | None  # of the many-class map
    pairs: pd.DataFrame  # by pair of metrics: a distance a task, and the p of their difference
    agreement: tuple[float, float, float]  # the correlation of those distances, and its interval
    models: tuple[int, ...]  # by task
    problems: tuple[int, ...]


def bundled(scope: Scope, many_classes: bool) -> Scope:
    """Cover one task's bundled study with the ten metrics, in the selected scaling."""
    if not (problems := scope.study(many_classes)):
        raise UnavailableError("This needs the bundled study, which this copy lacks.")
    scaling, floor = scope.selection.scaling, scope.selection.floor
    selection = Selection(scaling=scaling, floor=floor, many_classes=many_classes)
    return replace(scope, stored=problems, selection=selection)


def two_maps(scope: Scope) -> TwoMaps:
    """Lay the bundled study's two maps over each other. Problems are the units of every test."""
    found = [measure_distances(bundled(scope, many)) for many in (False, True)]
    maps = [oriented_map(scope, each.distances) for each in found]
    pairs = pd.DataFrame(
        {task: between_pairs(each.distances) for task, each in zip(TASKS, found, strict=True)}
    )
    two, many = (
        np.array([between_pairs(own).reindex(pairs.index) for own in each.by_problem.values()])
        for each in found
    )
    random = np.random.default_rng(0)

    def resampled(distances: Floats) -> Floats:
        return np.sqrt(np.mean(random.choice(distances, len(distances)) ** 2, axis=0))

    draws = [np.corrcoef(resampled(two), resampled(many))[0, 1] for _ in range(5 * RESAMPLES)]
    low, high = np.quantile(draws, TAILS)
    return TwoMaps(
        pd.concat(maps, keys=TASKS, names=["task", "metric"]),
        uncertainty(found[1].by_group, maps[1]),
        pairs.assign(p=permutation_p(two, many)),
        (pairs.corr().to_numpy()[0, 1], low, high),
        tuple(each.basis.models for each in found),
        (len(two), len(many)),
    )


def beyond_accuracy(problems: tuple[ProblemData, ...]) -> pd.DataFrame:
    """Measure, on each problem with a hierarchy, what its metrics tell that accuracy does not.

    A row a problem and metric. `agreement` is its rank correlation with accuracy on the test rows.
    `carried_over` correlates what accuracy leaves unexplained of it on the validation rows with
    the same on the test rows: it is 0 if that is noise. Both have `_low` and `_high`, from
    resampling whole learners. `by_accuracy` and `by_itself` are the regrets of selecting so.
    """
    metrics, tables = MANY_CLASSES.select(["ACC", *HIERARCHICAL]), []
    for data in (each for each in problems if each.problem.rules.hierarchy):
        everyone = population(data, metrics)
        regrets = regret([trial(everyone, metrics)])
        splits = (everyone.validation, everyone.test)
        scores = np.stack([oriented(each, metrics) for each in splits], axis=1)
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
    """From models × (validation, test) × (accuracy, others): both figures × the other metrics."""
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
