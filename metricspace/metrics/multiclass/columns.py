"""Write a multiclass model's predictions as columns, with names that the readers recognize."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from metricspace.metrics.multiclass.kinds import Kind, Scores, kind_of, unanswered


def column_names(kinds: Iterable[Kind], classes: Sequence[str]) -> list[str]:
    """List the columns that models of these kinds need between them."""
    kinds = set(kinds)
    return [
        *(f"score_{name}" for name in classes if kinds & {"probability", "order"}),
        *["predicted"] * bool(kinds & {"calls", "confidence"}),
        *["confidence"] * ("confidence" in kinds),
    ]


def as_columns(scores: Scores, classes: Sequence[str]) -> pd.DataFrame:
    """Tabulate one column per class, or else the predicted label and any confidence."""
    kind = kind_of(scores)
    names = column_names([kind], classes)
    if kind in ("probability", "order"):
        return pd.DataFrame(scores.T, columns=names)
    labels = np.isnan(scores).argmin(axis=0)
    confidence = np.abs(scores[labels, np.arange(len(labels))])
    predicted = np.where(unanswered(scores), "", np.array(classes)[labels])
    return pd.DataFrame({"predicted": predicted, "confidence": confidence})[names]
