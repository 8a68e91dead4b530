"""Check against the labels that numbered columns stand for the classes they were taken for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metricspace.inputs.questions import Question, class_list
from metricspace.inputs.roles.profile import ENOUGH_ROWS, separation
from metricspace.inputs.roles.reading import Output
from metricspace.metrics.labels import are_conventional
from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Counts
from metricspace.wording import Caution, listed

_MOST_CELLS = 2_000_000
_MOST_ROWS = 20_000
_MOST_MODELS = 5
_CONFIRMING_Z = 3
_FEW_CLASSES = 20


@dataclass(frozen=True)
class _Fit:
    is_confirmed: bool
    better: Sequence[int] | None  # the class of each column, if the labels favour another order


def check_order(
    source: str, outputs: Sequence[Output], scores: Scores, classes: Sequence[str], labels: Counts
) -> list[str]:
    """Ask about an assumed order that the labels speak against, and warn of an unconfirmed one.

    Columns numbered as the labels are get a warning at most, since they may well be so named.
    `outputs` has an item per model. A label of -1 is passed over.
    """
    is_binary = scores.ndim == 2
    if is_binary and (len(classes) > 2 or (are_conventional(classes) and "+" not in classes)):
        return []
    doubtful = [n for n, output in enumerate(outputs) if output.order != "named"][:_MOST_MODELS]
    if not doubtful or len(labels) < ENOUGH_ROWS:
        return []
    rows = np.flatnonzero(labels >= 0)
    # Spread over the classes, so that the order of the rows matters little.
    step = 1 + len(rows) // min(_MOST_ROWS, _MOST_CELLS // len(classes))
    rows = rows[np.argsort(labels[rows], kind="stable")][::step]
    has_rowless = len(np.unique(labels[rows])) < len(classes)
    fit_of = _binary_fit if is_binary else _fit
    fits = {n: fit_of(scores[n][..., rows], labels[rows]) for n in doubtful}
    for model, fit in fits.items():
        if fit.better is not None:
            favoured = {name: classes[n] for name, n in zip(classes, fit.better, strict=True)}
            asked = _question(source, outputs[model], "contradict", favoured)
            # Labels 1 to 3 beside the columns 0 to 3 may as well be the first three as the last.
            if outputs[model].order == "assumed" or has_rowless:
                raise asked
            return [Caution(str(asked), "classes")]
    assumed = [outputs[model] for model in fits if outputs[model].order == "assumed"]
    if assumed and not is_binary and not any(fit.is_confirmed for fit in fits.values()):
        return [Caution(str(_question(source, assumed[0], "cannot confirm", {})), "classes")]
    return []


def _binary_fit(scores: Scores, labels: Counts) -> _Fit:
    fit = separation(labels == 1, scores)
    return _Fit(fit.is_above_chance, (1, 0) if fit.is_below_chance and fit.z < -3 else None)


def _fit(scores: Scores, labels: Counts) -> _Fit:
    count = len(scores)
    sizes = np.bincount(labels, minlength=count)
    # Columns × classes: by how many standard errors a column is higher on a class's rows.
    lift = np.empty((count, count))
    for column, values in enumerate(scores):
        _, places, ties = np.unique(values, return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - ties / 2)[places]
        standard = (ranks - np.mean(ranks)) / (np.std(ranks) or 1)
        lift[column] = np.bincount(labels, standard, count) / np.sqrt(sizes.clip(1))
    best, least_gain = lift.argmax(axis=1), (4 * math.log(count)) ** 0.5 + 0.5**0.5
    if count > _FEW_CLASSES and (lift.max(axis=0) - lift.diagonal()).max() <= least_gain:
        best = np.arange(count)  # no other order could be clearly better
    if (best != np.arange(count)).any():
        from scipy.optimize import linear_sum_assignment  # slow to import

        best = linear_sum_assignment(lift, maximize=True)[1]
    # By class, so that columns which rank alike, as a stump's do, gain nothing by changing places.
    taken, favoured = lift.diagonal(), lift[best.argsort(), np.arange(count)]
    # The best of all orders beats chance by this much even on noise.
    has_enough_rows = favoured.sum() / count**0.5 > (2 * math.lgamma(count + 1)) ** 0.5 + 1
    is_plain = (favoured - taken).max() > least_gain
    is_close = taken.sum() >= 0.9 * favoured.sum() or count > _FEW_CLASSES
    is_confirmed = is_close and not is_plain and taken.sum() / count**0.5 > _CONFIRMING_Z
    return _Fit(bool(is_confirmed), best.tolist() if has_enough_rows and is_plain else None)


def _question(source: str, output: Output, verdict: str, favoured: dict[str, str]) -> Question:
    taken = list(output.classes)
    likely = [favoured.get(name, name) for name in taken]
    hint = f" They fit {listed(likely)} best." if likely != taken else ""
    start = f"{source}: the columns {listed(output.scores, most=4)} do not name their classes"
    if "" in taken:  # only the positive class's name is known
        advice = "Name the positive class's column with --score."
        return Question(f"{start}. {advice}", "score", output.scores)
    return Question(
        f"{start}, and the labels {verdict} the order {listed(taken)}.{hint} List the class of "
        "each column with --classes.",
        "classes",
        dict.fromkeys(map(class_list, (likely, taken))),
    )
