"""Changing what has been added: rename, describe, delete, restore, and empty the bin."""

from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, ctx, dcc, html, set_props
from dash.development.base_component import Component

from components.controls import Given
from components.widgets import attributes
from metricspace.server.context import current_explorer
from metricspace.wording import counted
from metricspace.workspace.bin import empty_bin
from metricspace.workspace.storage.catalog import Catalog

CHANGES = Given("changes")  # holds the catalog's version after each change

_AT_ONCE = {
    "delete model": Catalog.delete_model,
    "delete problem": Catalog.delete_problem,
    "restore model": Catalog.restore_model,
    "restore problem": Catalog.restore_problem,
}


def action(text: str, does: str, target: str, name: str) -> Component:
    label = attributes(aria_label=f"{text} {name}")
    return html.Button(text, id={"does": does, "to": target}, className="quiet", **label)


def empty_bin_button(count: int) -> Component:
    warning = f"Erase {counted(count, 'item')} in the bin permanently? This cannot be undone."
    button = html.Button("Empty the bin", className="quiet")
    return dcc.ConfirmDialogProvider(button, id="upload-empty-bin", message=warning)


def editor() -> Component:
    of_model = [
        dmc.TextInput(id="upload-edit-learner", label="Learner"),
        dmc.Textarea(id="upload-edit-note", label="Note", autosize=True, minRows=2, maxRows=8),
    ]
    form = [
        dmc.TextInput(id="upload-edit-name", label="Name", **attributes(data_autofocus="true")),
        html.Div(of_model, id="upload-edit-model", className="stack"),
        html.Div(dmc.Button("Save", id="upload-edit-save", size="xs")),
    ]
    modal = dmc.Modal(
        html.Div(form, className="stack"),
        id="upload-edit",
        closeButtonProps={"aria-label": "Close"},
    )
    return html.Div([modal, dcc.Store("upload-edited")])


@callback(Input({"does": ALL, "to": ALL}, "n_clicks"), prevent_initial_call=True)
def act(_: Any) -> None:
    if not ctx.triggered[0]["value"]:
        return
    catalog, does, target = (
        current_explorer().catalog,
        ctx.triggered_id["does"],
        ctx.triggered_id["to"],
    )
    if does in _AT_ONCE:
        _AT_ONCE[does](catalog, target)
        announce_change(catalog)
        return
    if does == "edit model":
        model = catalog.model(target)
        values = {"name": model.name, "learner": model.learner, "note": model.note}
    else:
        values = {"name": catalog.problem(target).name}
    for field, value in values.items():
        set_props(f"upload-edit-{field}", {"value": value})
    set_props("upload-edit-model", {"hidden": does != "edit model"})
    set_props("upload-edited", {"data": [does, target]})
    set_props("upload-edit", {"opened": True, "title": does.capitalize()})


@callback(
    Input("upload-edit-save", "n_clicks"),
    Input("upload-edit-name", "n_submit"),
    State("upload-edited", "data"),
    *(State(f"upload-edit-{field}", "value") for field in ("name", "learner", "note")),
    prevent_initial_call=True,
)
def save(clicks: Any, submits: Any, edited: Any, *values: Any) -> None:
    if not (clicks or submits):
        return
    catalog, (does, target) = current_explorer().catalog, edited
    name, learner, note = (str(value or "") for value in values)
    if does == "edit model":
        catalog.update_model(target, name=name, learner=learner, note=note)
    else:
        catalog.rename_problem(target, name)
    set_props("upload-edit", {"opened": False})
    announce_change(catalog)


@callback(Input("upload-empty-bin", "submit_n_clicks"), prevent_initial_call=True)
def confirm_empty_bin(confirmations: Any) -> None:
    if confirmations:
        empty_bin(current_explorer())
        announce_change(current_explorer().catalog)


def announce_change(catalog: Catalog) -> None:
    """Have the page's lists, and those of the selectors, read the catalog again."""
    set_props(CHANGES.id, {"data": catalog.version()})
    set_props("catalog-changed", {"data": catalog.version()})
