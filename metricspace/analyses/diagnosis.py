"""What is good and what is wrong with a model, in plain words computed from its numbers."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from metricspace.analyses.behaviour import facts, is_rare, summary_of
from metricspace.analyses.recalibration import METHODS, recalibration
from metricspace.analyses.scope import Scope
from metricspace.analyses.standings import Standings, standings
from metricspace.catalog.problem_data import ProblemData
from metricspace.catalog.records import Model, Problem
from metricspace.errors import NotFoundError, StorageError, UnavailableError
from metricspace.wording import listing, ordinal

# How far a calibration slope, or observed over expected positives, may be from 1 and pass unnamed.
TOLERATED_RATIO = 1.15
# A difference in percentile between a model's best and worst metrics that is worth a sentence.
UNEVEN = 25
NO_PROBABILITIES = ", but its scores are not probabilities"


@dataclass(frozen=True)
class Diagnosis:
    headline: str
    remarks: list[str]
    warnings: list[str]
    recommends: bool = False  # a calibrated version


def diagnose(scope: Scope, model: Model) -> Diagnosis:
    data, problem, found = scope.data, scope.data.problem, standings(scope.by_default(), model)
    if not problem.has_rows:
        return Diagnosis(_imported(found), [], list(problem.warnings))

    warnings = [*_rare_outcome(problem), *problem.warnings]
    calibration, recommends = "", False
    try:
        calibration, recommends = _calibration(data, model)
    except StorageError as damage:
        warnings.insert(0, str(damage))
    headline = f"{_ordering(found, problem)}{calibration}."
    remarks = [
        *_swapped(found, problem),
        *_against_constant(found),
        *_one_sided(model, problem),
        *_uneven(found),
    ]
    return Diagnosis(headline, remarks, warnings, recommends)


def _ordering(found: Standings, problem: Problem) -> str:
    auc, rank = found.table.loc["AUC", ["score", "percentile"]]
    if auc < 0.5 - _luck(problem):
        return f"Orders cases worse than chance (AUC {auc:.3f})"
    if auc <= 0.5 + _luck(problem):
        rows = problem.sizes["test"].rows
        return f"Orders cases no better than luck could on {rows:,} rows (AUC {auc:.3f})"
    if math.isnan(rank):
        return f"Orders cases better than the constant model (AUC {auc:.3f} against 0.5)"
    return f"Orders cases at the {ordinal(rank)} percentile of its problem's models (AUC {auc:.3f})"


def _luck(problem: Problem) -> float:
    """Two standard errors of the AUC of scores that know nothing."""
    size = problem.sizes["test"]
    return 2 * math.sqrt((size.rows + 1) / (12 * size.positives * (size.rows - size.positives)))


def _calibration(data: ProblemData, model: Model) -> tuple[str, bool]:
    """The second half of the headline, and whether it recommends a calibration."""
    loss = model.scores["test"]["MXE"]
    if model.calibration != "none":
        with suppress(NotFoundError):
            return _effect(model, data.model(model.parent)), False
        return "", False
    try:
        best = recalibration(data, model).recommended
    except UnavailableError:
        return NO_PROBABILITIES if math.isnan(loss) else "", False

    faults = [] if math.isnan(loss) else _faults(data, model)
    if best is None:
        verdict = "; " if faults else ", and is well calibrated: "
        no_cure = f"{verdict}no recalibration clearly lowers its held-out loss"
        return NO_PROBABILITIES if math.isnan(loss) else no_cure, False
    method = _in_sentence(best.calibration)
    if math.isnan(loss):
        return f"{NO_PROBABILITIES}; {method} would make them so, with MXE {best.loss:#.2g}", True
    before, after = _apart(loss, best.loss)
    fault = listing(faults) or "is miscalibrated"
    return f", but {fault}; {method} would cut MXE from {before} to {after}", True


def _effect(version: Model, parent: Model) -> str:
    method = _in_sentence(version.calibration)
    was, now = (each.scores["test"]["MXE"] for each in (parent, version))
    if math.isnan(was):
        return f"; {method} has made its scores probabilities, with MXE {now:#.2g}"
    before, after = _apart(was, now)
    if before == after:
        return f"; {method} has left its MXE at {after}"
    return f"; {method} has {'cut' if now < was else 'raised'} its MXE from {before} to {after}"


def _faults(data: ProblemData, model: Model) -> list[str]:
    found = facts(data, model)
    slope = _binned_slope(data, model) if math.isnan(found.slope) else found.slope
    ratio = found.observed_over_expected
    signs = {
        "is overconfident": 0 < slope < 1 / TOLERATED_RATIO,
        "is underconfident": slope > TOLERATED_RATIO,
        "points the wrong way": slope <= 0,
        "expects too many positives": ratio < 1 / TOLERATED_RATIO,
        "expects too few positives": ratio > TOLERATED_RATIO,
    }
    return [fault for fault, shows in signs.items() if shows]


def _binned_slope(data: ProblemData, model: Model) -> float:
    """Without predictions, the slope of the stored reliability bins points the same way."""
    bins = summary_of(data, model).reliability()
    if len(bins) < 2:
        return math.nan
    spread = np.cov(bins["predicted"], bins["observed"], fweights=bins["rows"])
    return float(spread[0, 1] / spread[0, 0])


def _swapped(found: Standings, problem: Problem) -> list[str]:
    if found.table.at["AUC", "score"] >= 0.5 - _luck(problem):
        return []
    return [f"The classes may be swapped: the scores should be high for “{problem.positive}”."]


def _against_constant(found: Standings) -> list[str]:
    score, constant = found.table.loc["MXE", ["score", "constant"]]
    if math.isnan(score) or (found.others and score < constant):
        return []
    ours, theirs = _apart(score, constant)
    verdict = "beat" if score < constant else "do no better than"
    return [
        f"Its probabilities {verdict} the constant model's, which always predicts the positive "
        f"rate (MXE {ours} against {theirs})."
    ]


def _one_sided(model: Model, problem: Problem) -> list[str]:
    scores = model.scores["test"]
    called = {(0.0, 1.0): "no row", (1.0, 0.0): "every row"}.get((scores["REC"], scores["SPC"]))
    if called is None:
        return []
    is_raw = math.isnan(scores["MXE"])
    threshold = (problem.rules.threshold or 0) if is_raw else problem.rules.for_probabilities().cut
    return [
        f"At the threshold of {threshold:g} it calls {called} positive. "
        "Choose a threshold that suits your costs."
    ]


def _uneven(found: Standings) -> list[str]:
    ranks = found.table["percentile"].dropna()
    if ranks.empty or ranks.max() - ranks.min() < UNEVEN:
        return []
    return [_range_of_standing(found)]


def _range_of_standing(found: Standings) -> str:
    ranks = found.table["percentile"].dropna()
    best = f"Among its problem's models it is at the {ordinal(ranks.max())} percentile"
    if ranks.max() == ranks.min():
        return f"{best} on {listing(list(ranks.index))}."
    return f"{best} on {ranks.idxmax()}, and the {ordinal(ranks.min())} on {ranks.idxmin()}."


def _imported(found: Standings) -> str:
    if found.table["percentile"].isna().all():
        return "No other model of its table has a score to compare it with."
    return _range_of_standing(found)


def _rare_outcome(problem: Problem) -> list[str]:
    if not is_rare(problem):
        return []
    rate = problem.sizes["test"].positives / problem.sizes["test"].rows
    return [
        f"Only {100 * rate:.2g}% of the rows are positive, so ACC, CAL and SAR say little: a model "
        "that finds no positive scores well on them. Look at APR, LFT and MXE. The curves use log "
        "axes."
    ]


def _in_sentence(calibration: str) -> str:
    return METHODS[calibration] if calibration == "platt" else METHODS[calibration].lower()


def _apart(first: float, second: float) -> tuple[str, str]:
    """Two numbers with the fewest digits, from two to four, that tell them apart."""
    pairs = [(f"{first:#.{digits}g}", f"{second:#.{digits}g}") for digits in (2, 3, 4)]
    ours, theirs = next((pair for pair in pairs if pair[0] != pair[1]), pairs[0])
    return ours.rstrip("."), theirs.rstrip(".")
