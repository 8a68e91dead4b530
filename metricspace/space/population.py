"""The models of one problem that are measured against each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from metricspace.metrics.blends import blend_scores
from metricspace.metrics.ranking import Rules
from metricspace.metrics.references import Reference, reference_score
from metricspace.metrics.registry import Metric

CALIBRATIONS = ("default", "none", "platt", "isotonic", "all")


@dataclass(frozen=True)
class Population:
    """A problem's members, which set its scales and axes, and guests, which never change them."""

    problem: str
    models: pd.DataFrame  # by model id, with at least `learner` and the flag `member`
    test: pd.DataFrame  # raw scores, a column a metric id
    validation: pd.DataFrame
    rows: int = 0  # of the test split; 0 where only scores are known
    positives: int = 0
    rules: Rules = field(default_factory=Rules)
    validation_counts: tuple[int, int] = (0, 0)  # rows and positives

    @property
    def members(self) -> np.ndarray:
        return self.models["member"].to_numpy()

    def of_learners(self, learners: Sequence[str]) -> np.ndarray:
        """Flags the members of these learners, or every member if none is named."""
        if not learners:
            return self.members
        return self.members & self.models["learner"].isin(learners).to_numpy()

    def reference(self, metric: Metric, model: Reference) -> float:
        """A trivial model's test score; NaN where the labels' counts are unknown."""
        if not self.rows:
            return np.nan
        return reference_score(metric, model, self.rows, self.positives, self.rules)

    def with_blend(self, blend: Metric) -> "Population":
        """With one more column, made from those of the blend's parts."""

        def extended(scores: pd.DataFrame, rows: int, positives: int) -> pd.DataFrame:
            blended = blend_scores(
                blend.parts, lambda part: scores[part.id].to_numpy(), rows, positives, self.rules
            )
            return scores.assign(**{blend.id: blended})

        return replace(
            self,
            test=extended(self.test, self.rows, self.positives),
            validation=extended(self.validation, *self.validation_counts),
        )


def in_calibration(models: pd.DataFrame, calibration: str) -> pd.Series:
    """`default` is the original study's choice: Platt scaling for SVMs, and none for the rest."""
    if calibration == "all":
        return pd.Series(True, index=models.index)
    if calibration == "default":
        is_svm = models["learner"] == "SVM"
        return is_svm & (models["calibration"] == "platt") | ~is_svm & (
            models["calibration"] == "none"
        )
    return models["calibration"] == calibration


def oriented(scores: pd.DataFrame, metrics: Sequence[Metric]) -> pd.DataFrame:
    """These metrics' columns in float64, with the sign that makes higher better."""
    ids = [metric.id for metric in metrics]
    values = scores.reindex(columns=ids).to_numpy(np.float64) * [m.sign for m in metrics]
    return pd.DataFrame(values, scores.index, ids)
