"""Estimates with their bootstrap resamples, from which every interval is computed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from metricspace.metrics.ranking import Floats

LEVEL = 0.05  # the chance that an interval misses, or that a verdict is wrong
TAILS = (LEVEL / 2, 1 - LEVEL / 2)
LEAST_DEFINED_SHARE = 0.9  # of the resamples; with fewer there is no interval
# Scores are stored as float32, so a difference below this share of them is rounding.
ROUNDING = 1e-6
_FAR = 1e6  # standard errors: a limit so far away has no effect


@dataclass(frozen=True)
class Interval:
    """A value with its 95% confidence interval: three floats, or three arrays of one shape."""

    value: Any
    low: Any
    high: Any


@dataclass(frozen=True, eq=False)
class Draws:
    """An array of estimates, and how each would vary from one test set to another.

    Indexing, stacking and arithmetic keep the resamples paired. All fields have the shape of
    `value`, but `noise` has the resamples as one more axis, the last.
    """

    value: Any
    noise: Any  # each resample's value minus `value`; NaN where it is undefined
    units: Any = np.inf  # the independent rows, groups or problems that the estimate rests on
    step: Any = 0.0  # how far one more misclassified row would move it
    is_count: Any = False  # it counts errors, so that a kind that never occurred adds no noise
    bias: Any = 0.0  # how far above the population's value a test set of this size may score
    lowest: Any = -np.inf
    highest: Any = np.inf
    size: Any = np.nan  # its denominator, if it is an unweighted proportion

    def __post_init__(self) -> None:
        for name in _PER_ESTIMATE:
            object.__setattr__(self, name, np.broadcast_to(getattr(self, name), self.shape))

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.value)

    @cached_property
    def centred(self) -> Floats:
        """The noise minus its mean, with 0 in the resamples where it is undefined."""
        centred = self.noise - self.noise.mean(axis=-1, keepdims=True)
        if np.isfinite(centred[..., 0]).all():
            return centred
        defined = np.isfinite(self.noise)
        return np.where(defined, self.noise - mean_of_defined(self.noise)[..., None], 0)

    @cached_property
    def spread(self) -> Floats:
        """The standard deviation of the resamples; NaN if too many leave it undefined."""
        defined = np.isfinite(self.noise).sum(axis=-1)
        usable = (defined >= LEAST_DEFINED_SHARE * self.noise.shape[-1]) & np.isfinite(self.value)
        spread = np.sqrt(np.square(self.centred).sum(axis=-1) / np.where(usable, defined, np.nan))
        return np.where(spread < 1e-12 * (1 + np.abs(self.value)), 0, spread)

    @property
    def error(self) -> Floats:
        """The standard error, allowing for one error more than was seen."""
        return np.hypot(self.spread, self.step)

    @np.errstate(divide="ignore", invalid="ignore")
    def interval(self, level: float = LEVEL) -> Interval:
        """Compute Wilson's score interval, on the effective size that the standard error implies.

        It stays within the metric's range, is skewed away from a near limit, and is never a point.
        Without limits it is Student's interval. A bias is only roughly known, so it extends the
        interval on the side of the truth, and does not move it.
        """
        is_plain = np.isfinite(self.size) & np.isfinite(self.spread)
        critical = np.where(is_plain, -ndtri(level / 2), student(-ndtri(level / 2), self.units))
        error, far = self.error, _FAR * self.error
        lowest = np.maximum(self.lowest, self.value - far)
        span = np.minimum(self.highest, self.value + far) - lowest
        share = np.clip((self.value - lowest) / span, 0, 1)
        inside = np.minimum(np.minimum(share, 1 - share) + self.step / span, 0.5)
        size = np.where(is_plain, self.size, inside * (1 - inside) * (span / error) ** 2)
        low, high = (
            np.where(error == 0, self.value, lowest + span * end)
            for end in wilson(share, size, critical)
        )
        low = np.minimum(low - np.maximum(self.bias, 0), self.value)
        high = np.maximum(high - np.minimum(self.bias, 0), self.value)
        ends = (np.clip(each, self.lowest, self.highest) for each in (low, high))
        return Interval(*(x if self.shape else float(x) for x in (self.value, *ends)))

    def __getitem__(self, index: Any) -> "Draws":
        return self._map(lambda values: values[index])

    def flattened(self) -> "Draws":
        return self._map(lambda values: values.reshape(-1, *values.shape[len(self.shape) :]))

    @classmethod
    def stack(cls, parts: Sequence["Draws"], axis: int = 0) -> "Draws":
        return cls(*(np.stack([getattr(x, f.name) for x in parts], axis) for f in fields(cls)))

    @classmethod
    def concatenate(cls, parts: Sequence["Draws"]) -> "Draws":
        return cls(*(np.concatenate([getattr(x, f.name) for x in parts]) for f in fields(cls)))

    def __mul__(self, factor: ArrayLike) -> "Draws":
        """Change the units or, by a metric's sign, make higher better."""
        factor = np.asarray(factor, dtype=np.float64)
        with np.errstate(invalid="ignore"):
            ends = self.lowest * factor, self.highest * factor
        return replace(
            self,
            value=self.value * factor,
            noise=self.noise * factor[..., None],
            step=self.step * np.abs(factor),
            bias=self.bias * factor,
            lowest=np.minimum(*ends),
            highest=np.maximum(*ends),
        )

    def __sub__(self, other: "Draws | float") -> "Draws":
        """Subtract paired estimates, or a known number."""
        if not isinstance(other, Draws):
            ends = {"lowest": self.lowest - other, "highest": self.highest - other}
            return replace(self, value=self.value - other, **ends)
        rounding = ROUNDING * np.maximum(np.abs(self.value), np.abs(other.value))
        value, noise = self.value - other.value, self.noise - other.noise
        return Draws(
            np.where(np.abs(value) <= rounding, 0, value),
            np.where(np.abs(noise) <= rounding[..., None], 0, noise),
            np.minimum(self.units, other.units),
            np.hypot(self.unseen_error, other.unseen_error),
            is_count=True,
            bias=np.where(np.abs(self.bias - other.bias) <= rounding, 0, self.bias - other.bias),
        )

    @property
    def unseen_error(self) -> Floats:
        """The allowance in a difference's standard error for a kind of error that no row shows."""
        return np.where(self.is_count | (self.spread == 0), self.step, 0)

    def mean(self, independent: bool = False) -> "Draws":
        """Average the defined estimates along the first axis. They are of the same rows or, if
        `independent`, of disjoint parts."""
        defined = np.isfinite(self.value)
        count = np.where(defined.any(axis=0), defined.sum(axis=0), np.nan)

        def mean(values: Floats) -> Floats:
            return np.where(defined, values, 0).sum(axis=0) / count

        # A resample that leaves one small part undefined still says how the others vary.
        noise = np.nan_to_num(self.noise) if independent else self.noise
        return Draws(
            mean(self.value),
            np.where(defined[..., None], noise, 0).sum(axis=0) / count[..., None],
            mean(self.units) * (count if independent else 1),
            mean(self.step) / (count if independent else 1),
            self.is_count.any(axis=0),
            mean(self.bias),
            self.lowest.min(axis=0),
            self.highest.max(axis=0),
            self.size[0] if len(defined) == 1 else np.nan,
        )

    def with_variance_times(self, factor: float) -> "Draws":
        root = np.sqrt(factor)
        return replace(
            self, noise=self.noise * root, step=self.step * root, size=self.size / factor
        )

    def _map(self, change: Callable[[Any], Any]) -> "Draws":
        return Draws(*(change(getattr(self, each.name)) for each in fields(self)))


_PER_ESTIMATE = [each.name for each in fields(Draws) if each.name != "noise"]


def mean_of_defined(noise: Floats) -> Floats:
    defined = np.isfinite(noise)
    return np.where(defined, noise, 0).sum(axis=-1) / np.maximum(defined.sum(axis=-1), 1)


@np.errstate(divide="ignore", invalid="ignore")
def wilson(share: ArrayLike, size: ArrayLike, critical: ArrayLike) -> tuple[Floats, Floats]:
    """Compute Wilson's interval for a proportion of `size` rows, at a normal critical value."""
    share, pseudo = np.asarray(share), np.square(critical) / np.maximum(size, 1e-9)
    reach = np.sqrt(pseudo * np.maximum(share * (1 - share), 0) + pseudo**2 / 4)
    low, high = ((share + pseudo / 2 + side * reach) / (1 + pseudo) for side in (-1, 1))
    return np.minimum(low, share).clip(min=0), np.maximum(high, share).clip(max=1)


def student(normal: ArrayLike, units: ArrayLike) -> Floats:
    """Convert a normal critical value to Student's t, which allows for few units."""
    units = np.clip(units, 2, 1e9)
    return -stdtrit(units - 1, ndtr(np.negative(normal))) * np.sqrt(units / (units - 1))


def student_tail(ratios: ArrayLike, units: ArrayLike) -> Floats:
    """Compute the one-sided p-values of estimates divided by their standard errors."""
    units = np.clip(units, 2, 1e9)
    return stdtr(units - 1, np.negative(ratios) * np.sqrt((units - 1) / units))
