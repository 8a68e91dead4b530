"""Can I design a better metric? Trying a blend, and searching for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.metric_map import oriented_map
from metricspace.analyses.rounds import scored_rounds
from metricspace.analyses.samples import Basis
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.blends import blend, can_blend, to_unit
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.metrics.standard import STANDARD
from metricspace.space.blend_search import blend_regrets, candidate_weights, least_worst
from metricspace.space.correlation import correlate
from metricspace.space.distances import metric_distances, without_gaps
from metricspace.space.population import Population, oriented
from metricspace.space.regret import regret
from metricspace.space.scaling import scale
from metricspace.space.trials import trial

DRAFT = "Your blend"  # no saved metric's id has a space
RIVALS = ("SAR", "RMS")

Weights = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Design:
    blend: Metric  # without its code
    points: pd.DataFrame  # the metric map, with the blend on it
    correlations: pd.DataFrame  # the blend and its rivals × the selected metrics
    regrets: pd.DataFrame  # likewise; rows choose
    basis: Basis


@dataclass(frozen=True)
class Search:
    weights: Weights
    regrets: pd.DataFrame  # the found blend and its rivals × metrics, on problems left out
    how: str


def blendable(scope: Scope) -> list[Metric]:
    return [m for m in scope.metrics if can_blend(m) and m.id != "SAR"]


def design(scope: Scope, weights: Weights) -> Design:
    """Place a blend on the map, and measure its correlations and its regret."""
    draft = blend(DRAFT, DRAFT, dict(weights), scope.registry)
    judges, selection = scope.metrics, scope.selection
    needed = _with_rivals(scope, [part.id for part, _ in draft.parts])
    rivals = scope.registry.select(rival for rival in RIVALS if rival in needed.selection.metrics)
    metrics = list(dict.fromkeys([*judges, *rivals, draft]))

    found = scored_rounds(needed)
    scaled, raw = [], []
    for everyone in found.whole:
        everyone, selected = everyone.with_blend(draft), everyone.of_learners(selection.learners)
        values = scale(everyone, [*judges, draft], selection.scaling, selection.floor).values
        scaled.append(values[selected])
        raw.append(oriented(everyone.test, metrics)[selected])
    distances = without_gaps(metric_distances(scaled))
    if DRAFT not in distances:
        raise UnavailableError("This blend is undefined here, or the same for every model.")

    blended = [each.with_blend(draft) for each in found.populations]
    trials = replace(found, populations=blended).trials(metrics, selection)
    shown = {
        "index": [DRAFT, *(rival.id for rival in rivals)],
        "columns": [judge.id for judge in judges if judge.id in distances],
    }
    points = oriented_map(scope, distances)
    return Design(
        replace(draft, compute=None, parts=()),
        points,
        correlate(raw).reindex(**shown),
        regret(trials).reindex(**shown),
        found.basis,
    )


def find_best_blend(scope: Scope) -> Search:
    """Search on the bundled problems, and judge each selected problem by a search without it."""
    judges = [metric for metric in scope.metrics if metric.id in STANDARD]
    parts = [metric for metric in blendable(scope) if metric in judges]
    if len(parts) < 2:
        raise UnavailableError("The search needs at least two standard metrics to blend.")
    weights = candidate_weights(len(parts))

    def regrets_by_round(on: Scope) -> list[tuple[str, Floats]]:
        populations = scored_rounds(on).populations
        return [
            (each.problem, _regrets(each, parts, judges, weights, on.selection))
            for each in populations
        ]

    ids = tuple(judge.id for judge in judges)
    own, selected = scope.but(metrics=ids), scope.selection.problem
    own_rounds = regrets_by_round(own)
    study = own.on_study().but(learners=(), calibration="default")
    bundled = regrets_by_round(study) if selected else own_rounds

    def best_without(problem: str) -> int:
        return least_worst([regrets for other, regrets in bundled if other != problem])

    held_out = pd.DataFrame(
        [each[best_without(problem)] for problem, each in own_rounds], columns=ids
    )
    rivals = design(own, ((parts[0].id, 1.0),)).regrets.drop(DRAFT)
    best = zip(parts, weights[best_without(selected)].tolist(), strict=True)
    how = (
        "searched on the other bundled problems, and judged on this one"
        if selected
        else "each problem judged by the blend found on the other six"
    )
    table = pd.concat([held_out.mean()[rivals.columns].to_frame("Best blend").T, rivals])
    return Search(tuple((part.id, weight) for part, weight in best if weight), table, how)


def verdict(search: Search) -> str:
    worst = search.regrets.max(axis=1)
    sentence = f"On problems left out of the search, its worst regret is {worst.iloc[0]:.3f}"
    if "SAR" in worst:
        outcome = "beats" if worst.iloc[0] < worst["SAR"] else "does not beat"
        sentence += f", which {outcome} SAR's {worst['SAR']:.3f}"
    return f"{sentence} ({search.how})."


def _with_rivals(scope: Scope, parts: Sequence[str]) -> Scope:
    available = {metric.id for metric in scope.available_metrics}
    ids = [metric.id for metric in scope.metrics]
    ids += [*(rival for rival in RIVALS if rival in available), *parts]
    return scope.but(metrics=tuple(dict.fromkeys(ids)))


def _regrets(
    everyone: Population,
    parts: Sequence[Metric],
    judges: Sequence[Metric],
    weights: Floats,
    selection: Selection,
) -> Floats:
    keep = everyone.of_learners(selection.learners)
    size = everyone.validation_size
    counts = size.rows, size.positive_weight, everyone.rules
    units = [
        to_unit(part, everyone.validation[part.id].to_numpy()[keep], *counts) for part in parts
    ]
    test = trial(everyone, judges, keep, selection.floor).test
    return blend_regrets(
        np.transpose(units), test.reindex(columns=[m.id for m in judges]).to_numpy(), weights
    )
