"""What surrounds every page: the navigation, the theme switch and who is signed in."""

import json
from collections.abc import Sequence

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component
from flask import has_request_context

from components.page import Page
from components.widgets import attributes
from metricspace.plots.base import template
from metricspace.server.context import app_url, current_settings, current_user

NAVIGATION = {
    "Study metrics": ("/", "/correlations", "/choose", "/findings", "/metrics"),
    "Inspect models": ("/upload", "/models", "/learners", "/curves", "/errors"),
    "Ship a model": ("/select", "/compare", "/ensemble", "/validate"),
}
THEME = {
    "primaryColor": "blue",
    "primaryShade": 8,
    "defaultRadius": "sm",
    "fontFamily": "var(--font)",
    "headings": {"fontFamily": "var(--font)"},
}


def shell(pages: Sequence[Page]) -> Component:
    if not has_request_context():
        return html.Div()  # Dash tries the layout once as it starts
    content = [
        html.A("Skip to the page", href="#page", className="skip"),
        html.Div([_sidebar(pages), html.Main(id="page", tabIndex=-1)], className="shell"),
        # assets/connection.js fills this in.
        html.Div([html.Span(), html.Button(className="quiet")], id="connection", role="alert"),
        dmc.NotificationContainer(id="notifications"),
        dcc.Download(id="download"),
        dcc.Store(id="catalog-changed"),  # set to make the lists of problems and metrics reload
        # assets/address.js and assets/display.js keep these up to date.
        *(dcc.Store(id=name) for name in ("address", "theme", "width")),
    ]
    return dmc.MantineProvider(content, id="mantine", theme=THEME)


def _sidebar(pages: Sequence[Page]) -> Component:
    names = {page.path: page.name for page in pages}
    groups = [
        html.Div(
            [
                html.P(group),
                *(
                    html.A(names[path], href=app_url(path), className="route carries")
                    for path in paths
                    if path in names
                ),
            ]
        )
        for group, paths in NAVIGATION.items()
    ]
    logo = html.Img(src=app_url("/assets/logo.svg"), alt="")
    on_paper = attributes(data_light=json.dumps(template("light")))  # for figures that are saved
    theme_switch = html.Button("Light or dark", id="theme-switch", className="quiet", **on_paper)
    return html.Header(
        [
            html.A([logo, "Metric Space"], href=app_url("/"), className="brand route carries"),
            html.Button("Menu", id="menu", className="quiet", **attributes(aria_expanded="false")),
            html.Nav([*groups, html.Div([theme_switch, *_account()], className="account")]),
        ],
        className="sidebar",
    )


def _account() -> list[Component]:
    settings, user = current_settings(), current_user()
    lines: list[Component] = [html.Span("Read-only")] if settings.read_only else []
    if settings.needs_token:
        sign_out = html.Button("Sign out", className="quiet")
        lines += [
            html.Span(f"Signed in as {user.name}{' (view only)' if user.view_only else ''}"),
            html.Form(sign_out, method="POST", action=app_url("/sign-out")),
        ]
    return lines
