"""Custom metrics, which users write in Python and register in this process."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import TypeVar

import numpy as np

from metricspace.errors import InputError
from metricspace.metrics.ranking import Floats, Ranking
from metricspace.metrics.registry import Metric, Registry
from metricspace.metrics.standard import STANDARD

Function = TypeVar("Function", bound=Callable[..., float])

_registered: dict[str, Metric] = {}


@dataclass(frozen=True)
class PerModel:
    """A formula that calls a user's function of (y_true, y_score) on each model of a batch."""

    metric_id: str
    function: Callable[..., float]
    needs_weights: bool = False  # its sample_weight has no default

    def __call__(self, ranking: Ranking) -> Floats:
        try:
            return np.array([self._score(ranking, model) for model in range(len(ranking.scores))])
        except Exception as error:
            raise InputError(f"The metric {self.metric_id} failed: {error!r}") from error

    def _score(self, ranking: Ranking, model: int) -> float:
        # Copies, since the other metrics read the same arrays.
        y_true, y_score = ranking.labels[model].astype(int), ranking.scores[model].copy()
        if ranking.weights is None and not self.needs_weights:
            return float(self.function(y_true, y_score))
        weights = (
            np.ones(ranking.rows) if ranking.weights is None else ranking.weights[model].copy()
        )
        return float(self.function(y_true, y_score, sample_weight=weights))


def register_metric(
    id: str,
    name: str | None = None,
    *,
    higher_is_better: bool = True,
    range: tuple[float, float] = (-inf, inf),
    needs_probability: bool = False,
) -> Callable[[Function], Function]:
    """Add a function of `(y_true, y_score)` to the metrics. Its docstring describes it.

    `y_true` holds 0 and 1, and the rows come sorted from the highest score down. The constant
    model's value is the zero of its scale. To be defined on weighted rows, the function must take
    `sample_weight`, which comes scaled to a mean of 1.

    Parameters
    ----------
    id : str
        A letter and up to 23 more letters, digits, - or _. Not a standard metric's id.
    name : str, optional
        The name in full. The default is the id.
    higher_is_better : bool, default True
        False for a loss.
    range : (float, float), default (-inf, inf)
        The lowest and highest possible value. With a finite range it can be part of a blend.
    needs_probability : bool, default False
        Whether it is undefined for scores that are not probabilities.

    Returns
    -------
    callable
        A decorator, which registers the function and returns it unchanged.

    Examples
    --------
    >>> import metricspace
    >>> @metricspace.register_metric("PROFIT", "Profit of the offers made")
    ... def profit(y_true, y_score):
    ...     return (10 * y_true - 3)[y_score >= 0.5].sum()
    >>> metricspace.score([0, 0, 1, 1], [0.1, 0.6, 0.7, 0.8], metrics="PROFIT").to_dict()
    {'PROFIT': 11.0}
    """
    check_metric_id(id)
    if id.casefold() in map(str.casefold, STANDARD):
        raise InputError(f"{id} is the id of a standard metric. Choose another.")

    def register(function: Function) -> Function:
        weight = _weight_parameter(function)
        _registered[id] = Metric(
            id,
            name or id,
            "custom",
            higher_is_better,
            (float(range[0]), float(range[1])),
            needs=("probability",) if needs_probability else (),
            summary=" ".join((function.__doc__ or "").split("\n\n")[0].split()),
            compute=PerModel(id, function, weight is not None and weight.default is weight.empty),
            takes_weights=weight is not None,
        )
        return function

    return register


def _weight_parameter(function: Callable[..., float]) -> inspect.Parameter | None:
    try:
        return inspect.signature(function).parameters.get("sample_weight")
    except (TypeError, ValueError):  # some compiled functions have no signature
        return None


def check_metric_id(metric_id: object) -> None:
    if not isinstance(metric_id, str) or not re.fullmatch(r"[^\W\d_][\w-]{0,23}", metric_id):
        raise InputError(
            f"A metric's id is a letter and up to 23 more letters, digits, - or _, such as "
            f'"PROFIT"; not {metric_id!r}.'
        )


def known_metrics() -> Registry:
    """Return the standard metrics and the custom ones registered so far."""
    return STANDARD.extend(_registered.values())
