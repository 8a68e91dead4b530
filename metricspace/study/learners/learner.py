"""What every learner provides."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from numpy.typing import NDArray

from metricspace.study.encoding import Examples

StudySize = Literal["quick", "full"]
Params = dict[str, Any]


@dataclass(frozen=True)
class Learner:
    """A learning method.

    `plan` lists the fits of a study. A fit is the parameters of several models that share their
    costly part, such as one kernel matrix or one run of boosting. `train` yields the predictions
    of each, in order. A model must not depend on which others share its fit, because it is
    retrained alone.

    If multiclass, predictions are classes × rows and each model costs more in proportion, so
    the full plan is about a third as long.
    """

    id: str
    plan: Callable[[Examples, StudySize], Iterable[list[Params]]]
    train: Callable[[Examples, Sequence[Params], int], Iterator[NDArray]]
    describe: Callable[[Params], str]
    effort: float = 1.0  # the rough cost of one model, for the estimate of the time left


def grid(shared: Params | None = None, /, **axes: Iterable[Any]) -> list[Params]:
    """List every combination of the axes' values, with the last axis varying fastest."""
    return [
        (shared or {}) | dict(zip(axes, values, strict=True)) for values in product(*axes.values())
    ]


def stages(models: Sequence[Params], counter: str) -> Iterator[list[Params]]:
    """Yield, for each training step from 1 to the last, the models that stop at that step."""
    for step in range(1, max(model[counter] for model in models) + 1):
        yield [model for model in models if model[counter] == step]
