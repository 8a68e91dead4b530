"""The controls that state a goal. Only those of the chosen kind are shown."""

from collections.abc import Mapping, Sequence

from dash import Output, clientside_callback, html
from dash.development.base_component import Component

from components.controls import Choice, Control, Typed
from components.pickers import Pick, metric_options
from metricspace.metrics.goals import BY_GOAL, Goal

KIND = Choice(
    "goal",
    "Goal",
    {
        "probabilities": "The best probabilities",
        "cost": "The least cost",
        "metric": "The best on a metric",
        "min_precision": "Precision at least…",
        "min_recall": "Recall at least…",
        "max_fpr": "False positives at most…",
        "budget": "A budget of rows to flag",
    },
    dropdown=True,
)
METRIC = Pick("best-on", "Metric", metric_options, default="AUC")
FP, FN = Typed("fp", "Cost of a false positive", "1"), Typed("fn", "Cost of a false negative", "1")
LEVELS = {
    "min_precision": Typed("min_precision", "Least precision", "0.8"),
    "min_recall": Typed("min_recall", "Least recall", "0.8"),
    "max_fpr": Typed("max_fpr", "Highest false-positive rate", "0.05"),
    "budget": Typed("budget", "Share of rows to flag", "0.1"),
}
BY = Pick(
    "select-by",
    "Select by",
    lambda explorer, problem: {BY_GOAL: "The goal itself", **metric_options(explorer, problem)},
    placeholder="What suits the goal",
)
METRIC.follow_problem()
BY.follow_problem()
GOAL = (KIND, METRIC, FP, FN, BY, *LEVELS.values())
_OWN: dict[str, Sequence[Control]] = {"cost": (FP, FN), "metric": (METRIC,)}
_OWN |= {kind: (level,) for kind, level in LEVELS.items()}


def read_goal(kind: str, metric: str, fp: str, fn: str, by: str, *levels: str) -> Goal:
    """Make a goal of the values of `GOAL`."""
    if kind == "cost":
        return Goal.of(None, FP.number(fp), FN.number(fn), by)
    if kind in LEVELS:
        level = LEVELS[kind].number(levels[list(LEVELS).index(kind)])
        return Goal.of(None, None, None, by, **{kind: level})
    return Goal.of(metric if kind == "metric" else None, by=by)


def goal_fields(query: Mapping[str, str]) -> list[Component]:
    slots = [
        html.Div(
            [each.field(query) for each in own],
            id=f"goal-{kind}",
            className="slot",
            hidden=kind != KIND.of(query),
        )
        for kind, own in _OWN.items()
    ]
    return [KIND.field(query), *slots, BY.field(query)]


clientside_callback(
    f"kind => {list(_OWN)}.map(each => each !== kind)",
    *(Output(f"goal-{kind}", "hidden") for kind in _OWN),
    KIND.input,
    prevent_initial_call=True,
)
