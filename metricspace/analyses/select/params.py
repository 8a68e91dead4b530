"""The parameters of selecting a model."""

from typing import Annotated, Any

from pydantic import Field

from metricspace.analyses.goal import GoalParams
from metricspace.analyses.parameters import Names
from metricspace.metrics.goals import Goal


class SelectParams(GoalParams):
    by: str | None = None
    """The metric to select by, or "goal" for the goal itself."""
    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] = 0.95
    """The probability with which a bound must hold on new data."""
    models: Names = ()
    """The candidates' names or ids, repeated. Default: all."""
    prefer: str | None = None
    """Of the models tied for the best, select the one with the lowest value of this parameter."""

    @property
    def goal(self) -> Goal:
        return Goal.of(**self.model_dump(exclude={"models", "prefer"}, include=_FIELDS))

    @classmethod
    def of(cls, goal: Goal, **others: Any) -> "SelectParams":
        """State a goal. The default one stays unstated, since a score table has its own."""
        return cls(**({} if goal == Goal() else goal.arguments), **others)


_FIELDS = set(SelectParams.model_fields)  # a route's query has more
