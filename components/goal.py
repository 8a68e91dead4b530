"""The controls that state a goal. Only those of the chosen kind are shown.

A page lists `*GOAL` among a panel's controls, lays them out with `goal_fields`, and turns their
values into a `Goal` with `read_goal`. They travel from page to page with the problem. A page that
shows the selected model, or its threshold, uses `SELECTED` and `read_selected` instead.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dash import Output, callback, clientside_callback, html
from dash.development.base_component import Component

from components.by_task import for_multiclass, is_multiclass
from components.controls import Choice, Control, Given, Typed, read_texts
from components.pickers import Dropdown, metric_options
from components.selector_bar import PROBLEM
from metricspace.analyses.scope import Selection
from metricspace.analyses.select import SelectParams
from metricspace.analyses.select.candidates import numeric_parameters
from metricspace.analyses.select.params import narrowed
from metricspace.analyses.thresholds import default_models, stated
from metricspace.errors import UnavailableError
from metricspace.metrics.goals import BY_GOAL, Goal
from metricspace.workspace.error_analysis import default_model_ids
from metricspace.workspace.explorer import Explorer

MOST_CANDIDATES = 200

KIND = Choice(
    "goal",
    "Goal",
    {
        "probabilities": "None (lowest log loss)",
        "cost": "Lowest cost",
        "metric": "Best on a metric",
        "min_precision": "Precision at least…",
        "min_recall": "Recall at least…",
        "max_fpr": "False positive rate at most…",
        "budget": "Share predicted positive at most…",
    },
    dropdown=True,
)
METRIC = Dropdown("best-on", "Metric", metric_options, default="AUC")
FP, FN = Typed("fp", "Cost of a false positive", "1"), Typed("fn", "Cost of a false negative", "1")
LEVELS = {
    "min_precision": Typed("min_precision", "Minimum precision", "0.8"),
    "min_recall": Typed("min_recall", "Minimum recall", "0.8"),
    "max_fpr": Typed("max_fpr", "Maximum false positive rate", "0.05"),
    "budget": Typed("budget", "Maximum share", "0.1"),
}
CONFIDENCE = Typed("confidence", "Confidence", "0.95")
BY = Dropdown(
    "select-by",
    "Select by",
    lambda explorer, problem: {BY_GOAL: "The goal itself", **metric_options(explorer, problem)},
    placeholder="Automatic",
)
METRIC.follow_problem()
BY.follow_problem()
GOAL = (KIND, METRIC, FP, FN, BY, CONFIDENCE, *LEVELS.values())  # see assets/address.js
# The kinds of goal that each control is shown for.
_SHOWN_FOR: dict[str, tuple[list[str], Sequence[Control]]] = {
    "cost": (["cost"], (FP, FN)),
    "metric": (["metric"], (METRIC,)),
    **{kind: ([kind], (level,)) for kind, level in LEVELS.items()},
    "bound": (list(LEVELS), (CONFIDENCE,)),
}


class GivenList(Given):
    """A list of values from the address, which the page does not show."""

    def read(self, value: Any) -> Any:
        return read_texts(value, MOST_CANDIDATES)


# The other controls of the Select page, as the address carries them.
_NARROWING = (GivenList("learners"), GivenList("select-among"), Given("prefer"))
SELECTED = (*_NARROWING, *GOAL)


@dataclass(frozen=True)
class Selected:
    """What the Select page was asked, so that another page can show the same model and counts."""

    selection: Selection  # with the learners that compete
    aim: Goal  # what a model is selected for: log loss, if no goal is stated
    has_goal: bool

    @property
    def goal(self) -> Goal | None:
        """The goal that sets the thresholds. Without one, the problem's threshold applies."""
        return self.aim if self.has_goal else None

    def models(self, explorer: Explorer, most: int = 1) -> tuple[str, ...]:
        """Give the models to show until the user picks any: as a rule, the selected one."""
        among = Selection(self.selection.problem, learners=self.selection.learners)
        if self.has_goal:
            return default_model_ids(explorer, among, self.aim)
        problem = explorer.catalog.problem(among.problem)
        # A few models are shown together, and a study opens on its newest upload.
        if self.aim != Goal() or (
            problem.has_rows and not problem.is_study and problem.models > most
        ):
            with suppress(UnavailableError):  # predicted labels have no log loss
                return default_model_ids(explorer, among, self.aim)
        return default_models(explorer.scope(among), None, most)


def read_selected(
    explorer: Explorer,
    selection: Selection,
    learners: tuple[str, ...],
    candidates: tuple[str, ...],
    prefer: str,
    *goal_values: str,
) -> Selected:
    """Read the values of `SELECTED`. Those that are left from another problem are ignored."""
    scope, goal = explorer.scope(Selection(selection.problem)), read_goal(*goal_values)
    models = scope.data.table.models
    learners = tuple(learner for learner in learners if learner in scope.available_learners)
    candidates = tuple(model for model in candidates if model in models.index)
    prefer = prefer if prefer and prefer in numeric_parameters(models) else ""
    aim = narrowed(goal, candidates, prefer)
    return Selected(replace(selection, learners=learners), aim, bool(stated(goal)))


def selected_fields(query: Mapping[str, str], selects: bool = True) -> list[Component]:
    """Lay out the controls of `SELECTED`, of which only the goal's are seen."""
    return [*goal_fields(query, selects), *(control.field(query) for control in _NARROWING)]


def read_goal(
    kind: str, metric: str, fp: str, fn: str, by: str, confidence: str, *levels: str
) -> Goal:
    """Make a goal of the values of `GOAL`."""
    if kind == "cost":
        return SelectParams(fp_cost=FP.number(fp), fn_cost=FN.number(fn), by=by).goal
    if kind in LEVELS:
        level = LEVELS[kind].number(levels[list(LEVELS).index(kind)])
        bound: dict[str, Any] = {kind: level}
        return SelectParams(by=by, confidence=CONFIDENCE.number(confidence), **bound).goal
    return SelectParams(metric=metric if kind == "metric" else None, by=by).goal


def goal_fields(
    query: Mapping[str, str], selects: bool = True, certifies: bool = True
) -> list[Component]:
    """Lay out the controls. A page that `selects` no model hides what it is selected by, and one
    that `certifies` no bound hides the confidence."""
    slots = [
        html.Div(
            [each.field(query) for each in own],
            id=f"goal-{slot}",
            className="slot",
            hidden=KIND.of(query) not in kinds,
        )
        for slot, (kinds, own) in _SHOWN_FOR.items()
    ]
    kind: Any = KIND.field(query)
    kind.data = _kinds(query.get(PROBLEM.key))
    why = html.P(
        "Costs, bounds and thresholds need a positive class. A multiclass model predicts the "
        "class with the highest score.",
        className="caption whole-row",
    )
    slots[-1] = html.Div(slots[-1], className="slot", hidden=not certifies)
    by = html.Div(BY.field(query), className="slot", hidden=not selects)
    return [kind, *slots, by, for_multiclass("goal", query, why)]


@callback(Output(KIND.id, "data"), PROBLEM.input, prevent_initial_call=True)
def _kinds(problem: Any) -> list[dict[str, Any]]:
    """List the goals. One that does not apply stays chosen, and the page says why it cannot."""
    barred = ("cost", *LEVELS) if is_multiclass(problem) else ()
    return [each | {"disabled": each["value"] in barred} for each in KIND.data]


clientside_callback(
    f"kind => {[kinds for kinds, _ in _SHOWN_FOR.values()]}.map(each => !each.includes(kind))",
    *(Output(f"goal-{slot}", "hidden") for slot in _SHOWN_FOR),
    KIND.input,
    prevent_initial_call=True,
)
