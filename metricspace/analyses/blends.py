"""Can I design a better metric? Trying a blend, and searching for one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from metricspace.analyses.folds import scored_folds
from metricspace.analyses.metric_map import DEFAULT_SCALING, oriented_map
from metricspace.analyses.parameters import Parameters
from metricspace.analyses.samples import Basis
from metricspace.analyses.sampling_error import UNTESTED, SamplingError, sampling_error
from metricspace.analyses.scope import Scope, Selection
from metricspace.errors import UnavailableError
from metricspace.metrics.blends import blend, can_blend, lift_positives, to_unit
from metricspace.metrics.ranking import Floats
from metricspace.metrics.registry import Metric
from metricspace.space.blend_search import blend_regrets, candidate_weights, least_worst
from metricspace.space.correlation import correlate
from metricspace.space.distances import metric_distances, without_gaps
from metricspace.space.population import Population, oriented
from metricspace.space.regret import regret
from metricspace.space.scaling import scale
from metricspace.space.trials import best_per_metric, trial
from metricspace.stats.draws import Draws
from metricspace.stats.verdicts import judge
from metricspace.wording import number, significant

DRAFT = "Your blend"  # no saved metric's id has a space
RIVALS = ("SAR", "RMS")

Weights = tuple[tuple[str, float], ...]


class BlendParams(Parameters):
    weights: Weights
    """Each part's metric id and weight."""


@dataclass(frozen=True)
class Design:
    blend: Metric  # without its code
    points: pd.DataFrame  # the metric map, with the blend on it
    correlations: pd.DataFrame  # the blend and its rivals × the selected metrics
    regrets: pd.DataFrame  # likewise; a row's metric selects the model
    basis: Basis


@dataclass(frozen=True)
class Search:
    weights: Weights
    regrets: pd.DataFrame  # the found blend and its rivals × metrics, on problems left out
    summary: str


def blendable(scope: Scope) -> list[Metric]:
    return [m for m in scope.metrics if can_blend(m) and m.id != "SAR"]


def run(scope: Scope, params: BlendParams) -> Design:
    """Place a blend on the map, and measure its correlations and its regret."""
    scope = scope.with_default_scaling(DEFAULT_SCALING)
    draft = blend(DRAFT, DRAFT, dict(params.weights), scope.registry)
    judges, selection = scope.metrics, scope.selection
    needed = _with_rivals(scope, [part.id for part, _ in draft.parts])
    rivals = scope.registry.select(rival for rival in RIVALS if rival in needed.selection.metrics)
    metrics = list(dict.fromkeys([*judges, *rivals, draft]))

    folds = scored_folds(needed)
    scaled, raw = [], []
    for everyone in folds.whole:
        everyone, selected = everyone.with_blend(draft), everyone.of_learners(selection.learners)
        values = scale(everyone, [*judges, draft], selection.scaling, selection.floor).values
        scaled.append(values[selected])
        raw.append(oriented(everyone.test, metrics)[selected])
    distances = without_gaps(metric_distances(scaled))
    if DRAFT not in distances:
        raise UnavailableError("This blend is undefined here, or the same for every model.")

    blended = [everyone.with_blend(draft) for everyone in folds.populations]
    trials = replace(folds, populations=blended).trials(metrics, selection)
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
        folds.basis,
    )


def find_best_blend(scope: Scope) -> Search:
    """Search on the bundled problems, and judge each selected problem by a search without it."""
    judges = [metric for metric in scope.metrics if metric.id in scope.task.standard]
    parts = [metric for metric in blendable(scope) if metric in judges]
    if len(parts) < 2:
        raise UnavailableError("The search needs at least two standard metrics to blend.")
    weights = candidate_weights(len(parts))

    def regrets_by_round(on: Scope) -> list[tuple[str, Floats]]:
        populations = scored_folds(on).populations
        return [
            (everyone.problem, _regrets(everyone, parts, judges, weights, on.selection))
            for everyone in populations
        ]

    ids = tuple(judge.id for judge in judges)
    own, selected = scope.with_selection(metrics=ids), scope.selection.problem
    own_folds = regrets_by_round(own)
    study = own.on_study().with_selection(learners=(), calibration="default")
    bundled = regrets_by_round(study) if selected else own_folds

    def best_without(problem: str) -> int:
        return least_worst([regrets for other, regrets in bundled if other != problem])

    held_out = pd.DataFrame(
        [each[best_without(problem)] for problem, each in own_folds], columns=ids
    )
    rivals = run(own, BlendParams(weights=((parts[0].id, 1.0),))).regrets.drop(DRAFT)
    best = zip(parts, weights[best_without(selected)].tolist(), strict=True)
    table = pd.concat([held_out.mean()[rivals.columns].to_frame("Best blend").T, rivals])
    error = None
    if "SAR" in rivals.index:
        folds = scored_folds(own)
        choices = [
            _choices(each, parts, weights[best_without(each.problem)], with_sar, own.selection)
            for each, with_sar in zip(
                folds.populations, scored_folds(_with_rivals(own, ())).populations, strict=True
            )
        ]
        error = sampling_error(own, folds, choices)
    used = tuple((part.id, weight) for part, weight in best if weight)
    return Search(used, table, _compare_with_sar(table, error, ids))


def _compare_with_sar(
    regrets: pd.DataFrame, error: SamplingError | None, judges: Sequence[str]
) -> str:
    """Say whether the blend's worst regret is significantly lower than SAR's."""
    worst = regrets.max(axis=1)
    sentence = f"On data left out of the search, its worst regret is {number(worst.iloc[0])}"
    if pd.isna(sar := worst.get("SAR", np.nan)):
        return f"{sentence}. SAR has no scores here."
    lead = sar - worst.iloc[0]
    if abs(lead) < 1e-9:
        return f"{sentence}, a tie with SAR."
    if error is None:
        return f"{sentence}, against SAR's {sar:.3f}; {UNTESTED}."
    own = regrets.loc[[worst.index[0], "SAR"]].reindex(columns=judges).to_numpy()
    worst_draws = np.fmax.reduce(own[..., None] - error.draws.centred, axis=1)
    units = error.draws.units.min()
    verdict = judge(Draws(np.array([lead]), np.diff(worst_draws, axis=0) - lead, units))
    if verdict.significant[0] and error.beats_chance:
        return f"{sentence}, significantly {'below' if lead > 0 else 'above'} SAR's {sar:.3f}."
    return (
        f"{sentence}, against SAR's {sar:.3f}. The difference is not significant, and could be up "
        f"to {significant(abs(lead) + verdict.margin[0])}"
        f"{error.rows_needed_clause(verdict.growth[0])}."
    )


def _with_rivals(scope: Scope, parts: Sequence[str]) -> Scope:
    available = {metric.id for metric in scope.available_metrics}
    ids = [metric.id for metric in scope.metrics]
    ids += [*(rival for rival in RIVALS if rival in available), *parts]
    return scope.with_selection(metrics=tuple(dict.fromkeys(ids)))


def _regrets(
    everyone: Population,
    parts: Sequence[Metric],
    judges: Sequence[Metric],
    weights: Floats,
    selection: Selection,
) -> Floats:
    keep = everyone.of_learners(selection.learners)
    test = trial(everyone, judges, keep, selection.floor).test
    return blend_regrets(
        _unit_scores(everyone, parts)[keep],
        test.reindex(columns=[m.id for m in judges]).to_numpy(),
        weights,
    )


def _choices(
    everyone: Population,
    parts: Sequence[Metric],
    weights: Floats,
    with_sar: Population,
    selection: Selection,
) -> pd.DataFrame:
    """Mark the models that a blend selects in one fold, and those that SAR selects."""
    blended = _unit_scores(everyone, parts)[:, weights > 0] @ weights[weights > 0]
    scores = with_sar.validation.assign(blend=blended)[["blend", "SAR"]]
    return best_per_metric(scores[everyone.of_learners(selection.learners)])


def _unit_scores(everyone: Population, parts: Sequence[Metric]) -> Floats:
    """Rescale the validation scores to run from 0 to 1, higher better: models × parts."""
    size = everyone.validation_size
    counts = size.rows, lift_positives(size, everyone.rules), everyone.rules
    return np.transpose(
        [to_unit(part, everyone.validation[part.id].to_numpy(), *counts) for part in parts]
    )
