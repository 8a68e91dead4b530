"""Notices about models' scores, each given once however many models it concerns."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from metricspace.metrics.ranking import Rules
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

    notices = [
        notice if len(names) == 1 else f"{listed(models)}: {notice}"
        for notice, models in concerned.items()
    ]
    if len(notices) > _MOST_NOTICES:
        notices[_MOST_NOTICES:] = [f"There are {len(notices) - _MOST_NOTICES:,} more such notices."]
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
