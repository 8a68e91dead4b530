"""A metric is one frozen record, and a registry is an immutable set of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from metricspace.errors import InputError
from metricspace.metrics.ranking import Floats, Ranking, Rules

Family = Literal["threshold", "ordering", "probability", "combined", "custom"]
Need = Literal["threshold", "probability"]
Zero = Literal["constant", "all-positive", "population"]
Compute = Callable[[Ranking], Floats]


@dataclass(frozen=True)
class Metric:
    id: str
    name: str
    family: Family
    higher_is_better: bool = True
    range: tuple[float, float] = (0.0, 1.0)
    zero: Zero = "constant"  # whose score is 0 on the normalized scale
    needs: tuple[Need, ...] = ()
    summary: str = ""
    formula: str = ""  # LaTeX
    compute: Compute | None = None  # an imported metric has stored values only
    fewest_rows: Callable[[Rules], int] | None = None
    parts: tuple[tuple["Metric", float], ...] = ()  # a blend's metrics, with weights that sum to 1

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return 1 if self.higher_is_better else -1

    def __call__(self, ranking: Ranking) -> Floats:
        """One value a model; NaN where the metric is undefined."""
        too_few = self.fewest_rows is not None and ranking.rows < self.fewest_rows(ranking.rules)
        if self.compute is None or too_few:
            return np.full(len(ranking.scores), np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.compute(ranking)
        return np.where(np.isfinite(values), values, np.nan)


class Registry(Mapping[str, Metric]):
    """Metrics by id, in the order in which they are shown."""

    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics: dict[str, Metric] = {}
        for metric in metrics:
            if metric.id in self._metrics:
                raise InputError(f"There is already a metric with the id {metric.id}.")
            self._metrics[metric.id] = metric

    def __getitem__(self, metric_id: str) -> Metric:
        return self._metrics[metric_id]

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def extend(self, metrics: Iterable[Metric]) -> "Registry":
        return Registry([*self.values(), *metrics])

    def select(self, ids: Iterable[str]) -> list[Metric]:
        """The named metrics, each once. An id in another letter case is found too."""
        by_folded_id = {metric.id.casefold(): metric for metric in self.values()}
        chosen = {}
        for metric_id in ids:
            metric = self.get(metric_id) or by_folded_id.get(str(metric_id).casefold())
            if metric is None:
                raise InputError(
                    f'There is no metric "{metric_id}". Choose from {", ".join(self)}.'
                )
            chosen[metric.id] = metric
        return list(chosen.values())
