"""The models of one problem that are measured against each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from metricspace.metrics.blends import blend_scores, lift_positives
from metricspace.metrics.ranking import Floats, Rules
from metricspace.metrics.references import Reference, reference_score
from metricspace.metrics.registry import Metric
from metricspace.metrics.rows import Size

CALIBRATIONS = ("default", "none", "platt", "isotonic", "temperature", "all")
NO_ROWS = Size(0, 0)  # where only scores are known


@dataclass(frozen=True)
class Population:
    """A problem's models. Its members set the scales, on which the others are only placed."""

    problem: str
    models: pd.DataFrame  # by model id, with at least `learner` and the boolean `member`
    test: pd.DataFrame  # raw scores, one column per metric id
    validation: pd.DataFrame
    size: Size = NO_ROWS  # of the test split
    rules: Rules = field(default_factory=Rules)
    validation_size: Size = NO_ROWS
    # Raw test scores of other models, which set the normalized scale in place of the members'.
    scale_scores: pd.DataFrame | None = None
    # The reference models' scores on a goal, which no metric's formula can compute.
    references: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def members(self) -> np.ndarray:
        return self.models["member"].to_numpy()

    def of_learners(self, learners: Sequence[str]) -> np.ndarray:
        """Mark the members of these learners, or every member if none is named."""
        if not learners:
            return self.members
        return self.members & self.models["learner"].isin(learners).to_numpy()

    def reference(self, metric: Metric, model: Reference) -> float:
        """Return a reference model's test score, or NaN if the class counts are unknown."""
        if model in self.references:
            return self.references[model]
        if not self.size.rows:
            return np.nan
        return reference_score(metric, model, self.size, self.rules)

    def with_blend(self, blend: Metric) -> "Population":
        """Add a column for a blend, computed from the columns of its parts."""

        def extended(scores: pd.DataFrame, size: Size) -> pd.DataFrame:
            counts = size.rows, lift_positives(size, self.rules)
            blended = blend_scores(
                blend.parts, lambda part: scores[part.id].to_numpy(), *counts, self.rules
            )
            return scores.assign(**{blend.id: blended})

        return replace(
            self,
            test=extended(self.test, self.size),
            validation=extended(self.validation, self.validation_size),
        )


def in_calibration(models: pd.DataFrame, calibration: str) -> np.ndarray:
    """Mark the models in a calibration. As in 2004, `default` calibrates only the SVMs."""
    if calibration == "all":
        return np.ones(len(models), dtype=bool)
    if calibration == "default":
        is_svm = (models["learner"] == "SVM").to_numpy()
        is_scaled = models["calibration"].isin(["platt", "temperature"]).to_numpy()
        return np.where(is_svm, is_scaled, in_calibration(models, "none"))
    return (models["calibration"] == calibration).to_numpy()


def oriented(scores: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """Select these metrics' columns in float64, with the sign of losses flipped."""
    ids = [metric.id for metric in metrics]
    values = scores.reindex(columns=_columns(*ids)).to_numpy(np.float64)
    return score_frame(values * [metric.sign for metric in metrics], scores.index, ids)


def score_frame(values: Floats, models: pd.Index, metric_ids: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame(values, models, _columns(*metric_ids), copy=False)


@lru_cache(maxsize=256)
def _columns(*metric_ids: str) -> pd.Index:
    """Cache a column index: a view builds hundreds of tables, and this is pandas' slowest step."""
    return pd.Index(metric_ids, dtype="str")
