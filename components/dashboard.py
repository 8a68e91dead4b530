"""The Dash app: the shell, and the page that the address asks for."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qsl, unquote

from dash import ALL, ClientsideFunction, Dash, Input, Output, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from flask import Flask
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from components.controls import Control
from components.goal import GOAL, KIND, read_goal
from components.page import Page
from components.pickers import CARED_FOR, METHOD
from components.selector_bar import SELECTORS, read_selection
from components.shell import shell
from components.widgets import link, message, toast
from metricspace.analyses.report import html_report
from metricspace.locations import APP_FOLDER
from metricspace.server.context import current_explorer
from metricspace.server.headers import allow_inline_scripts
from metricspace.workspace.failures import user_message

INDEX = """<!DOCTYPE html>
<html lang="en">
  <head>{%metas%}<title>{%title%}</title>{%favicon%}{%css%}</head>
  <body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>"""


def create_dashboard(server: Flask, url_prefix: str, pages: Sequence[Page]) -> Dash:
    app = Dash(
        server=server,  # type: ignore[arg-type]
        title="Metric Space",
        update_title=None,
        index_string=INDEX,
        assets_folder=str(APP_FOLDER / "assets"),
        requests_pathname_prefix=url_prefix,
        routes_pathname_prefix="/",
        suppress_callback_exceptions=True,
        compress=True,
        add_log_handler=False,
        on_error=_show_failure,
    )
    app.layout = lambda: shell(pages)
    routes = Map([Rule(page.path, endpoint=page, strict_slashes=False) for page in pages]).bind("")

    # Dash Pages cannot see an address that the controls wrote, so Back would skip it.
    @app.callback(Output("page", "children"), Input("address", "data"), prevent_initial_call=True)
    def open_page(address: dict[str, Any]) -> Component:
        path = "/" + unquote(address["path"]).removeprefix(url_prefix.rstrip("/")).lstrip("/")
        try:
            page, variables = routes.match(path)
        except HTTPException:
            content = _not_found()
        else:
            content = page.render({**dict(parse_qsl(address["query"].lstrip("?"))), **variables})
        # A new key makes React start afresh, so that nothing of the last page lingers.
        return html.Div(content, key=str(address["visit"]))

    app.clientside_callback(
        ClientsideFunction("address", "start"), Input("theme-switch", "id"), hidden=True
    )
    app.callback(
        Output("download", "data", allow_duplicate=True),
        Input("report", "n_clicks"),
        *(State({"key": ALL, "prop": prop, "default": ALL}, prop) for prop in ("value", "checked")),
        running=[(Output("report", "disabled"), True, False)],
        prevent_initial_call=True,
    )(_download_report)
    allow_inline_scripts(server, app.csp_hashes)
    return app


def _download_report(clicks: int | None, *_: Any) -> Any:
    """Send the HTML report for the selection, and for the page's goal and other settings."""
    if not clicks:
        return no_update
    shown = {each["id"]["key"]: each.get("value") for kind in ctx.states_list for each in kind}

    def read(control: Control) -> Any:
        return control.read(shown.get(control.key))

    selection = read_selection([shown.get(control.key) for control in SELECTORS], SELECTORS)
    goal = read_goal(*map(read, GOAL)) if KIND.key in shown else None
    report = current_explorer().run(html_report, selection, read(CARED_FOR), goal, read(METHOD))
    return dcc.send_string(report, "metric-space-report.html", "text/html")


def _not_found() -> list[Component]:
    home = link("Go to the metric space.", "/")
    return [html.H1("Page not found"), message(["There is no page at this address. ", home])]


def _show_failure(error: Exception) -> None:
    """Show the error of a callback that has no panel to show it in."""
    toast(user_message(error))
