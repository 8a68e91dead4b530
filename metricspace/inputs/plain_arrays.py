"""Read numbered labels with one model's scores or `predict_proba`, whose roles need no inference.

A search calls `score` thousands of times with such arrays. The result is the general reader's.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from metricspace.inputs.formats.table import Table
from metricspace.inputs.options import ReadingOptions
from metricspace.inputs.predictions import ModelInfo, Predictions
from metricspace.inputs.roles.reading import Output, Reading, Roles, Tier
from metricspace.inputs.roles.scales import scale_of_sum
from metricspace.metrics.multiclass.kinds import MOST_CLASSES
from metricspace.metrics.rows import label_type
from metricspace.tasks.conversion import Conversion, Scale

NAMELESS = "model"
SOURCE = "The predictions"
_LABEL = pd.Index(["label"])  # making an index of text takes longer than scoring a small array


def read_plain_arrays(values: object, labels: object) -> Predictions | None:
    """Read labels 0 to K − 1 with one score per row or per class. Return None for all else."""
    labels = labels.to_numpy() if isinstance(labels, pd.Series) else labels
    if type(values) is not np.ndarray or type(labels) is not np.ndarray:
        return None
    count = _count_classes(labels)
    is_single = count == 2 and values.shape == labels.shape
    if not count or not (is_single or values.shape == (len(labels), count)):
        return None
    if values.dtype not in (np.float32, np.float64) or not np.isfinite(values).all():
        return None
    if not (values[:100] % 1).any():  # whole numbers may be predicted labels
        return None
    if not is_single and scale_of_sum(values.T, is_strict=True) != "probability":
        return None

    classes, positive = tuple(map(str, range(count))), "1" * (count == 2)
    output = Output(NAMELESS, Tier.NOTHING, (NAMELESS,))
    if not is_single:
        columns = tuple(f"{NAMELESS} {n + 1}" for n in range(count))
        output = Output(NAMELESS, Tier.NAME_AND_VALUES, columns, classes, order="assumed")
    scale: Scale = "raw" if is_single else "probability"
    conversion = Conversion("scores", scale, output.scores, output.classes, classes, positive)
    scores, _ = conversion.convert([values] if is_single else list(values.T))
    reading = Reading(
        Table(SOURCE, {}, np.arange(len(labels)), "position"),
        ReadingOptions(label="label", score=output.scores),
        None,
        Roles((), label="label"),
        classes=classes,
        positive=positive,
        outputs=(output,),
    )
    rows = pd.DataFrame(labels.astype(np.int8 if positive else label_type(classes)), None, _LABEL)
    plain = Predictions([ModelInfo(NAMELESS, conversion, output)], scores[None], rows, reading, [])
    plain, warnings = plain.against(labels)
    return replace(plain, notices=warnings)


def _count_classes(labels: np.ndarray) -> int:
    """The number of classes, or 0 unless each number from 0 up has rows."""
    if labels.dtype.kind != "i" or labels.ndim != 1 or not len(labels):
        return 0
    if labels.min() != 0 or not 0 < labels.max() < MOST_CLASSES:
        return 0
    counts = np.bincount(labels)
    return len(counts) if counts.all() else 0
