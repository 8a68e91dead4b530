"""The parameters that state a goal. An analysis that takes a goal inherits them."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from metricspace.analyses.parameters import Parameters
from metricspace.errors import InputError
from metricspace.metrics.goals import Goal
from metricspace.metrics.registry import Registry

# Beyond these, sums of squared costs and the rows that a bound needs overflow.
SMALLEST, LARGEST = 1e-12, 1e12


def _computable(value: float, info: ValidationInfo) -> float:
    if value > 0 and not SMALLEST <= value <= LARGEST:
        raise InputError(
            f"{info.field_name} is too {'large' if value > 1 else 'small'}: {value:.3g} is outside "
            f"{SMALLEST:g} to {LARGEST:g}."
        )
    return value


Amount = Annotated[float, Field(ge=0), AfterValidator(_computable)]
Confidence = Annotated[float, Field(ge=0.5, le=0.9999)]


class GoalParams(Parameters):
    """One goal: a metric, the costs of the two errors, or a bound. The default is log loss."""

    metric: str | None = None
    """The metric to be best on."""
    fp_cost: Amount | None = None
    """The cost of a false positive. It is 1 if only `fn_cost` is given."""
    fn_cost: Amount | None = None
    """The cost of a false negative. It is 1 if only `fp_cost` is given."""
    min_precision: Amount | None = None
    """Maximize recall at this precision or more."""
    min_recall: Amount | None = None
    """Maximize precision at this recall or more."""
    max_fpr: Amount | None = None
    """Maximize recall at this false positive rate or less."""
    budget: Amount | None = None
    """Maximize recall, predicting positive for at most this share of the rows."""

    @property
    def goal(self) -> Goal:
        return Goal.of(**self.model_dump(include=set(GoalParams.model_fields)))

    @property
    def has_goal(self) -> bool:
        """Whether a goal was given, and is not merely the default."""
        return any(getattr(self, name) is not None for name in GoalParams.model_fields)

    @classmethod
    def of(cls, goal: Goal, **others: Any) -> Self:
        """State a goal, without what these parameters have no field for."""
        own = {key: value for key, value in goal.arguments.items() if key in cls.model_fields}
        return cls(**own, **others)

    @model_validator(mode="after")
    def _states_one_goal(self) -> Self:
        _ = self.goal
        return self


def goal_name(goal: Goal, metrics: Registry) -> str:
    """Name a goal in a few words, as in "costs 1:5" or "recall at precision ≥ 0.8"."""
    if bound := goal.bound:
        return f"{bound.maximized} at {goal.limit}"
    if goal.kind == "cost":
        return f"costs {goal.costs.false_positive:g}:{goal.costs.false_negative:g}"
    return metrics.select([goal.metric])[0].in_sentence
