import os
from pathlib import Path

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

# These start a browser, a server or a kernel, build the wheel, or draw every page.
SLOW_TESTS = [
    Path(__file__).parent / path
    for path in (
        "browser",
        "durability",
        "cli/test_workspace_commands.py",
        "pages/test_calibration.py",
        "pages/test_contents.py",
        "pages/test_multiclass.py",
        "server/test_routes.py",
        "server/test_same_as_evaluation.py",
        "server/test_validation.py",
        "test_client.py",
        "test_docs.py",
        "test_packaging.py",
    )
]


def pytest_configure():
    # Tests run side by side, so a pool of threads in each would only fight over the cores.
    threadpool_limits(1)
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    # A deprecated argument fails in the servers, commands and examples that tests start, too.
    os.environ["PYTHONWARNINGS"] = "error::FutureWarning"


def pytest_itemcollected(item):
    if any(map(item.path.is_relative_to, SLOW_TESTS)):
        item.add_marker("slow")


@pytest.fixture(autouse=True)
def own_workspace(tmp_path, monkeypatch):
    """No test may see, or change, the workspace and settings of whoever runs it."""
    for name in [name for name in os.environ if name.startswith("METRICSPACE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("METRICSPACE_WORKSPACE", str(tmp_path / "workspace"))


@pytest.fixture
def explorer(tmp_path):
    """The bundled study and an empty workspace."""
    return Explorer(Catalog(tmp_path / "workspace"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr[2]}"
    return report
