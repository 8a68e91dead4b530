"""The parameters of selecting a model."""

from metricspace.analyses.goal import GoalParams
from metricspace.metrics.goals import Goal


class SelectParams(GoalParams):
    by: str | None = None
    """The metric to select by, or "goal" for the goal itself."""

    @property
    def goal(self) -> Goal:
        return Goal.of(**self.model_dump(include={*GoalParams.model_fields, "by"}))
