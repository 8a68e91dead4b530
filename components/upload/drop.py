"""Where an upload starts: the place to drop a file, and the samples."""

import io
from typing import Any

from dash import ALL, Input, Output, callback, ctx, html, no_update
from dash.development.base_component import Component

from components.upload.draft import first_draft
from components.upload.picker import file_picker
from components.upload.review import REVIEW, review_card
from components.upload.rows import PROBLEM
from components.widgets import address, attributes, card, message
from metricspace.errors import ForbiddenError
from metricspace.server.context import current_explorer, current_settings
from metricspace.workspace.adding.sample_files import SAMPLES, sample_table
from metricspace.workspace.adding.staging import stage
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.exports import to_csv

TITLE = "Add predictions or a score table"


def drop_card(explorer: Explorer) -> Component:
    try:
        explorer.catalog.require_writable()
    except ForbiddenError as refusal:
        off = message(f"Uploads are off. {refusal}", "warning")
        command = html.Code("metricspace score FILE")
        elsewhere = html.P(["To score a file without storing it, run ", command, "."])
        return card(TITLE, off, elsewhere, _samples(can_try=False), span=7)
    formats = "CSV, TSV or text, gzipped too; Parquet; Excel; JSON Lines; NumPy."
    picker = file_picker(
        "upload-file",
        html.B("Drop a file here, or click to choose one"),
        html.Span(f"{formats} Up to {current_settings().max_upload_mb:g} MB.", className="dim"),
        html.Span("You check how it was read before anything is added.", className="dim"),
        kind="large",
    )
    return card(TITLE, picker, _samples(can_try=True), span=7)


def _samples(can_try: bool) -> Component:
    rows = []
    for place, (filename, sample) in enumerate(SAMPLES.items()):
        trying = attributes(aria_label=f"Try the sample: {sample.title}")
        try_it = html.Button("Try it", id={"sample": place}, className="quiet", **trying)
        download = html.A(
            "Download",
            href=address(f"/upload/samples/{filename}"),
            download="",
            className="quiet",
            **attributes(aria_label=f"Download the sample: {sample.title}"),
        )
        about = html.Span(
            [html.B(sample.title), html.Span(f" {sample.description}", className="dim")]
        )
        rows.append(html.Li([about, try_it if can_try else None, download]))
    return html.Div([html.H3("Sample files"), html.Ul(rows, className="samples")])


@callback(
    Output(REVIEW, "children"),
    Input("upload-file", "data"),
    Input({"sample": ALL}, "n_clicks"),
    PROBLEM.state,
    prevent_initial_call=True,
)
def open_review(key: Any, _: Any, problem: Any) -> Any:
    if not ctx.triggered[0]["value"]:
        return no_update
    explorer = current_explorer()
    # The default is no sign of what the user means.
    chosen = "" if problem == PROBLEM.default else PROBLEM.read(problem)
    if ctx.triggered_id != "upload-file":
        filename = list(SAMPLES)[ctx.triggered_id["sample"]]
        content = io.BytesIO(to_csv(sample_table(explorer, filename)).encode())
        key, chosen = stage(explorer, content, filename), SAMPLES[filename].problem
    # A new key, so that nothing typed for the last file stays.
    return html.Div(review_card(explorer, first_draft(explorer, str(key), chosen)), key=key)
