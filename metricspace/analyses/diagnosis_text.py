"""The sentences of a model's diagnosis: its ranking, its calibration, and remarks on both."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import pandas as pd

from metricspace.analyses.behaviour import gives_labels, is_rare
from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.confusion import confusions
from metricspace.analyses.faults import (
    auc_interval,
    beats_chance,
    calibration_faults,
    slope_interval,
)
from metricspace.analyses.recalibration import independent_rows, recalibration
from metricspace.analyses.scope import Scope
from metricspace.analyses.standings import Standings, needs_threshold, standings
from metricspace.analyses.thresholds import at_threshold, stored_threshold
from metricspace.errors import NotFoundError, StorageError, UnavailableError
from metricspace.metrics import scoring
from metricspace.metrics.registry import Registry
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Problem
from metricspace.stats.draws import Interval
from metricspace.tasks.calibration_choice import is_clearly_lower
from metricspace.wording import listing, number, ordinal, significant

UNEVEN = 25  # percentiles between a model's best and worst metrics that are worth a remark


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    remarks: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    recommends: bool = False  # a calibrated version


def diagnose(scope: Scope, model: Model, errors: str = "") -> Diagnosis:
    """Write a model's diagnosis. `errors` is a sentence on its errors at a goal's threshold."""
    data, problem, placed = scope.data, scope.data.problem, standings(scope.by_default(), model)
    warnings = [*_rare_outcome(problem), *problem.warnings]
    if not problem.has_rows:
        none = "No other model in its table has a score to compare it with."
        headline = _best_and_worst(placed.table["percentile"], scope.registry)
        return Diagnosis(headline or none, [], warnings)

    auc = Interval(model.scores["test"]["AUC"], math.nan, math.nan)
    rows, calibration = problem.sizes["test"].effective_size, Diagnosis("")
    try:
        auc = auc_interval(data, model) if problem.task.has_threshold else auc
        rows = independent_rows(data, model)
        calibration = _calibration(data, model, is_reversed=auc.high < 0.5)
    except StorageError as damage:
        warnings.insert(0, str(damage))
    if problem.task.has_threshold:
        first = _ranking(placed, auc, data)
        remarks = [*_against_chance(auc, problem), errors or _one_sided(data, model)]
    else:
        first, remarks = _accuracy(placed, data, model, rows)
    ranks = placed.table["percentile"]
    if scope.selection.metrics:  # the remark is about the metrics on show
        ranks = standings(scope, model).table["percentile"]
    if errors:  # the percentiles of these metrics are not at the goal's threshold
        ranks = ranks.drop([key for key in ranks.index if needs_threshold(scope.registry[key])])
    remarks += [
        *calibration.remarks,
        "" if gives_labels(model) else _against_constant(placed, rows),
        _best_and_worst(ranks, scope.registry) * bool(ranks.max() - ranks.min() >= UNEVEN),
        problem.weighting,
    ]
    headline = f"{first} {calibration.headline}".strip()
    return Diagnosis(headline, list(filter(None, remarks)), warnings, calibration.recommends)


def _ranking(placed: Standings, auc: Interval, data: ProblemData) -> str:
    score = f"ROC AUC {auc.value:.3f}"
    if auc.high < 0.5:
        return f"{score}, worse than chance."
    if auc.low <= 0.5:
        size = data.problem.sizes["test"]
        rows = f"{size.rows:,}{' weighted' * size.is_weighted} rows"
        if data.has_labels and (groups := data.rows["test"].group_count):
            rows += f" in {groups:,} groups"
        return f"{score}, not significantly better than chance on {rows}."
    if rank := _rank(placed, "AUC"):
        return f"{score}, {rank}."
    return f"{score}{'' if math.isnan(auc.low) else f' (95% CI {auc.low:.3f} to {auc.high:.3f})'}."


def _accuracy(
    placed: Standings, data: ProblemData, model: Model, rows: float
) -> tuple[str, list[str]]:
    """Give the first sentence on a multiclass model, and a remark on its weakest classes."""
    matrix = confusions(data, model)
    score = f"Accuracy {matrix.accuracy:.1%}"
    if not beats_chance(matrix, rows):
        return f"{score}, not significantly better than chance.", []
    constant = f"against {placed.table.at['ACC', 'constant']:.1%} for the constant model"
    return f"{score}, {_rank(placed, 'ACC') or constant}.", [matrix.weakest()]


def _rank(placed: Standings, metric: str) -> str:
    spread = placed.spreads.get(metric)
    return f"{ordinal(spread.rank)} of {sum(spread.counts) + 1:,} models" if spread else ""


def _calibration(data: ProblemData, model: Model, is_reversed: bool) -> Diagnosis:
    """Diagnose the probabilities, and say which calibration would improve them."""
    loss = model.scores["test"]["MXE"]
    if model.calibration != "none":
        with suppress(NotFoundError):
            return Diagnosis(_effect(model, data.model(model.parent)))
        return Diagnosis("")
    if model.undefined.get("MXE") == scoring.ONLY_LABELS:
        has_confidence = not math.isnan(model.scores["test"]["ECE"])
        named = calibration_faults(data, model, is_reversed).named if has_confidence else []
        return Diagnosis(f"It {listing([*named, 'gives no probability for each class'])}.")
    versions = None
    with suppress(UnavailableError):
        versions = recalibration(data, model)
    best = versions.recommended if versions else None
    method = _in_sentence(best.calibration) if best else ""
    reason = [versions.reason] if versions and versions.needs_reason else []

    if math.isnan(loss) or gives_labels(model):
        kind = f"Its scores are {'' if math.isnan(loss) else 'only 0 and 1, '}not probabilities"
        if best is None:
            return Diagnosis(f"{kind}.")
        cure = f"{method} would calibrate them, with a log loss of {_in_nats(best.loss)[0]}"
        return Diagnosis(f"{kind}; {cure}.", reason, recommends=True)
    faults = calibration_faults(data, model, is_reversed)
    if best:
        cure = "{} would cut log loss from {} to {}".format(method, *_in_nats(loss, best.loss))
        fault = listing(faults.named) or "is miscalibrated"
        return Diagnosis(f"It {fault}; {cure}.", reason, recommends=True)
    if faults.named:
        no_cure = "; no recalibration clearly lowers its log loss" if versions else ""
        return Diagnosis(f"It {listing(faults.named)}{no_cure}.")
    if not faults.possible_gap < 1:
        return Diagnosis("")
    return _no_fault(slope_interval(data, model), faults.possible_gap)


def _no_fault(slope: Interval, possible_gap: float) -> Diagnosis:
    """Say that no fault is both large and significant, and how large one could still be."""
    gap = f"probabilities could still be off by {significant(possible_gap)}"
    if math.isnan(slope.low):
        return Diagnosis(f"No significant miscalibration, though some {gap}.")
    verdict = "No significant" if slope.low <= 1 <= slope.high else "No large"
    value, low, high = (number(each, 2) for each in (slope.value, slope.low, slope.high))
    headline = f"{verdict} miscalibration (slope {value}, 95% CI {low} to {high})."
    return Diagnosis(headline, [f"In some range of its scores, the {gap}."])


def _effect(version: Model, parent: Model) -> str:
    """Say what calibration did to a stored calibrated version."""
    method = METHODS[version.calibration]
    was, now = (each.scores["test"]["MXE"] for each in (parent, version))
    if math.isnan(was):
        return f"{method} made its scores probabilities, with a log loss of {_in_nats(now)[0]}."
    before, after = _in_nats(was, now)
    if before == after:
        return f"{method} left its log loss at {after}."
    return f"{method} {'cut' if now < was else 'raised'} its log loss from {before} to {after}."


def _against_chance(auc: Interval, problem: Problem) -> Iterator[str]:
    if auc.high < 0.5:
        yield f"The classes may be swapped: the scores should be high for “{problem.positive}”."
    elif auc.low <= 0.5 and auc.high < 1:
        yield f"Its true ROC AUC could still be as high as {auc.high:.2f}."


def _against_constant(placed: Standings, rows: float) -> str:
    score, constant = placed.table.loc["MXE", ["score", "constant"]]
    is_better = is_clearly_lower(score, constant, rows)
    if math.isnan(score) or (placed.others and is_better):
        return ""
    ours, theirs = _in_nats(score, constant)
    verdict = (
        "beats" if is_better else "does not clearly beat" if score < constant else "does not beat"
    )
    return (
        f"Its log loss of {ours} {verdict} the {theirs} of always predicting the class frequencies."
    )


def _one_sided(data: ProblemData, model: Model) -> str:
    scores = model.scores["test"]
    which = {(0.0, 1.0): "no row", (1.0, 0.0): "every row"}.get((scores["REC"], scores["SPC"]))
    if which is None:
        return ""
    threshold = at_threshold(stored_threshold(data, model.id))
    return f"It predicts {which} positive{threshold}. State a goal to get a better threshold."


def _best_and_worst(percentiles: pd.Series, metrics: Registry) -> str:
    if (ranks := percentiles.dropna()).empty:
        return ""
    ranks.index = ranks.index.map(lambda key: metrics[key].in_sentence)
    best = f"Among the models it is at the {ordinal(ranks.max())} percentile"
    if ranks.max() == ranks.min():
        return f"{best} on {listing(list(ranks.index))}."
    return f"{best} on {ranks.idxmax()}, and the {ordinal(ranks.min())} on {ranks.idxmin()}."


def _rare_outcome(problem: Problem) -> Iterator[str]:
    if is_rare(problem):
        size = problem.sizes["test"]
        yield (
            f"Only {100 * size.positive_rate:.2g}% of the{' weighted' * size.is_weighted} rows are "
            "positive, so accuracy says little. Look at average precision, lift and log loss."
        )


def _in_sentence(calibration: str) -> str:
    return METHODS[calibration] if calibration == "platt" else METHODS[calibration].lower()


def _in_nats(*bits: float) -> list[str]:
    """Write cross-entropies as log losses, with the two to four digits that tell them apart."""
    options = [[f"{x * math.log(2):#.{n}g}".rstrip(".") for x in bits] for n in (2, 3, 4)]
    return next((words for words in options if len(set(words)) == len(words)), options[0])
