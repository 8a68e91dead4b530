"""The lists of the user's models and problems, and the bin."""

from math import ceil
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, html
from dash.development.base_component import Component

from components.controls import Number, read_text
from components.upload.editing import CHANGES, action, editor, empty_bin_button
from components.upload.settings import settings_button, settings_dialog
from components.widgets import (
    address,
    attributes,
    card,
    link,
    metric_label,
    model_link,
    text_table,
    toolbar,
)
from metricspace.metrics.standard import STANDARD
from metricspace.problems.records import Model, Problem
from metricspace.server.context import current_explorer
from metricspace.wording import counted, number
from metricspace.workspace.storage.catalog import Catalog

MODELS_A_PAGE = 10
MOST_LISTED = 30
_PAGE = Number("page", "Page", 1, 10**6, 1, 1)
_ORIGINS = {"predictions": "Predictions", "table": "Score table", "study": "Study"}


def holdings_card() -> Component:
    search = dmc.TextInput(
        id="upload-search", label="Search", size="xs", debounce=300, className="field long"
    )
    return card(
        "Your models and problems",
        html.Div(toolbar(search), id="upload-searching", hidden=True),
        html.Div(id="upload-models"),
        html.Div(
            dmc.Pagination(id="upload-page", total=1, value=1, size="sm", withControls=False),
            id="upload-paging",
            hidden=True,
        ),
        html.Div(id="upload-problems"),
        html.Div(id="upload-bin"),
        editor(),
        settings_dialog(),
        CHANGES.field({}),
    )


@callback(
    Output("upload-models", "children"),
    Output("upload-problems", "children"),
    Output("upload-bin", "children"),
    Output("upload-page", "total"),
    Output("upload-paging", "hidden"),
    Output("upload-searching", "hidden"),
    Input("upload-search", "value"),
    Input("upload-page", "value"),
    CHANGES.input,
)
def show_holdings(typed: Any, page: Any, version: Any) -> tuple[Any, ...]:
    catalog, search = current_explorer().catalog, read_text(typed).strip()
    total, _ = catalog.added_models(search, limit=0)
    pages = max(1, ceil(total / MODELS_A_PAGE))
    offset = (min(int(_PAGE.read(page)), pages) - 1) * MODELS_A_PAGE
    _, models = catalog.added_models(search, offset, MODELS_A_PAGE)
    sections = _models(catalog, models, total), _problems(catalog, search), _bin(catalog, search)
    if not any(sections):
        nothing = "Nothing matches." if search else "Nothing yet. What you add is listed here."
        return html.P(nothing, className="dim"), None, None, 1, True, not search
    return *sections, pages, pages == 1, False


def _models(catalog: Catalog, models: list[Model], total: int) -> list[Component]:
    problems = {problem.id: problem.name for problem in catalog.problems()}

    def row(model: Model) -> list[Any]:
        predictions = f"/api/v1/models/{model.id}/predictions.csv"
        can_download = model.has_predictions and catalog.may_see_predictions(model.id)
        who = f" by {model.added_by}" if model.added_by not in ("", "local") else ""
        return [
            [model_link(model.id, model.name), html.Div(model.note, className="dim remark")],
            link(problems.get(model.problem, ""), "/models", problem=model.problem),
            model.learner,
            number(model.scores["test"].get("AUC")),
            html.Span(f"{model.added_at[:10]}{who}", className="nowrap"),
            _actions(
                catalog,
                [_download("Predictions", predictions, model.name)] if can_download else [],
                action("Edit", "edit model", model.id, model.name),
                action("Delete", "delete model", model.id, model.name),
            ),
        ]

    header = ["Model", "Problem", "Learner", metric_label(STANDARD["AUC"]), "Added", "Actions"]
    table = text_table(header, map(row, models), numeric=[3])
    return [html.H3(counted(total, "model")), table] if models else []


def _problems(catalog: Catalog, search: str) -> list[Component]:
    def row(problem: Problem) -> list[Any]:
        path, name = f"/api/v1/problems/{problem.id}/scores.csv", f"the problem {problem.name}"
        downloads = [_download("Scores", path, name)]
        if problem.origin == "predictions" and problem.models and catalog.may_see_rows(problem.id):
            path = f"/upload/problems/{problem.id}/predictions.csv"
            downloads.append(_download("Predictions", path, name))
        warnings = html.Div(
            " ".join([problem.weighting, *problem.warnings]).strip(), className="dim remark"
        )
        return [
            [link(problem.name, "/models", problem=problem.id), warnings],
            _ORIGINS[problem.origin],
            f"{problem.models:,}",
            f"{problem.sizes['test'].rows:,}" if problem.sizes else "–",
            _actions(
                catalog,
                downloads,
                *([settings_button(problem)] if problem.has_rows else []),
                action("Rename", "edit problem", problem.id, name),
                action("Delete", "delete problem", problem.id, name),
            ),
        ]

    own = [each for each in reversed(catalog.problems()) if each.origin != "bundled"]
    own = [each for each in own if search.casefold() in each.name.casefold()]
    header = ["Problem", "Made from", "Models", "Test rows", "Actions"]
    table = text_table(header, map(row, own[:MOST_LISTED]), numeric=[2, 3])
    return [html.H3(counted(len(own), "problem")), table, _more(len(own))] if own else []


def _bin(catalog: Catalog, search: str) -> list[Any]:
    everything = catalog.bin_entries()
    binned = [each for each in everything if search.casefold() in each.name.casefold()]
    rows = [
        [
            each.name,
            f"A model of {each.problem_name}" if each.kind == "model" else "A problem",
            html.Span(each.binned_at[:10], className="nowrap"),
            _actions(catalog, [], action("Restore", f"restore {each.kind}", each.id, each.name)),
        ]
        for each in binned[:MOST_LISTED]
    ]
    table = text_table(["Name", "What it is", "Deleted", "Actions"], rows)
    empty = empty_bin_button(len(everything)) if catalog.writable else None
    return (
        [html.H3(f"{len(binned):,} in the bin"), table, _more(len(binned)), empty] if rows else []
    )


def _more(count: int) -> Component:
    text = f"These are the latest {MOST_LISTED}. Search for the others."
    return html.Div(text, className="caption", hidden=count <= MOST_LISTED)


def _download(what: str, path: str, name: str) -> Component:
    label = attributes(aria_label=f"Download the {what.lower()} of {name}")
    return html.A(f"{what} ↓", href=address(path), download="", className="quiet", **label)


def _actions(catalog: Catalog, downloads: list[Component], *changes: Component) -> Component:
    return html.Div([*downloads, *(changes if catalog.writable else ())], className="row-actions")
