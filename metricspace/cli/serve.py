"""`metricspace serve`"""

import os
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption
from metricspace.server.footprint import limit_footprint


def serve(
    host: Annotated[
        str | None,
        typer.Option(
            help="The address to listen on. Any but loopback needs a token.",
            show_default="127.0.0.1",
        ),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The port.", show_default="8050")
    ] = None,
    workspace: WorkspaceOption = None,
    url_prefix: Annotated[
        str | None, typer.Option(metavar="PATH", help="The path that a proxy serves it under.")
    ] = None,
    read_only: Annotated[bool, typer.Option("--read-only", help="Refuse every change.")] = False,
    open_access: Annotated[
        bool, typer.Option("--open-access", help="Ask for no token, on any address.")
    ] = False,
) -> None:
    """Start the dashboard and the API."""
    limit_footprint()
    from metricspace.server import launcher

    flags = {
        "HOST": host,
        "PORT": port,
        "URL_PREFIX": url_prefix,
        "READ_ONLY": read_only,
        "OPEN_ACCESS": open_access,
    }
    os.environ.update({f"METRICSPACE_{name}": str(x) for name, x in flags.items() if x})
    launcher.serve()
