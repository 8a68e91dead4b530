"""The parameters of selecting a model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from metricspace.analyses.goal import Confidence, GoalParams
from metricspace.analyses.parameters import Names
from metricspace.metrics.goals import Goal


@dataclass(frozen=True)
class NarrowedGoal(Goal):
    """A goal with the other arguments of `select`, which can change the model and its threshold."""

    candidates: tuple[str, ...] = ()
    prefer: str | None = None


def narrowed(goal: Goal, candidates: Sequence[str], prefer: str | None) -> Goal:
    """Attach any candidates and preference to a goal, for an analysis that follows a selection."""
    if not (candidates or prefer):
        return goal
    return NarrowedGoal(**vars(goal), candidates=tuple(candidates), prefer=prefer or None)


class SelectParams(GoalParams):
    by: str | None = None
    """The metric to select by, or "goal" for the goal itself."""
    confidence: Confidence = 0.95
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
        if isinstance(goal, NarrowedGoal):
            others = {"models": goal.candidates, "prefer": goal.prefer, **others}
            goal = Goal(**{field.name: getattr(goal, field.name) for field in fields(Goal)})
        return cls(**({} if goal == Goal() else goal.arguments), **others)


_FIELDS = set(SelectParams.model_fields)  # a route's query has more
