"""What is good and what is wrong with a model, in plain words computed from its numbers."""

import math
from contextlib import suppress
from dataclasses import dataclass

from metricspace.analyses.behaviour import gives_calls, is_rare
from metricspace.analyses.calibrated import METHODS
from metricspace.analyses.confusion import confusions
from metricspace.analyses.faults import auc_interval, beats_chance, calibration_faults
from metricspace.analyses.recalibration import independent_rows, recalibration
from metricspace.analyses.scope import Scope
from metricspace.analyses.standings import Standings, standings
from metricspace.errors import NotFoundError, StorageError, UnavailableError
from metricspace.metrics import scoring
from metricspace.problems.problem_data import ProblemData
from metricspace.problems.records import Model, Problem
from metricspace.stats.draws import Interval
from metricspace.tasks.calibration_choice import is_clearly_lower
from metricspace.wording import exact, listing, ordinal, significant

# A difference in percentile between a model's best and worst metrics that is worth a sentence.
UNEVEN = 25
NO_PROBABILITIES = ", but its scores are not probabilities"
ONLY_CALLS = ", but its scores are only the calls 0 and 1, not probabilities"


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

    if not problem.task.has_threshold:
        return _of_many_classes(data, model, found)

    warnings = [*_rare_outcome(problem), *problem.warnings]
    auc = Interval(found.table.at["AUC", "score"], math.nan, math.nan)
    rows, calibration, recommends = problem.sizes["test"].effective_size, "", False
    try:
        auc, rows = auc_interval(data, model), independent_rows(data, model)
        calibration, recommends = _calibration(data, model, is_reversed=auc.high < 0.5)
    except StorageError as damage:
        warnings.insert(0, str(damage))
    remarks = [
        *_against_chance(auc, problem),
        *([] if gives_calls(model) else _against_constant(found, rows, "positive rate")),
        *_one_sided(model, problem),
        *_uneven(found),
        *filter(None, [problem.weighting]),
    ]
    return Diagnosis(f"{_ordering(found, auc, data)}{calibration}.", remarks, warnings, recommends)


def _of_many_classes(data: ProblemData, model: Model, found: Standings) -> Diagnosis:
    problem, calls = data.problem, confusions(data, model)
    rows, warnings = problem.sizes["test"].effective_size, list(problem.warnings)
    calibration, recommends = "", False
    try:
        rows = independent_rows(data, model)
        calibration, recommends = _calibration(data, model, is_reversed=False)
    except StorageError as damage:
        warnings.insert(0, str(damage))
    constant, rank = found.table.loc["ACC", ["constant", "percentile"]]
    standing = f"against {constant:.1%} for the constant model"
    if not (is_useful := beats_chance(calls, rows)):
        standing = "which luck could do as well"
    elif not math.isnan(rank):
        standing = f"at the {ordinal(rank)} percentile of its problem's models"
    remarks = [
        *[calls.weakest()] * is_useful,
        *_against_constant(found, rows, "class shares"),
        *_uneven(found),
        *filter(None, [problem.weighting]),
    ]
    headline = f"Calls {calls.accuracy:.1%} of the rows rightly, {standing}{calibration}."
    return Diagnosis(headline, remarks, warnings, recommends)


def _ordering(found: Standings, interval: Interval, data: ProblemData) -> str:
    auc, rank = found.table.loc["AUC", ["score", "percentile"]]
    if math.isnan(interval.low):
        return f"Orders cases with an AUC of {auc:.3f}"
    if interval.high < 0.5:
        return f"Orders cases worse than chance (AUC {auc:.3f})"
    if interval.low <= 0.5:
        size = data.problem.sizes["test"]
        rows = f"{size.rows:,}{' weighted' * size.is_weighted} rows"
        if data.has_labels and (groups := data.rows["test"].group_count):
            rows += f" in {groups:,} groups"
        return f"Orders cases no better than luck could on {rows} (AUC {auc:.3f})"
    if math.isnan(rank):
        return f"Orders cases better than the constant model (AUC {auc:.3f} against 0.5)"
    return f"Orders cases at the {ordinal(rank)} percentile of its problem's models (AUC {auc:.3f})"


def _calibration(data: ProblemData, model: Model, is_reversed: bool) -> tuple[str, bool]:
    """Write the second half of the headline, and say whether it recommends a calibration."""
    loss = model.scores["test"]["MXE"]
    if model.calibration != "none":
        with suppress(NotFoundError):
            return _effect(model, data.model(model.parent)), False
        return "", False
    if model.undefined.get("MXE") == scoring.ONLY_CALLS:
        is_sure = not math.isnan(model.scores["test"]["ECE"])
        named = calibration_faults(data, model, is_reversed).named if is_sure else []
        return f", but {listing([*named, 'gives no probability for each class'])}", False
    found = None
    with suppress(UnavailableError):
        found = recalibration(data, model)
    best = found.recommended if found else None
    method = _in_sentence(best.calibration) if best else ""
    reason = f". {found.reason.rstrip('.')}" if found and found.needs_reason else ""

    if math.isnan(loss) or gives_calls(model):
        kind = NO_PROBABILITIES if math.isnan(loss) else ONLY_CALLS
        if best is None:
            return kind, False
        return f"{kind}; {method} would make them so, with MXE {best.loss:#.2g}{reason}", True
    faults = calibration_faults(data, model, is_reversed)
    if best:
        before, after = _apart(loss, best.loss)
        fault = listing(faults.named) or "is miscalibrated"
        return f", but {fault}; {method} would cut MXE from {before} to {after}{reason}", True
    if faults.named:
        no_cure = "; no recalibration clearly lowers its held-out loss" if found else ""
        return f", but {listing(faults.named)}{no_cure}", False
    if not faults.possible_gap < 1:
        return "", False
    return (
        ". No significant miscalibration, though in some band of its scores, tails included, it "
        f"could be off by {significant(faults.possible_gap)}"
    ), False


def _effect(version: Model, parent: Model) -> str:
    method = _in_sentence(version.calibration)
    was, now = (each.scores["test"]["MXE"] for each in (parent, version))
    if math.isnan(was):
        return f"; {method} has made its scores probabilities, with MXE {now:#.2g}"
    before, after = _apart(was, now)
    if before == after:
        return f"; {method} has left its MXE at {after}"
    return f"; {method} has {'cut' if now < was else 'raised'} its MXE from {before} to {after}"


def _against_chance(auc: Interval, problem: Problem) -> list[str]:
    if auc.high < 0.5:
        return [f"The classes may be swapped: the scores should be high for “{problem.positive}”."]
    if auc.low <= 0.5 and auc.high < 1:
        return [f"Its true AUC could still be as high as {auc.high:.2f}."]
    return []


def _against_constant(found: Standings, rows: float, prior: str) -> list[str]:
    score, constant = found.table.loc["MXE", ["score", "constant"]]
    is_better = is_clearly_lower(score, constant, rows)
    if math.isnan(score) or (found.others and is_better):
        return []
    ours, theirs = _apart(score, constant)
    verdict = "beat" if is_better else "do not clearly beat"
    return [
        f"Its probabilities {verdict if score < constant else 'do no better than'} the constant "
        f"model's, which always predicts the {prior} (MXE {ours} against {theirs})."
    ]


def _one_sided(model: Model, problem: Problem) -> list[str]:
    scores = model.scores["test"]
    called = {(0.0, 1.0): "no row", (1.0, 0.0): "every row"}.get((scores["REC"], scores["SPC"]))
    if called is None:
        return []
    is_raw = math.isnan(scores["MXE"])
    threshold = (problem.rules.threshold or 0) if is_raw else problem.rules.for_probabilities().cut
    return [
        f"At the threshold of {exact(threshold)} it calls {called} positive. "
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
    size = problem.sizes["test"]
    share = f"{100 * size.positive_rate:.2g}% of the{' weighted' * size.is_weighted} rows"
    return [
        f"Only {share} are positive, so ACC, CAL and SAR say little: a model "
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
