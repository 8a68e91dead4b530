"""Check against the labels that numbered columns stand for the classes they were taken for."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from metricspace.inputs.class_spelling import in_order
from metricspace.inputs.questions import Question
from metricspace.inputs.roles.multiclass.model import ClassModel
from metricspace.metrics.multiclass.kinds import Scores, kind_of
from metricspace.metrics.ranking import Counts
from metricspace.wording import Caution, listed

_MOST_CELLS = 10_000_000
_MOST_MODELS = 20
_CONFIRMING_Z = 3


@dataclass(frozen=True)
class _Fit:
    is_confirmed: bool
    better: Counts | None  # the class of each column, if the labels plainly favour another order


def check_order(
    source: str,
    models: Sequence[ClassModel],
    scores: Scores,
    classes: Sequence[str],
    targets: Counts,
) -> list[str]:
    """Ask for a guessed order unless some model bears it out and none speaks against it.

    Columns numbered as the labels are get a caution at most, since they may well be so named.
    `scores` has one or more models for each of `models`. A target of -1 is passed over.
    """
    stacked = len(scores) // len(models)
    has_rowless = len(np.unique(targets[targets >= 0])) < len(classes)
    doubtful = [
        (model, _fit(scores[number * stacked + offset], targets))
        for number, model in enumerate(models[:_MOST_MODELS])
        if model.is_order_guessed or (_is_numbered(model) and not model.is_order_told)
        for offset in range(min(stacked, _MOST_MODELS))
        if kind_of(scores[number * stacked + offset, :, :1]) in ("probability", "order")
    ]
    cautions: list[str] = []
    for model, fit in doubtful:
        if fit.better is not None:
            favoured = [classes[n] for n in fit.better]
            asked = _question(source, model, "speak against", favoured, classes)
            # Labels 1 to 3 beside the columns 0 to 3 may as well be the first three as the last.
            if model.is_order_guessed or has_rowless:
                raise asked
            cautions.append(Caution(str(asked), "classes"))
    guessed = [model for model, _ in doubtful if model.is_order_guessed]
    if guessed and not any(fit.is_confirmed for _, fit in doubtful):
        raise _question(source, guessed[0], "cannot confirm", classes, classes)
    return cautions[:1]


def _is_numbered(model: ClassModel) -> bool:
    return bool(model.by_class) and all(name.isdecimal() for name in model.by_class)


def _fit(scores: Scores, targets: Counts) -> _Fit:
    from scipy.optimize import linear_sum_assignment  # slow to import

    count, rows = len(scores), np.flatnonzero(targets >= 0)
    # Spread over the classes, so that the order of the rows matters little.
    rows = rows[np.argsort(targets[rows], kind="stable")][:: 1 + len(rows) * count // _MOST_CELLS]
    labels = targets[rows]
    sizes = np.bincount(labels, minlength=count)
    # Columns × classes: by how many standard errors a column is higher on a class's rows.
    lift = np.empty((count, count))
    for column, values in enumerate(scores):
        _, places, ties = np.unique(values[rows], return_inverse=True, return_counts=True)
        ranks = (ties.cumsum() - ties / 2)[places]
        standard = (ranks - np.mean(ranks)) / (np.std(ranks) or 1)
        lift[column] = np.bincount(labels, standard, count) / np.sqrt(sizes.clip(1))
    best = linear_sum_assignment(lift, maximize=True)[1]
    # By class, so that columns which rank alike, as a stump's do, gain nothing by changing places.
    taken, favoured = lift.diagonal(), lift[best.argsort(), np.arange(count)]
    # The best of all orders beats chance by this much even on noise.
    is_telling = favoured.sum() / count**0.5 > (2 * math.lgamma(count + 1)) ** 0.5 + 1
    is_plain = (favoured - taken).max() / 2**0.5 > (2 * math.log(count)) ** 0.5 + 0.5
    is_close = taken.sum() >= 0.9 * favoured.sum() or count > 20
    is_confirmed = is_close and not is_plain and taken.sum() / count**0.5 > _CONFIRMING_Z
    return _Fit(bool(is_confirmed), best if is_telling and is_plain else None)


def _question(
    source: str, model: ClassModel, verdict: str, favoured: Sequence[str], classes: Sequence[str]
) -> Question:
    taken = in_order(model.classes)
    better = dict(zip(classes, favoured, strict=True))
    likely = [better.get(name, name) for name in taken]
    hint = f" They fit {listed(likely)} best." if likely != taken else ""
    return Question(
        f"{source}: the columns {listed(model.columns, most=4)} are only numbered, and the "
        f"labels {verdict} the order {listed(taken)}.{hint} List the class of each column, "
        "with --classes.",
        "classes",
        dict.fromkeys(map(_joined, (likely, taken))),
    )


def _joined(names: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(names)
    return line.getvalue()
