"""The selectors that carry over from page to page."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import dash_mantine_components as dmc
from dash import Output, State, callback, html, set_props
from dash.development.base_component import Component

from components.controls import Choice, Control, Switch
from components.pickers import (
    ALL_BUNDLED,
    CATALOG_CHANGED,
    LEARNERS,
    METRICS,
    PROBLEM_ID,
    read_problem,
)
from components.widgets import attributes
from metricspace.analyses import metric_map, model_map
from metricspace.analyses.model_map import has_few_models
from metricspace.analyses.scope import ALL_MULTICLASS, Selection
from metricspace.errors import NotFoundError
from metricspace.problems.records import Problem
from metricspace.server.context import current_explorer
from metricspace.tasks.task import BINARY_TASK, MULTICLASS_TASK, Task


@dataclass(frozen=True)
class ProblemDropdown(Control):
    @property
    def id(self) -> dict[str, str]:
        return PROBLEM_ID

    def read(self, value: Any) -> str:
        return read_problem(value)

    def field(self, query: Mapping[str, str], offer_all: bool = True) -> Component:
        value = self.of(query) or ALL_BUNDLED
        data: Any = self.options(value, offer_all)
        return dmc.Select(
            id=self.id,
            label=self.label,
            data=data,
            value=value,
            size="xs",
            allowDeselect=False,
            searchable=sum(len(group["items"]) for group in data) > 20,
            maxDropdownHeight=420,
            className="field",
        )

    def options(self, value: str, offer_all: bool) -> list[dict[str, Any]]:
        problems = current_explorer().catalog.problems()
        two, many = "The study: binary", "The study: multiclass"
        groups: dict[str, dict[str, str]] = {"Yours": {}, two: {}, many: {}}
        if offer_all:
            groups[two][ALL_BUNDLED] = "All seven problems"
            groups[many][ALL_MULTICLASS] = "All five multiclass"
        for problem in problems:
            bundled = many if problem.classes else two
            groups[bundled if problem.origin == "bundled" else "Yours"][problem.id] = problem.name
        if not any(value in options for options in groups.values()):
            groups["Not found"] = {value: value}
        return [
            {"group": group, "items": [{"value": v, "label": text} for v, text in options.items()]}
            for group, options in groups.items()
            if options
        ]


class OptionalChoice(Choice):
    """A choice that may be left empty. Its placeholder then names the page's default."""

    def read(self, value: Any) -> str:
        return value if isinstance(value, str) and value in self.options else ""

    def field(self, query: Mapping[str, str]) -> Component:
        given: dict[str, Any] = {"id": self.id, "data": self.data, "value": self.of(query) or None}
        return dmc.Select(
            label=self.label, size="xs", allowDeselect=False, className="field", **given
        )


PROBLEM = ProblemDropdown("problem", "Problem")
SCALING = OptionalChoice(
    "scaling",
    "Scaling",
    {"rank": "Rank", "normalized": "Normalized", "std": "Standardized", "skill": "Skill"},
)
CALIBRATION = Choice(
    "calibration",
    "Calibration",
    {
        "default": "SVMs only",
        "none": "None",
        "platt": "Platt",
        "isotonic": "Isotonic",
        "temperature": "Temperature",
        "all": "All kinds",
    },
    dropdown=True,
)
FLOOR = Switch("floor", "Clip at −1", default=True)

# In the order of Selection's fields.
SELECTORS: tuple[Control, ...] = (PROBLEM, SCALING, METRICS, LEARNERS, CALIBRATION, FLOOR)
SOMETIMES_IDLE = (SCALING, LEARNERS, CALIBRATION, FLOOR)
RARELY_USED = (LEARNERS, CALIBRATION, FLOOR)


def read_selection(values: Sequence[Any], shown: Collection[Control]) -> Selection:
    """Build the selection from the selectors' values, ignoring those that the page hides."""
    pairs = zip(SELECTORS, values, strict=True)
    applied = {each.key: value if each in shown else None for each, value in pairs}
    selection = Selection(*(control.read(applied[control.key]) for control in SELECTORS))
    return replace(selection, metrics=METRICS.on(values[0], applied[METRICS.key]))


def selector_bar(
    query: Mapping[str, str],
    shown: Collection[Control],
    one_problem: bool,
    hosts: bool = False,
    stores_results: bool = False,
) -> Component:
    """Lay out the selectors. The hidden ones are included, so that they carry over too."""
    problem = _problem(PROBLEM.of(query))
    fields = [PROBLEM.field(query, offer_all=not one_problem)]
    fields += [
        (_calibration(PROBLEM.of(query)) if control is CALIBRATION else control).field(query)
        for control in SELECTORS[1:]
    ]
    traits = {
        "scales": SCALING in shown,
        "single": one_problem,
        "hosts": hosts,
        "mixes": stores_results,
        "picks": LEARNERS not in shown,  # its models are picked by name
    }
    kind = " ".join(["selectors", *filter(traits.get, traits)])
    idle = _idle(problem, SCALING.of(query), kind)
    fields[SELECTORS.index(METRICS)].placeholder = _default_metrics(problem)  # type: ignore[attr-defined]
    fields[SELECTORS.index(SCALING)].placeholder = SCALING.options[_default_scaling(hosts)]  # type: ignore[attr-defined]
    slots: list[Component] = [
        html.Div(
            html.Div(field, id=f"{control.key}-slot", hidden=control in idle),
            hidden=control not in shown,
            className=f"selector-{control.key}{' rare' * (control in RARELY_USED)}",
        )
        for control, field in zip(SELECTORS, fields, strict=True)
    ]
    # Once shown they stay, so that no choice takes effect unseen. assets/display.js shows them.
    is_open = any(
        control in shown and control.of(query) != control.read(None) for control in RARELY_USED
    )
    opened = attributes(aria_expanded=json.dumps(is_open))
    slots.append(html.Button("More options", id="more-options", className="quiet", **opened))
    if PROBLEM in shown:
        hint = "Download this selection's main views as one HTML file"
        slots.append(html.Button("Report", id="report", title=hint, className="quiet report"))
    slots.append(html.P(_weighting(problem), id="weighting", hidden=PROBLEM not in shown))
    label = attributes(aria_label="Selection")
    return html.Section(slots, id="selectors", className=kind, hidden=not shown, **label)


def _default_scaling(hosts: bool) -> str:
    """Return the default scaling of the model map, or else of the metric map."""
    return model_map.DEFAULT_SCALING if hosts else metric_map.DEFAULT_SCALING


def task_covered(problem_id: str) -> Task:
    """Find the task of what the problem's selector names."""
    if problem := _problem(problem_id):
        return problem.task
    return MULTICLASS_TASK if problem_id == ALL_MULTICLASS else BINARY_TASK


def _calibration(problem_id: str) -> Choice:
    """Offer the calibrations that a problem's models can have."""
    problem, labels = _problem(problem_id), CALIBRATION.options
    task = task_covered(problem_id)
    methods = {method: labels[method] for method in task.calibrators}
    if problem and problem.origin == "predictions":
        return replace(CALIBRATION, options={"default": "As uploaded", **methods})
    options = {
        "default": labels["default"],
        "none": labels["none"],
        **methods,
        "all": labels["all"],
    }
    return replace(CALIBRATION, options=options)


def _problem(problem_id: str) -> Problem | None:
    try:
        return current_explorer().catalog.problem(problem_id)
    except NotFoundError:
        return None


def _idle(problem: Problem | None, scaling: Any, kind: str) -> list[Control]:
    """List the selectors that would have no effect.

    `kind` holds the bar's CSS classes, which tell the shared callback what sort of page it is on.
    """
    is_guest = "hosts" in kind and problem is not None and has_few_models(problem)
    if problem is None or problem.is_study:
        calibrates = "picks" not in kind
    else:
        calibrates = problem.has_rows and "mixes" not in kind
    scaling = scaling or _default_scaling("hosts" in kind)
    idle = {
        SCALING.key: is_guest,
        LEARNERS.key: is_guest,
        CALIBRATION.key: not calibrates,
        FLOOR.key: "scales" in kind and not is_guest and scaling in ("std", "rank"),
    }
    return [control for control in SOMETIMES_IDLE if idle[control.key]]


def _weighting(problem: Problem | None) -> str | None:
    return (problem and problem.weighting) or None


def _default_metrics(problem: Problem | None) -> str:
    return "The table's metrics" if problem and not problem.has_rows else METRICS.placeholder


@callback(
    *(Output(f"{control.key}-slot", "hidden") for control in SOMETIMES_IDLE),
    Output(METRICS.id, "placeholder"),
    Output(CALIBRATION.id, "data"),
    Output("weighting", "children"),
    PROBLEM.input,
    SCALING.input,
    CALIBRATION.state,
    State("selectors", "className"),
    prevent_initial_call=True,
)
def _adapt(problem_id: Any, scaling: Any, calibration: Any, kind: str) -> tuple[Any, ...]:
    problem = _problem(PROBLEM.read(problem_id))
    idle = _idle(problem, scaling, kind)
    offered = _calibration(PROBLEM.read(problem_id))
    # Were the value an output, every panel would wait for this callback.
    if calibration not in offered.options:
        set_props(CALIBRATION.id, {"value": offered.read(None)})
    hidden = (control in idle for control in SOMETIMES_IDLE)
    return *hidden, _default_metrics(problem), offered.data, _weighting(problem)


@callback(
    Output(PROBLEM.id, "data"),
    CATALOG_CHANGED,
    PROBLEM.state,
    State("selectors", "className"),
    prevent_initial_call=True,
)
def _relist(_: Any, problem: Any, kind: str) -> list[dict[str, Any]]:
    return PROBLEM.options(PROBLEM.read(problem) or ALL_BUNDLED, offer_all="single" not in kind)
