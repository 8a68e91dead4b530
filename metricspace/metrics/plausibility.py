"""Warn of scores that look wrong. A notice appears once, however many models it concerns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.multiclass.predicted_labels import PredictedLabels
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import Scored, interpret
from metricspace.wording import Caution, counted, listed, quoted

SWAPPED_BELOW = 0.4
_MOST_NOTICES = 8
_HARD_LABELS = (
    "The scores are all 0 or 1. ROC AUC, log loss and similar metrics are meant for "
    "probabilities, not predicted labels."
)


def score_notices(
    rows: Rows,
    scores: Iterable[NDArray[np.floating]],
    names: Sequence[str],
    aucs: Sequence[float],
    rules: Rules,
    positive: str,
    scored: Scored | None = None,
) -> list[str]:
    """Point out scores that are clipped, not probabilities, only 0 and 1, swapped, or at chance.

    `scores`, `names` and `aucs` have one item per model. `positive` names the positive class.
    If the models were just scored, passing `scored` saves interpreting their scores again.
    """
    if rows.classes:
        return _multiclass_notices(rows, scores, names, scored)
    concerned = defaultdict(list)
    swapped, at_chance = {}, []
    # Capped, or every model on a handful of rows would be suspect.
    margin = min(3 * rows.size.chance_auc_error, 0.2)
    models = zip(names, aucs, map(rows.counted.gather, scores), strict=True)
    for model, (name, auc, values) in enumerate(models):
        # Two rows settle both questions for most models.
        is_constant = values[0] == values[-1] and values.min() == values.max()
        is_hard = values[0] in (0, 1) and ((values == 0) | (values == 1)).all()
        if notice := "".join(scored.notices[model]) if scored else interpret(values, rules).notice:
            concerned[notice].append(name)
        elif is_hard and not is_constant:
            concerned[_HARD_LABELS].append(name)
        if auc < min(SWAPPED_BELOW, 0.5 - margin):
            swapped[name] = auc
        elif abs(auc - 0.5) <= margin and not is_constant:
            at_chance.append(name)

    notices = _with_model_names(concerned, len(names))
    if swapped:
        whose = "The ROC AUC" if len(names) == 1 else f"The ROC AUC of {listed(swapped)}"
        text = (
            f"{whose} is well below 0.5 ({min(swapped.values()):.3f}), so the classes may be "
            f"swapped: high scores should stand for {quoted(positive)}."
        )
        notices.append(Caution(text, "positive"))
    if at_chance:
        whose = "The scores" if len(names) == 1 else f"The scores of {listed(at_chance)}"
        # One useful model is enough to show that the rows match.
        all_at_chance = max(aucs) <= 0.5 + margin
        advice = " Check that their rows match those of the labels." if all_at_chance else ""
        notices.append(Caution(f"{whose} are not significantly different from chance.{advice}"))
    return notices


def _multiclass_notices(
    rows: Rows, scores: Iterable[NDArray[np.floating]], names: Sequence[str], scored: Scored | None
) -> list[str]:
    """Point out ties, classes without rows, and predictions that do not fit the labels."""
    concerned, kept = defaultdict(list), rows.counted
    for model, (name, values) in enumerate(zip(names, scores, strict=True)):
        for notice in scored.notices[model] if scored else ():
            concerned[notice].append(name)
        confusion = PredictedLabels.of(kept.gather(values)).confusion(kept.targets, kept.weights)
        if notice := _mismatch_notice(confusion / len(kept), kept.effective_size):
            concerned[notice].append(name)
    notices = _with_model_names(concerned, len(names))
    if absent := [
        name for name, n in zip(rows.classes, rows.size.class_rows, strict=True) if not n
    ]:
        notices.append(f"Macro averages leave out {listed(absent)}, which no {rows.split} row has.")
    return notices


def _mismatch_notice(shares: Floats, rows: float) -> str:
    """Warn if a confusion matrix of shares suggests that rows or columns are mismatched."""
    actual, predicted, accuracy = shares.sum(axis=1), shares.sum(axis=0), np.trace(shares)
    if np.allclose(shares, np.outer(actual, predicted)):  # a constant model
        return ""
    # Pairs of different classes whose cell holds most of both its row and its column.
    mistaken = (
        (shares > 0.75 * actual[:, None]) & (shares > 0.75 * predicted) & (shares * rows >= 10)
    )
    np.fill_diagonal(mistaken, False)
    if mistaken.sum() > 1:
        return Caution(
            f"{mistaken.sum()} classes are nearly always predicted as one other class, so the "
            "score columns may be in another order than the classes.",
            "classes",
        )
    chance = actual @ predicted
    if accuracy <= chance + min(3 * (chance * (1 - chance) / rows) ** 0.5, 0.2):
        return Caution(
            "The predicted labels are not significantly better than chance. Check that their "
            "rows and classes match those of the true labels."
        )
    return ""


def _with_model_names(concerned: Mapping[str, list[str]], models: int) -> list[str]:
    """Prefix each notice with the names of the models that it concerns."""

    def named(notice: str, names: list[str]) -> str:
        text = f"{listed(names)}: {notice}"
        return Caution(text, notice.option) if isinstance(notice, Caution) else text

    notices = [each if models == 1 else named(each, names) for each, names in concerned.items()]
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"… and {counted(len(notices) - _MOST_NOTICES, 'more notice')}."]
    return notices
