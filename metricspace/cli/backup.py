"""`metricspace backup` and `metricspace restore`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from metricspace.cli.workspace import WorkspaceOption
from metricspace.errors import ForbiddenError

if TYPE_CHECKING:
    from metricspace.workspace.storage.backup import Contents


def backup(
    file: Annotated[Path, typer.Argument(help="The zip file to write.", dir_okay=False)],
    workspace: WorkspaceOption = None,
) -> None:
    """Back up the workspace to one zip file. The server can keep running."""
    from metricspace.server.settings import load_settings
    from metricspace.workspace.storage.backup import back_up

    contents = back_up(load_settings().workspace, file)
    for name in contents.damaged:
        print(f"Warning: the workspace's file {name} is damaged or missing.", file=sys.stderr)
    print(f"Saved {_describe(contents)} in {file}.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file made by `metricspace backup`.")],
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Replace a workspace that is not empty, and keep its content under backups/.",
        ),
    ] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Restore a backup into an empty workspace."""
    from metricspace.server.settings import load_settings
    from metricspace.workspace.storage.backup import restore as restore_backup

    settings = load_settings()
    if settings.read_only:
        raise ForbiddenError("Nothing can be restored while METRICSPACE_READ_ONLY is set.")
    contents = restore_backup(file, settings.workspace, replace=force)
    print(f"Restored {_describe(contents)} to {settings.workspace}.")
    if contents.replaced:
        print(f"Its previous content is in {contents.replaced}.")


def _describe(contents: "Contents") -> str:
    from metricspace.wording import counted

    problems = counted(contents.problems, "added problem")
    return f"{problems} and {counted(contents.models, 'added model')}"
