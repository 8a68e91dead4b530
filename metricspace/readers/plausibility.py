"""What a user should hear about a model's scores, said once however many models it concerns."""

from collections import defaultdict
from collections.abc import Sequence

from metricspace.wording import listed

SWAPPED_BELOW = 0.4
_MOST_NOTICES = 8


def score_notices(
    names: Sequence[str], aucs: Sequence[float], notices: Sequence[Sequence[str]], positive: str
) -> list[str]:
    """`notices` are those that scoring gave for each model."""
    concerned = defaultdict(list)
    swapped = {}
    for name, auc, own in zip(names, aucs, notices, strict=True):
        for notice in own:
            concerned[notice].append(name)
        if auc < SWAPPED_BELOW:
            swapped[name] = auc
    told = [
        notice if len(names) == 1 else f"{listed(models)}: {notice}"
        for notice, models in concerned.items()
    ]
    if len(told) > _MOST_NOTICES:
        told[_MOST_NOTICES:] = [f"There are {len(told) - _MOST_NOTICES:,} more such notices."]
    if swapped:
        whose = "The AUC" if len(names) == 1 else f"The AUC of {listed(swapped)}"
        told.append(
            f"{whose} is well below 0.5 ({min(swapped.values()):.3f}), so the classes may be "
            f"swapped: high scores should stand for {listed([positive])}. See --positive."
        )
    return told
