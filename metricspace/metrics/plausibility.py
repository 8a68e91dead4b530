"""Notices about models' scores, each given once however many models it concerns."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.multiclass.calls import Calls
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import Scored, interpret
from metricspace.wording import Caution, listed, quoted

SWAPPED_BELOW = 0.4
_MOST_NOTICES = 8
_ONLY_CLASSES = (
    "The scores are all 0 or 1. Probabilities would give the ordering and probability metrics "
    "more to go on."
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

    `scores`, `names` and `aucs` have an item a model. `positive` names the positive class.
    `scored`, if the models have just been, saves interpreting their scores again.
    """
    if rows.classes:
        return _many_class_notices(rows, scores, names, scored)
    concerned = defaultdict(list)
    swapped, at_chance = {}, []
    # Capped, or every model on a handful of rows would be suspect.
    reach = min(3 * rows.size.chance_auc_error, 0.2)
    models = zip(names, aucs, map(rows.counted.pick, scores), strict=True)
    for model, (name, auc, values) in enumerate(models):
        # Two rows settle both questions for most models.
        is_constant = values[0] == values[-1] and values.min() == values.max()
        only_classes = values[0] in (0, 1) and ((values == 0) | (values == 1)).all()
        if notice := "".join(scored.notices[model]) if scored else interpret(values, rules).notice:
            concerned[notice].append(name)
        elif only_classes and not is_constant:
            concerned[_ONLY_CLASSES].append(name)
        if auc < min(SWAPPED_BELOW, 0.5 - reach):
            swapped[name] = auc
        elif abs(auc - 0.5) <= reach and not is_constant:
            at_chance.append(name)

    notices = _once_each(concerned, len(names))
    if swapped:
        whose = "The AUC" if len(names) == 1 else f"The AUC of {listed(swapped)}"
        text = (
            f"{whose} is well below 0.5 ({min(swapped.values()):.3f}), so the classes may be "
            f"swapped: high scores should stand for {quoted(positive)}."
        )
        notices.append(Caution(text, "positive"))
    if at_chance:
        whose = "The scores" if len(names) == 1 else f"The scores of {listed(at_chance)}"
        # One useful model shows that the rows are paired rightly.
        advice = " Check that they belong to these labels, row for row." * (
            max(aucs) <= 0.5 + reach
        )
        notices.append(Caution(f"{whose} cannot be told from chance.{advice}"))
    return notices


def _many_class_notices(
    rows: Rows, scores: Iterable[NDArray[np.floating]], names: Sequence[str], scored: Scored | None
) -> list[str]:
    """Point out ties, classes without rows, and calls that do not seem to fit these classes."""
    concerned, counted = defaultdict(list), rows.counted
    for model, (name, values) in enumerate(zip(names, scores, strict=True)):
        for notice in scored.notices[model] if scored else ():
            concerned[notice].append(name)
        confusion = Calls.of(counted.pick(values)).confusion(counted.targets, counted.weights)
        if notice := _misfit(confusion / len(counted), counted.effective_size):
            concerned[notice].append(name)
    notices = _once_each(concerned, len(names))
    if absent := [
        name for name, n in zip(rows.classes, rows.size.class_rows, strict=True) if not n
    ]:
        notices.append(
            f"The class means leave out {listed(absent)}, which no {rows.split} row has."
        )
    return notices


def _misfit(shares: Floats, rows: float) -> str:
    """Tell from a confusion matrix of shares whether columns or rows may be paired wrongly."""
    actual, called, accuracy = shares.sum(axis=1), shares.sum(axis=0), np.trace(shares)
    if np.allclose(shares, np.outer(actual, called)):  # a constant model
        return ""
    # A called class whose rows are mostly of one other class, which in turn is mostly called so.
    mistaken = (shares > 0.75 * actual[:, None]) & (shares > 0.75 * called) & (shares * rows >= 10)
    np.fill_diagonal(mistaken, False)
    if mistaken.sum() > 1:
        return Caution(
            f"{mistaken.sum()} classes are nearly always called by another one's name, so the "
            "scores may be in another order than the classes.",
            "classes",
        )
    chance = actual @ called
    if accuracy <= chance + min(3 * (chance * (1 - chance) / rows) ** 0.5, 0.2):
        return Caution(
            "The calls cannot be told from chance. Check that they belong to these labels, row "
            "for row and class for class."
        )
    return ""


def _once_each(concerned: Mapping[str, list[str]], models: int) -> list[str]:
    """Put the names of the models that a notice concerns before it."""

    def named(notice: str, names: list[str]) -> str:
        text = f"{listed(names)}: {notice}"
        return Caution(text, notice.option) if isinstance(notice, Caution) else text

    notices = [each if models == 1 else named(each, names) for each, names in concerned.items()]
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"There are {len(notices) - _MOST_NOTICES:,} more such notices."]
    return notices
