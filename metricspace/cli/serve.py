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
            help="The address to listen on. Unless it is loopback, visitors need a token.",
            show_default="127.0.0.1",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=1, max=65535, help="The port to listen on.", show_default="8050"),
    ] = None,
    workspace: WorkspaceOption = None,
    url_prefix: Annotated[
        str | None,
        typer.Option(metavar="PATH", help="The path under which a proxy serves it, such as /lab/."),
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Allow browsing, but no changes.")
    ] = False,
    open_access: Annotated[
        bool, typer.Option("--open-access", help="Let everyone in without a token.")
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
