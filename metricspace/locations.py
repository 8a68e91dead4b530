"""Where the dashboard, the bundled study and the workspace are on this machine."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the dashboard inside the package; in a checkout it lies beside it.
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app" / "app.py").exists() else _PACKAGE.parent
DATA_FOLDER = APP_FOLDER / "data"


def default_workspace() -> Path:
    """Give METRICSPACE_WORKSPACE, or else the platform's user data folder. It may not exist."""
    if chosen := os.environ.get("METRICSPACE_WORKSPACE"):
        return Path(chosen).expanduser().absolute()
    return platformdirs.user_data_path("metricspace", appauthor=False)
