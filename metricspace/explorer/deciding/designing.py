"""Can I design a better metric? Blends: trying one, searching for one, and saving one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.errors import ConflictError, InputError, NotFoundError, UnavailableError
from metricspace.explorer.explorer import Explorer, cached
from metricspace.explorer.exploring.metric_map import oriented_map
from metricspace.explorer.rounds import rounds
from metricspace.explorer.samples import Basis
from metricspace.explorer.selection import Selection, available_metrics, selected_metrics
from metricspace.metrics.blends import blend, can_blend, to_unit
from metricspace.metrics.custom import check_metric_id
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
    blend: Metric
    points: pd.DataFrame  # the metric map, with the blend on it
    correlations: pd.DataFrame  # the blend and its rivals × the selected metrics
    regrets: pd.DataFrame  # likewise; rows choose
    basis: Basis


@dataclass(frozen=True)
class Search:
    weights: Weights
    regrets: pd.DataFrame  # the found blend and its rivals × metrics, on problems left out
    how: str


def blendable(explorer: Explorer, selection: Selection) -> list[Metric]:
    return [m for m in selected_metrics(explorer, selection) if can_blend(m) and m.id != "SAR"]


@cached
def design(explorer: Explorer, selection: Selection, weights: Weights) -> Design:
    draft = blend(DRAFT, DRAFT, dict(weights), explorer.registry)
    judges = selected_metrics(explorer, selection)
    needed = _with_rivals(explorer, selection, [part.id for part, _ in draft.parts])
    rivals = explorer.registry.select(rival for rival in RIVALS if rival in needed.metrics)
    metrics = list(dict.fromkeys([*judges, *rivals, draft]))

    found = rounds(explorer, needed)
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
    points = oriented_map(explorer, distances)
    return Design(
        draft, points, correlate(raw).reindex(**shown), regret(trials).reindex(**shown), found.basis
    )


@cached
def find_best_blend(explorer: Explorer, selection: Selection) -> Search:
    """Search on the bundled problems, and judge each selected problem by a search without it."""
    judges = [metric for metric in selected_metrics(explorer, selection) if metric.id in STANDARD]
    parts = [metric for metric in blendable(explorer, selection) if metric in judges]
    if len(parts) < 2:
        raise UnavailableError("The search needs at least two standard metrics to blend.")
    weights = candidate_weights(len(parts))

    def regrets_by_round(on: Selection) -> list[tuple[str, Floats]]:
        populations = rounds(explorer, on).populations
        return [(each.problem, _regrets(each, parts, judges, weights, on)) for each in populations]

    ids = tuple(judge.id for judge in judges)
    own = replace(selection, metrics=ids)
    own_rounds = regrets_by_round(own)
    bundled = (
        own_rounds if not own.problem else regrets_by_round(Selection(metrics=ids, floor=own.floor))
    )

    def best_without(problem: str) -> int:
        return least_worst([regrets for other, regrets in bundled if other != problem])

    held_out = pd.DataFrame(
        [each[best_without(problem)] for problem, each in own_rounds], columns=ids
    )
    rivals = design(explorer, own, ((parts[0].id, 1.0),)).regrets.drop(DRAFT)
    best = zip(parts, weights[best_without(own.problem)].tolist(), strict=True)
    how = (
        "searched on the other bundled problems, and judged on this one"
        if own.problem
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


def save_blend(explorer: Explorer, name: str, weights: Mapping[str, float]) -> Metric:
    metric_id = "-".join(name.split())
    if not metric_id:
        raise InputError("Give the blend a name first.")
    check_metric_id(metric_id)
    if metric_id.casefold() in map(str.casefold, explorer.registry):
        raise ConflictError(f"There is already a metric {metric_id}. Choose another name.")
    metric = blend(metric_id, metric_id, weights, explorer.registry)
    shares = {part.id: weight for part, weight in metric.parts}
    explorer.catalog.save_metric(metric_id, {"kind": "blend", "name": metric_id, "weights": shares})
    return metric


def saved_blends(explorer: Explorer) -> list[Metric]:
    saved = explorer.catalog.metric_definitions().items()
    return explorer.registry.select(key for key, how in saved if how["kind"] == "blend")


def delete_blend(explorer: Explorer, metric_id: str) -> None:
    if metric_id not in (metric.id for metric in saved_blends(explorer)):
        raise NotFoundError(f'There is no saved blend "{metric_id}".')
    explorer.catalog.delete_metric(metric_id)


def _with_rivals(explorer: Explorer, selection: Selection, parts: Sequence[str]) -> Selection:
    available = {metric.id for metric in available_metrics(explorer, selection)}
    ids = [metric.id for metric in selected_metrics(explorer, selection)]
    ids += [*(rival for rival in RIVALS if rival in available), *parts]
    return replace(selection, metrics=tuple(dict.fromkeys(ids)))


def _regrets(
    everyone: Population,
    parts: Sequence[Metric],
    judges: Sequence[Metric],
    weights: Floats,
    selection: Selection,
) -> Floats:
    keep = everyone.of_learners(selection.learners)
    counts = *everyone.validation_counts, everyone.rules
    units = [
        to_unit(part, everyone.validation[part.id].to_numpy()[keep], *counts) for part in parts
    ]
    test = trial(everyone, judges, keep, selection.floor).test
    return blend_regrets(
        np.transpose(units), test.reindex(columns=[m.id for m in judges]).to_numpy(), weights
    )
