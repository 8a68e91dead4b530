"""The controls with which a user corrects a preview. Each one's id says what it sets."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from textwrap import shorten
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, ctx, html
from dash.development.base_component import Component

from components.upload.draft import NEW, Draft, first_draft
from components.widgets import attributes, message
from metricspace.inputs.questions import Question, WhichModels
from metricspace.inputs.roles.corrections import ROLES, ColumnRole, corrected
from metricspace.wording import without_options
from metricspace.workspace.explorer import Explorer

MOST_BUTTONS = 30
MOST_TICKS = 200
LONGEST_ORDER = 70
EVERY_CLASS = " "  # in place of a positive class, whose name is never blank
_ANSWERS = {
    "ignore": "Leave out {}",
    "group": "Group by {}",
    "model": "One model for each {}",
    "weight": "Use {} as sample weights",
}

# `sets` is a field of the draft, or "role" for that of `column`.
INPUTS = (
    Input({"sets": ALL, "column": ALL, "was": ALL}, "value"),
    Input({"sets": ALL, "column": ALL, "to": ALL}, "n_clicks"),
)
TICKS = State({"ticks": ALL}, "value")


def select(
    label: str, sets: str, options: Mapping[str, str], value: str, column: str = ""
) -> Component:
    named = attributes(aria_label=label) if column else {"label": label}
    data: Any = [{"value": key, "label": text} for key, text in options.items()]
    return dmc.Select(
        id={"sets": sets, "column": _token(column), "was": _token(value)},
        data=data,
        value=value if value in options else None,
        placeholder="Choose",
        size="xs",
        allowDeselect=False,
        searchable=len(options) > 12,
        comboboxProps={"width": "max-content", "position": "bottom-start"},
        className="field",
        **named,
    )


def class_order(draft: Draft) -> Component:
    return dmc.TextInput(
        id={"sets": "classes", "column": "", "was": _token(draft.classes)},
        value=draft.classes,
        label="The columns' classes, in order",
        placeholder="Such as cat, dog, bird",
        debounce=True,
        size="xs",
        className="field long",
    )


def button(text: str, sets: str, to: str, column: str = "") -> Component:
    key = {"sets": sets, "column": _token(column), "to": _token(to)}
    return dmc.Button(text, id=key, size="compact-sm", variant="default")


def ask(text: str, buttons: Sequence[Component]) -> Component:
    answers = html.Div(list(buttons[:MOST_BUTTONS]), className="answers")
    return message([without_options(text), answers], "warning")


def question(asked: Question) -> Component:
    """Show a question, with a button for each answer."""
    if isinstance(asked, WhichModels) and len(asked.choices) > 1:
        return _tick_models(asked)
    if asked.option == "problem":
        buttons = [button("Make it a new problem", "problem", NEW)]
    elif asked.option == "drop_missing":
        buttons = [button("Drop them", "drop_missing", "true")]
    elif asked.option == "same_rows":
        buttons = [button("They are the same rows", "same_rows", "true")]
    elif asked.option == "classes":
        buttons = [button(_order(each), "classes", each) for each in asked.choices]
    elif asked.option in ROLES:
        buttons = [_role_button(asked.option, column) for column in asked.choices]
    else:
        buttons = [button(choice, asked.option, choice) for choice in asked.choices]
    if asked.otherwise:
        buttons.append(_role_button(*asked.otherwise))
    return ask(str(asked), buttons)


def tick_slices(columns: Sequence[ColumnRole], draft: Draft) -> list[Component]:
    """Offer the columns that have no other use."""
    free = [each.name for each in columns if each.role in ("ignore", "slice", "unknown")]
    ticked = [name for name in free if draft.roles.get(name) == "slice"]
    shown = dict.fromkeys([*free[:MOST_TICKS], *ticked])
    ticks = dmc.CheckboxGroup(
        html.Div([dmc.Checkbox(label=c, value=c, size="xs") for c in shown], className="ticks"),
        id={"sets": "slices", "column": "", "was": ""},
        value=ticked,
        label="Columns to keep for error analysis",
        description="The Errors page slices by these columns. No other column is stored.",
        size="xs",
        className="slice-ticks",
    )
    return [ticks] if free else []


def _order(classes: str) -> str:
    return f"Use {shorten(classes.replace(',', ', '), LONGEST_ORDER, placeholder='…')}"


def _role_button(role: str, column: str) -> Component:
    return button(_ANSWERS.get(role, "{}").format(column), "role", role, column)


def _tick_models(asked: WhichModels) -> Component:
    boxes = [dmc.Checkbox(label=c, value=c, size="xs") for c in asked.choices[:MOST_TICKS]]
    ticks = dmc.CheckboxGroup(
        html.Div(boxes, className="ticks"),
        id={"ticks": "score"},
        value=[],
        **attributes(aria_label="The models' columns"),
    )
    use = html.Div(button("Use the ticked columns", "ticked", "score"), className="answers")
    return message([f"{asked.reason} Tick each model's column.", ticks, use], "warning")


def answered(explorer: Explorer, draft: Draft, scores: list[str], ticked: list[str]) -> Draft:
    """Apply the user's change to the draft. Controls also call back unchanged, when drawn."""
    for control in (control for group in ctx.inputs_list[: len(INPUTS)] for control in group):
        key, value = control["id"], control.get("value")
        if key["sets"] == "slices":
            others = {column: role for column, role in draft.roles.items() if role != "slice"}
            roles = others | dict.fromkeys(map(str, value or ()), "slice")
            if roles != draft.roles and ctx.triggered_id == key:
                return replace(draft, roles=roles)
        elif key["sets"] == "classes" and value == "" and draft.classes:
            return replace(draft, classes="")
        elif value and key["sets"] == "ticked":
            if ticked:
                return replace(draft, roles=draft.roles | dict.fromkeys(ticked, "score"))
        elif value and ("to" in key or value != _text(key["was"])):
            value = _text(key["to"]) if "to" in key else str(value)
            return _changed(explorer, draft, key["sets"], _text(key["column"]), value, scores)
    return draft


def _changed(
    explorer: Explorer, draft: Draft, sets: str, column: str, value: str, scores: list[str]
) -> Draft:
    match sets:
        case "role" if draft.kind == "table":
            return replace(draft, roles=draft.roles | {column: value})
        case "role":
            return replace(draft, roles=corrected(draft.roles, scores, column, value))
        case "positive":
            return replace(draft, positive=value.strip())
        case "kind":
            return Draft(draft.file, kind=value, sheet=draft.sheet)
        case "sheet":
            return first_draft(explorer, draft.file, sheet=value)
        case "afresh":
            return first_draft(explorer, draft.file, draft.problem, draft.sheet)
    return Draft.read(vars(draft) | {sets: value})


def _token(text: str) -> str:
    """Encode text for an id, since Dash's ids cannot hold every character of a column's name."""
    return text.encode().hex()


def _text(token: str) -> str:
    return bytes.fromhex(token).decode()
