"""The parameters of selecting a model."""

from typing import Annotated

from pydantic import Field

from metricspace.analyses.goal import GoalParams
from metricspace.metrics.goals import Goal


class SelectParams(GoalParams):
    by: str | None = None
    """The metric to select by, or "goal" for the goal itself."""
    confidence: Annotated[float, Field(ge=0.5, le=0.9999)] = 0.95
    """The probability with which a bound must hold on new data."""

    @property
    def goal(self) -> Goal:
        return Goal.of(**self.model_dump(include={*GoalParams.model_fields, "by", "confidence"}))
