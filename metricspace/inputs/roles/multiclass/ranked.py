"""Find a model's best few classes beside their scores, which look like a column a class."""

from collections.abc import Iterator, Sequence

import numpy as np

from metricspace.inputs.class_spelling import Family, numbered_families, with_siblings
from metricspace.inputs.roles.evidence import Evidence
from metricspace.inputs.roles.multiclass.cells import numbers_among, spelled_classes
from metricspace.inputs.roles.multiclass.families import sample_of
from metricspace.inputs.roles.multiclass.model import ClassModel

_ROUNDING = 1e-9


def ranked_models(
    evidence: Evidence, columns: Sequence[str], classes: Sequence[str]
) -> Iterator[tuple[ClassModel, list[str]]]:
    """Give each model as its first call and the confidence in it, with all of its columns."""
    fractional = [column for column in columns if evidence.kind(column).is_fractional]
    discrete = [column for column in columns if not evidence.kind(column).is_fractional]
    for scores in numbered_families(fractional):
        values = sample_of(evidence, list(scores.columns.values()))
        if not values.size or (np.diff(values, axis=0) > _ROUNDING).any():
            continue
        first, confidence = next(iter(scores.columns.items()))
        for column in discrete:
            stem = column.removesuffix(first)
            calls = stem != column and spelled_classes(evidence.table, column)
            if calls and len(calls.names) > 1 and (numbers_among(calls, classes) >= 0).mean() > 0.5:
                ranks = with_siblings(Family(stem, "", {}), discrete).columns
                own = [ranks[rank] for rank in scores.columns if rank in ranks]
                model = ClassModel(scores.stem, called=column, calls=calls, confidence=confidence)
                yield model, [*own, *scores.columns.values()]
                break
