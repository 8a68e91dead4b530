"""The controls that state a goal. Only those of the chosen kind are shown."""

from collections.abc import Mapping, Sequence
from typing import Any

from dash import Output, callback, clientside_callback, html
from dash.development.base_component import Component

from components.by_task import for_many_classes, has_many_classes
from components.controls import Choice, Control, Typed
from components.pickers import Pick, metric_options
from components.selector_bar import PROBLEM
from metricspace.analyses.select_params import SelectParams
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
        return SelectParams(fp_cost=FP.number(fp), fn_cost=FN.number(fn), by=by).goal
    if kind in LEVELS:
        level = LEVELS[kind].number(levels[list(LEVELS).index(kind)])
        bound: dict[str, Any] = {kind: level}
        return SelectParams(by=by, **bound).goal
    return SelectParams(metric=metric if kind == "metric" else None, by=by).goal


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
    kind: Any = KIND.field(query)
    kind.data = _kinds(query.get(PROBLEM.key))
    why = html.P(
        "Costs, bounds and thresholds take a positive class, so they are not offered for many "
        "classes. A row is called the class with the highest score.",
        className="caption whole-row",
    )
    return [kind, *slots, BY.field(query), for_many_classes("goal", query, why)]


@callback(Output(KIND.id, "data"), PROBLEM.input, prevent_initial_call=True)
def _kinds(problem: Any) -> list[dict[str, Any]]:
    """List the goals. One that does not apply stays chosen, and the page says why it cannot."""
    barred = ("cost", *LEVELS) if has_many_classes(problem) else ()
    return [each | {"disabled": each["value"] in barred} for each in KIND.data]


clientside_callback(
    f"kind => {list(_OWN)}.map(each => each !== kind)",
    *(Output(f"goal-{kind}", "hidden") for kind in _OWN),
    KIND.input,
    prevent_initial_call=True,
)
