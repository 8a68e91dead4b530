"""The interface of a prediction task, so that no analysis has to ask if it is multiclass."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from metricspace.metrics.multiclass.kinds import Scores
from metricspace.metrics.ranking import Counts, Floats, Rules
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.rows import Rows
from metricspace.metrics.scoring import ModelScores
from metricspace.metrics.standard import TEN
from metricspace.tasks.calibration import Calibrator


class Resampler(Protocol):
    """Sums over bootstrap resamples, as `stats.resamples.Resamples` gives them."""

    @property
    def rows(self) -> Rows: ...
    def total(self, values: NDArray) -> Floats: ...
    def sums(self, bins: Counts, count: int, values: NDArray | None = None) -> Floats: ...
    def shifts(self, influence: Floats) -> Floats: ...
    def rescored(self, score: Callable[[Counts], float], order: Counts, enough: int) -> Floats: ...


@dataclass(frozen=True)
class Resampled:
    """One metric of a few models. See `stats.draws.Draws` for the fields after the first two."""

    value: Floats  # by model
    samples: Floats  # (1 + resamples) × models
    units: ArrayLike = 0.0
    step: ArrayLike = 0.0
    is_count: bool = False
    range: tuple[float, float] | None = None  # if these rows allow less than the metric's own
    size: ArrayLike | None = None

    @classmethod
    def undefined(cls, samples: int, models: int) -> "Resampled":
        return cls(np.full(models, np.nan), np.full((samples, models), np.nan))

    @staticmethod
    def side_by_side(parts: Sequence["Resampled"]) -> "Resampled":
        """Concatenate the results of single models, whose other fields depend only on the rows."""
        values, samples = zip(*((each.value, each.samples) for each in parts), strict=True)
        defined = max(parts, key=lambda each: bool(np.isfinite(each.value).all()))
        return replace(defined, value=np.hstack(values), samples=np.hstack(samples))


class Task(ABC):
    """The metrics, calibrators and decisions of one kind of problem. One model's scores are an
    array whose last axis is the rows."""

    name: str
    standard: Registry  # the metrics that are stored with every model
    calibrators: tuple[str, ...]  # the first is the simplest, and the one that SVMs get
    label_type: type  # of `Rows.targets`
    combined_type: type  # of scores that are averaged or pooled from several models
    has_threshold: bool  # a positive class, and so thresholds, costs, bounds and a prevalence
    main_metric: str  # the one number that describes any model, even one without probabilities
    slice_metrics: tuple[str, ...]
    reported_metrics: tuple[str, ...]  # those that most papers report, which are shown first

    @abstractmethod
    def metrics(self, known: Registry) -> Registry:
        """Return the standard metrics, and the custom ones that apply to this task."""

    def chosen(
        self, known: Registry, ids: Iterable[str] | str | None, rules: Rules
    ) -> list[Metric]:
        """Look up metrics by id, or the sets "all", "reported" and (by default) "ten". The last two
        include the hierarchical metrics if there is a hierarchy."""
        registry = self.metrics(known)
        if ids is None or (isinstance(ids, str) and ids in ("ten", "reported")):
            first = self.reported_metrics if ids == "reported" else TEN
            of_tree = [m.id for m in self.standard.values() if "hierarchy" in m.needs]
            return registry.select([*first, *(of_tree if rules.hierarchy else ())])
        if isinstance(ids, str) and ids == "all":
            return [m for m in registry.values() if rules.hierarchy or "hierarchy" not in m.needs]
        return registry.select([ids] if isinstance(ids, str) else ids, to_rank=False)

    @abstractmethod
    def scores_per_row(self, classes: Sequence[str]) -> int:
        """Count the numbers that a model gives for one row."""

    @abstractmethod
    def resample(
        self, resamples: Resampler, models: Sequence[ModelScores], metrics: Sequence[Metric]
    ) -> list[Resampled]:
        """Score models, whose scores are of one kind, on each metric in every resample."""

    @abstractmethod
    def predict(self, model: ModelScores) -> tuple[Counts, Floats]:
        """Return each row's predicted class number, and the score that decided it."""

    @abstractmethod
    def decide(self, scores: Scores, threshold: float | None) -> NDArray:
        """Apply a rule's decision to scores, giving labels of `label_type`."""

    @abstractmethod
    def as_decided(self, scores: Scores, threshold: float | None, rules: Rules) -> ModelScores:
        """View scores so that the threshold metrics count the decisions of `decide`."""

    @abstractmethod
    def rule_measures(self, registry: Registry, gives_only_labels: bool) -> list[Metric]:
        """List the measures that every rule of this task states."""

    @abstractmethod
    def as_table(self, scores: Scores, classes: Sequence[str]) -> pd.DataFrame:
        """Lay out one model's scores as columns that can be uploaded again."""

    @abstractmethod
    def shortfall(self, rows: Rows, model: ModelScores) -> Floats:
        """Measure how far each row's score is from predicting its label, or 0 if it does."""

    @abstractmethod
    def is_correct(self, rows: Rows, model: ModelScores) -> Floats:
        """Return 1 for each row that is predicted correctly, 0 if not, or a fraction for a tie."""

    @abstractmethod
    def confidence(self, rows: Rows, model: ModelScores) -> tuple[Floats, Floats]:
        """Return the outcomes and predicted probabilities for a reliability diagram."""

    @abstractmethod
    def row_bits(self, rows: Rows, probabilities: Scores) -> Floats:
        """Compute each row's cross-entropy in bits, whose mean is MXE."""

    @abstractmethod
    def row_losses(self, rows: Rows, model: ModelScores, metric: Metric) -> Floats:
        """Estimate how much each row worsens a metric; NaN for a row that it ignores."""

    @abstractmethod
    def constant_model(self, rows: Rows) -> Scores:
        """Return the scores of the model that always predicts the class shares."""

    @abstractmethod
    def simplest_calibrator(self, rows: Rows, scores: Scores) -> Calibrator | None:
        """Fit the first of `calibrators`. Predicted labels alone have nothing to fit."""

    @abstractmethod
    def choose_calibrator(
        self, rows: Rows, scores: Scores, is_probability: bool
    ) -> tuple[Calibrator | None, Scores]:
        """Fit the calibrator that clearly lowers log loss, if any does.

        Also returns probabilities for these same rows, cross-fitted where their loss would
        otherwise be optimistic.
        """
