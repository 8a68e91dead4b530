"""A problem's rows to train on, and the way to get the data sets that are not shipped."""

from collections.abc import Mapping
from typing import Any

from dash import Input, Output, callback, html, set_props
from dash.development.base_component import Component

from components.jobs import JobButton
from components.pickers import Dropdown
from components.upload.editing import CHANGES
from components.upload.picker import file_picker
from components.widgets import address, attributes, card, message, toolbar
from metricspace.errors import DataMissingError, MetricSpaceError
from metricspace.server.context import current_explorer
from metricspace.workspace.adding.staging import discard, staged
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.jobs import Report, start_job
from metricspace.workspace.studying.datasets import fetch_dataset


def _problems_with_rows(explorer: Explorer, _: str) -> dict[str, str]:
    catalog = explorer.catalog
    return {
        problem.id: problem.name
        for problem in catalog.problems()
        if problem.origin != "table" and catalog.may_see_rows(problem.id)
    }


PROBLEM = Dropdown("problem", "Problem", _problems_with_rows, default="adult")
PROBLEM.follow_problem()
FETCHING = JobButton("fetching")


def rows_card(explorer: Explorer, query: Mapping[str, str]) -> Component:
    fetch = toolbar(
        FETCHING.button("Get it from the publisher"),
        file_picker("upload-dataset", html.Span("Use a local copy…")),
    )
    return card(
        "Or download a problem's data to train on",
        toolbar(PROBLEM.field(query)),
        html.Div(id="upload-rows"),
        html.Div(
            html.Div(fetch, hidden=not explorer.catalog.writable), id="upload-fetch", hidden=True
        ),
        FETCHING.progress(query),
        span=5,
    )


@callback(
    Output("upload-rows", "children"),
    Output("upload-fetch", "hidden"),
    PROBLEM.input,
    FETCHING.finished.input,
    CHANGES.input,
)
def show_rows(problem_id: Any, *_: Any) -> tuple[Any, bool]:
    explorer = current_explorer()
    try:
        problem = explorer.catalog.problem(PROBLEM.read(problem_id))
        sizes = explorer.rows(problem.id)["split"].value_counts()
    except DataMissingError:
        can_fetch = explorer.catalog.writable
        how = (
            "It needs to be downloaded only once."
            if can_fetch
            else "Someone who may upload has to get it first."
        )
        missing = message(f"This data set is not shipped with Metric Space. {how}")
        return [html.P(problem.description), missing], False
    except MetricSpaceError as error:
        return message(str(error)), True
    links = [
        html.A(
            [html.B(f"{split}.csv"), html.Span(f"{sizes[split]:,} rows", className="dim")],
            href=address(f"/api/v1/problems/{problem.id}/data/{split}.csv"),
            download="",
            **attributes(aria_label=f"Download {split}.csv"),
        )
        for split in ("train", "validation", "test")
        if split in sizes
    ]
    advice = "Predict every test row, and upload its id and your score, in any order."
    if problem.classes:
        advice = (
            "Predict every test row, and upload its id and a column for each of the "
            f"{len(problem.classes):,} classes, named after it; or only the predicted class."
        )
    if "validation" in sizes:
        advice += " With the validation rows too, your model can be calibrated and ensembled."
    parts = [html.P(problem.description), html.Div(links, className="splits")]
    return [*parts, html.Div(advice, className="caption")], True


def _start_fetching(explorer: Explorer, problem_id: str, key: str = "") -> str:
    copy = staged(explorer, key) if key else None

    def work(report: Report) -> dict[str, Any]:
        path, name = (copy.path, copy.name) if copy else (None, None)
        try:
            return {"rows": fetch_dataset(explorer, problem_id, path, report, filename=name)}
        finally:
            discard(explorer, key)

    return start_job(explorer, "fetch", work)


FETCHING.wire(_start_fetching, PROBLEM)


@callback(Input("upload-dataset", "data"), PROBLEM.state, prevent_initial_call=True)
def take_local_copy(key: Any, problem_id: Any) -> None:
    if key:
        job_id = _start_fetching(current_explorer(), PROBLEM.read(problem_id), str(key))
        set_props(FETCHING.job.id, {"value": job_id})
