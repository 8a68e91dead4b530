"""The goal that a model is selected for: a metric, costs, or a bound on a rate."""

from dataclasses import dataclass, field
from typing import Any, Literal, cast

import numpy as np

from metricspace.errors import InputError, UnavailableError
from metricspace.metrics.decisions import RATES, Costs, rates
from metricspace.metrics.ranking import Confusion, Floats
from metricspace.wording import listing, quoted

Kind = Literal["metric", "cost", "min_precision", "min_recall", "max_fpr", "budget"]
BY_GOAL = "goal"


@dataclass(frozen=True)
class Bound:
    """A limit on one rate of the confusion matrix, under which another rate is maximized."""

    limited: str
    is_minimum: bool
    maximized: str


BOUNDS = {
    "min_precision": Bound("precision", True, "recall"),
    "min_recall": Bound("recall", True, "precision"),
    "max_fpr": Bound("false-positive rate", False, "recall"),
    "budget": Bound("share flagged", False, "recall"),
}


@dataclass(frozen=True)
class Goal:
    """What the selected model must be best at."""

    kind: Kind = "metric"
    metric: str = "log_loss"
    costs: Costs = field(default_factory=Costs)
    level: float = 0.0  # of a bound
    by: str = ""  # the metric to select by, or BY_GOAL; none means the goal's default
    confidence: float = 0.95  # that a bound holds on new data

    @classmethod
    def of(
        cls,
        metric: str | None = None,
        fp_cost: float | None = None,
        fn_cost: float | None = None,
        by: str | None = None,
        confidence: float = 0.95,
        **bounds: float | None,
    ) -> "Goal":
        """Make a goal from the arguments of `select`, of which one kind at most may be given."""
        levels = {
            kind: as_number(kind, level) for kind, level in bounds.items() if level is not None
        }
        has_costs = fp_cost is not None or fn_cost is not None
        stated = [*["a metric"] * bool(metric), *["costs"] * has_costs, *levels]
        if len(stated) > 1:
            raise InputError(f"State one goal, not {listing(stated)}.")
        by = BY_GOAL if by in (BY_GOAL, "cost") else by or ""
        if has_costs:
            amounts = {"fp_cost": fp_cost, "fn_cost": fn_cost}
            costs = Costs(
                *(1.0 if each is None else as_number(name, each) for name, each in amounts.items())
            )
            return cls("cost", costs=costs, by=by)
        for kind, level in levels.items():
            if not (0 < level <= 1 or (level == 0 and kind == "max_fpr")):
                name = RATES[BOUNDS[kind].limited].in_sentence
                raise InputError(f"A bound on {name} must be between 0 and 1, not {level:g}.")
            return cls(cast(Kind, kind), level=level, by=by, confidence=confidence)
        return cls(metric=metric or cls.metric, by=by)

    @property
    def bound(self) -> Bound | None:
        return BOUNDS.get(self.kind)

    def require_applies(self, classes: tuple[str, ...]) -> None:
        if classes and self.kind != "metric":
            what = "A bound" if self.bound else "A cost per error"
            raise UnavailableError(
                f"{what} needs a positive class, and this problem has {len(classes):,} classes. "
                "Make a metric the goal, or score one class against the rest.",
                needs="two classes",
            )

    def slack(self, counts: Confusion) -> Floats:
        """Measure how far within the bound these counts lie. A negative value breaks the bound."""
        if self.bound is None:
            return np.zeros_like(counts.tp)
        excess = rates(counts)[self.bound.limited] - self.level
        return (excess if self.bound.is_minimum else -excess).round(12)

    @property
    def arguments(self) -> dict[str, Any]:
        """The keywords of `select` that state this goal."""
        keywords: dict[str, Any] = {"metric": self.metric}
        if self.bound:
            keywords = {self.kind: self.level, "confidence": self.confidence}
        elif self.kind == "cost":
            keywords = {"fp_cost": self.costs.false_positive, "fn_cost": self.costs.false_negative}
        return keywords | ({"by": self.by} if self.by else {})

    @property
    def limit(self) -> str:
        """The bound in words, as in "precision ≥ 0.9"."""
        assert self.bound
        name = RATES[self.bound.limited].in_sentence
        return f"{name} {'≥' if self.bound.is_minimum else '≤'} {self.level:g}"

    @property
    def at_confidence(self) -> str:
        return f"with {100 * self.confidence:g}% confidence"

    def __str__(self) -> str:
        if self.bound:
            return f"the highest {self.bound.maximized} at {self.limit}"
        if self.kind == "metric":
            return f"the best {self.metric}"
        return (
            f"the lowest cost, at {self.costs.false_positive:g} per false positive and "
            f"{self.costs.false_negative:g} per false negative"
        )


DEFAULT_GOAL = Goal()


def as_number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a number, not {quoted(value)}.") from None
