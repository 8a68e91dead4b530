"""`metricspace token`"""

import sys
from typing import Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption

app = typer.Typer(
    help="Create, list and revoke access tokens for a shared server.", no_args_is_help=True
)

Name = Annotated[
    str, typer.Argument(help="The token's holder, as uploads and the log will show it.")
]


@app.command()
def create(
    name: Name,
    view_only: Annotated[
        bool,
        typer.Option(
            "--view-only", help="Allow no changes, and no access to individual uploaded rows."
        ),
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Create a token and print it. It cannot be shown again."""
    from metricspace.server.settings import load_settings
    from metricspace.server.tokens import create_token

    print(create_token(load_settings().workspace, name, view_only=view_only))
    print(f"Give this token to {name}. It cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_tokens(workspace: WorkspaceOption = None) -> None:
    """List the named tokens."""
    from metricspace.server.settings import load_settings
    from metricspace.server.tokens import named_tokens

    tokens = named_tokens(load_settings().workspace)
    width = max((len(token.name) for token in tokens), default=0)
    for token in tokens:
        rights = "view only" if token.view_only else "full"
        print(f"{token.name:{width}}  {rights:9}  made {token.created}")
    if not tokens:
        print("There are no named tokens.", file=sys.stderr)


@app.command()
def revoke(name: Name, workspace: WorkspaceOption = None) -> None:
    """Revoke a token immediately, along with its browser sessions."""
    from metricspace.server.settings import load_settings
    from metricspace.server.tokens import revoke_token

    revoke_token(load_settings().workspace, name)
    print(f"Revoked the token of {name}.")
