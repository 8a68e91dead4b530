"""Metrics written in Python by users, and the registry of this process that holds them."""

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
    """Calls a user's function of (y_true, y_score) on each model of a batch."""

    metric_id: str
    function: Callable[..., float]

    def __call__(self, ranking: Ranking) -> Floats:
        models = zip(ranking.labels, ranking.scores, strict=True)
        try:
            # Copies, since the other metrics read the same arrays.
            return np.array([float(self.function(y.astype(int), p.copy())) for y, p in models])
        except Exception as error:
            raise InputError(f"The metric {self.metric_id} failed: {error!r}") from error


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
    model's value is the zero of its scale.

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
        _registered[id] = Metric(
            id,
            name or id,
            "custom",
            higher_is_better,
            (float(range[0]), float(range[1])),
            needs=("probability",) if needs_probability else (),
            summary=" ".join((function.__doc__ or "").split("\n\n")[0].split()),
            compute=PerModel(id, function),
        )
        return function

    return register


def check_metric_id(metric_id: object) -> None:
    if not isinstance(metric_id, str) or not re.fullmatch(r"[^\W\d_][\w-]{0,23}", metric_id):
        raise InputError(
            f"A metric's id is a letter and up to 23 more letters, digits, - or _, such as "
            f'"PROFIT"; not {metric_id!r}.'
        )


def known_metrics() -> Registry:
    """The standard metrics, and those registered so far."""
    return STANDARD.extend(_registered.values())
