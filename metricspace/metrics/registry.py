"""A metric is one frozen record, and a registry is an immutable set of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from metricspace.errors import InputError
from metricspace.metrics.ranking import Confusion, Floats, Rules
from metricspace.metrics.sklearn_formulas import Averaged, OfPredictedLabels, TopK, cross_entropy
from metricspace.metrics.sklearn_names import AVERAGED, SKLEARN_NAMES, TOP_K, Names

Family = Literal["threshold", "ordering", "probability", "combined", "hierarchical", "custom"]
Need = Literal["threshold", "probability", "order", "confidence", "hierarchy"]
Zero = Literal["constant", "all-positive", "population"]
Compute = Callable[[Any], Floats]  # takes a Ranking, or a ClassTally if multiclass

_SURNAMES = ("Brier", "Cohen", "Jaccard", "Kolmogorov", "Matthews")


@dataclass(frozen=True)
class Metric:
    """A metric's formula, with its name, direction, range and what it needs of a model."""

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
    source: str = ""  # under a scikit-learn name: the standard id that stands for the same
    factor: float = 1.0  # times the source's score, which it equals unless there are ties
    takes_weights: bool = True
    ideal: float | None = None  # its best value, if that is neither its highest nor its lowest

    @property
    def in_sentence(self) -> str:
        """The name as it is written inside a sentence: "accuracy", but "ROC AUC"."""
        first_word = self.name.partition(" ")[0]
        is_common = first_word[1:].islower() and not first_word.startswith(_SURNAMES)
        if is_common and self.family != "custom" and not self.parts:
            return self.name[0].lower() + self.name[1:]
        return self.name

    @property
    def sign(self) -> int:
        """The factor that makes higher better."""
        return 1 if self.higher_is_better else -1

    @property
    def base_id(self) -> str:
        """The standard id, also where the metric goes by scikit-learn's name."""
        return self.source or self.id

    @property
    def reads_confusion(self) -> bool:
        """Whether it depends only on the predicted labels."""
        of_labels = (("threshold", ("threshold",)), ("hierarchical", ("hierarchy",)))
        return (self.family, self.needs) in of_labels

    def __call__(self, ranking: Any) -> Floats:
        """Score each model of a `Ranking`, a `ClassTally` or their like; NaN if undefined."""
        if isinstance(ranking, Confusion) and self.compute:
            with np.errstate(divide="ignore", invalid="ignore"):
                return self.compute(ranking)
        too_few = self.fewest_rows is not None and ranking.rows < self.fewest_rows(ranking.rules)
        unweighable = ranking.weights is not None and not self.takes_weights
        no_tree = "hierarchy" in self.needs and not ranking.rules.hierarchy
        if self.compute is None or too_few or unweighable or no_tree:
            return np.full(ranking.batch, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            values = ranking.apply(self.compute)
        return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class _Scaled:
    """A multiple of a metric. Unlike a closure, it compares equal and can be pickled."""

    metric: Metric
    factor: float

    def __call__(self, ranking: Any) -> Floats:
        return self.factor * self.metric(ranking)


def _averaged(name: str) -> Compute | None:
    """Return the formula for a name such as "f1_macro". If multiclass, plain "f1" is macro."""
    match = AVERAGED.fullmatch(name)
    return match and OfPredictedLabels(Averaged(match["rate"], match["average"] or "binary"))


def _only_in_sklearn(name: str, standard: Mapping[str, Metric]) -> Metric:
    """Make a metric that no standard one stands for, such as "top_5_accuracy"."""
    bare: dict[str, Any] = {"id": name, "summary": f"scikit-learn's {name}.", "formula": ""}
    if match := TOP_K.fullmatch(name):
        k = int(match["k"] or 2)
        return replace(standard["TOP"], name=f"Top-{k} accuracy", compute=TopK(k), **bare)
    if match := AVERAGED.fullmatch(name):
        rate = {"f1": "F1", "jaccard": "Jaccard index"}.get(match["rate"], match["rate"])
        title = f"{match['average'].title()} {rate}" if match["average"] else rate
        return replace(standard["ACC"], name=title, compute=_averaged(name), **bare)
    raise KeyError(name)


def _scaled_summary(metric: Metric, factor: float) -> str:
    if factor < 0:
        return f"The {metric.in_sentence} with its sign flipped, so that higher is better."
    return "The mean negative log-probability of the true class, in nats."  # only log loss differs


def _renamed(metric: Metric, name: str, factor: float) -> Metric:
    """Give a standard metric scikit-learn's name for it, and scikit-learn's value."""
    low, high = sorted(factor * end + 0.0 for end in metric.range)
    if metric.id == "MXE":
        metric = replace(metric, name="Log loss", compute=cross_entropy)  # in nats
    elif metric.reads_confusion and metric.compute:
        metric = replace(metric, compute=_averaged(name) or OfPredictedLabels(metric.compute))
    return replace(
        metric,
        id=name,
        name=f"Negative {metric.in_sentence}" if factor < 0 else metric.name,
        higher_is_better=metric.sign * factor > 0,
        range=(low, high),
        summary=metric.summary if factor == 1 else _scaled_summary(metric, factor),
        formula=metric.formula if factor == 1 else "",
        compute=_Scaled(metric, factor),
        source=metric.id,
        factor=factor,
    )


class Registry(Mapping[str, Metric]):
    """Metrics by id, in the order in which they are shown.

    scikit-learn's names and the metrics `on_request` can be looked up too, but are not members:
    they are not stored with a model, and a custom metric may take one's name.
    """

    def __init__(
        self,
        metrics: Iterable[Metric],
        names: Names = SKLEARN_NAMES,
        on_request: Iterable[Metric] = (),
    ) -> None:
        self._names = names
        self.on_request = {metric.id: metric for metric in on_request}
        self._metrics: dict[str, Metric] = {}
        for metric in metrics:
            if metric.id in self._metrics:
                raise InputError(f"There is already a metric with the id {metric.id}.")
            self._metrics[metric.id] = metric

    def __getitem__(self, metric_id: str) -> Metric:
        if metric_id in self._metrics:
            return self._metrics[metric_id]
        if metric_id in self.on_request:
            return self.on_request[metric_id]
        if metric_id not in self._names:
            return _only_in_sklearn(metric_id, self._metrics)
        source, factor = self._names[metric_id]
        return _renamed(self._metrics[source], metric_id, factor)

    def __contains__(self, metric_id: object) -> bool:
        return metric_id in self._metrics

    def __iter__(self) -> Iterator[str]:
        return iter(self._metrics)

    def __len__(self) -> int:
        return len(self._metrics)

    def extend(self, metrics: Iterable[Metric]) -> "Registry":
        return Registry([*self.values(), *metrics], self._names, self.on_request.values())

    def select(self, ids: Iterable[str], *, to_rank: bool = True) -> list[Metric]:
        """Look up metrics by id, in any letter case, and drop repeats.

        One with an `ideal` has no direction, and is refused unless `to_rank` is off.
        """
        by_folded_id = {metric.id.casefold(): metric for metric in self.values()}
        selected = {}
        for metric_id in ids:
            folded = str(metric_id).casefold()
            metric = self._metrics.get(metric_id) or by_folded_id.get(folded) or self.get(folded)
            if metric is None:
                raise InputError(
                    f'There is no metric "{metric_id}". Choose from {", ".join(self)}, '
                    "or use scikit-learn's name for one, such as roc_auc."
                )
            if to_rank and metric.ideal is not None:
                raise InputError(
                    f"{metric.name} is best at {metric.ideal:g}, so it cannot rank models. "
                    "Report it with its interval, and rank by log loss or the Brier score."
                )
            selected[metric.id] = metric
        return list(selected.values())
