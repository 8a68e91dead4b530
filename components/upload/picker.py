"""A place to drop or choose a file. assets/upload.js sends it, and writes its key to a store."""

from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from components.widgets import address, attributes
from metricspace.server.context import current_settings


def file_picker(store: str, *children: Any, kind: str = "small") -> Component:
    settings = attributes(
        data_store=store,
        data_url=address("/upload/files"),
        data_most_mb=f"{current_settings().max_upload_mb:g}",
    )
    # Dash has no file input, so the script puts one into the empty slot.
    label = html.Label([*children, html.Span(className="picker-slot", **settings)])
    return html.Div([label, dcc.Store(store)], id=f"{store}-picker", className=f"picker {kind}")
