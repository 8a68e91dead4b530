"""A slider that moves the goal's cost ratio or bound. The goal's own fields hold the value."""

from collections.abc import Mapping

import dash_mantine_components as dmc
from dash import ALL, ClientsideFunction, Input, Output, State, clientside_callback, dcc, html
from dash.development.base_component import Component

from components.by_task import for_binary
from components.goal import FN, FP, KIND, LEVELS, goal_fields, read_goal
from metricspace.analyses.goal import GoalParams
from metricspace.analyses.stand_ins import LABELLED, STEPS, step_label
from metricspace.metrics.goals import Goal

TITLES = {"cost": "Cost ratio, false positive : false negative"}
TITLES |= {kind: level.label for kind, level in LEVELS.items()}
_FIELDS = {"kind": KIND, "fp": FP, "fn": FN, **LEVELS}
_SLIDERS = {"goal-slider": ALL}


def read_target(*values: str) -> Goal:
    """Read the values of `GOAL`, without those that only say how to select a model."""
    return GoalParams.of(read_goal(*values)).goal


def goal_with_slider(query: Mapping[str, str]) -> Component:
    scales = {
        kind: {
            "title": TITLES[kind],
            "steps": steps,
            "marks": [
                {"value": steps.index(step), "label": step_label(kind, step)}
                for step in LABELLED[kind]
            ],
        }
        for kind, steps in STEPS.items()
    }
    slider = dmc.Slider(
        id={"goal-slider": 0},
        min=0,
        step=1,
        label=None,
        size="sm",
        color="red",
        updatemode="drag",
        thumbLabel="Move the goal",
    )
    ids = [(name, control.id) for name, control in _FIELDS.items()]
    parts = [
        html.Span(id={"goal-slider-title": 0}, className="label"),
        slider,
        dcc.Store({"goal-scales": 0}, data={"scales": scales, "ids": ids}),
    ]
    labelled = html.Div(parts, className="labelled goal-slider")
    fields = [
        *goal_fields(query, selects=False, certifies=False),
        for_binary("goal-slider", query, labelled),
    ]
    return html.Div(fields, className="card toolbar goal")


# The patterns match nothing on a page that has the goal's fields and no slider.
clientside_callback(
    ClientsideFunction("goalSlider", "follow"),
    *(Output(_SLIDERS, prop) for prop in ("value", "max", "marks")),
    Output({"goal-slider-title": ALL}, "children"),
    Input({"goal-scales": ALL}, "data"),
    *(control.input for control in _FIELDS.values()),
)
clientside_callback(
    ClientsideFunction("goalSlider", "move"),
    Input({"goal-slider": 0}, "value"),
    State({"goal-scales": 0}, "data"),
    *(control.state for control in _FIELDS.values()),
    prevent_initial_call=True,
)
