import pytest

from components.dashboard import create_dashboard
from metricspace.server.context import EXTENSION
from metricspace.server.flask_app import create_server
from metricspace.server.settings import Settings
from pages import PAGES
from tests.pages.screen import Screen


@pytest.fixture(scope="session")
def dashboard(tmp_path_factory):
    """Dash hands the pages' callbacks to the first app of a process, so there can be only one."""
    server = create_server(Settings(workspace=tmp_path_factory.mktemp("dashboard")))
    create_dashboard(server, "/", PAGES)
    server.test_client().get("/healthz")
    return server


@pytest.fixture
def show(dashboard, explorer, monkeypatch):
    """Opens an address, on the workspace of the test's `explorer`."""
    own = create_server(Settings(workspace=explorer.catalog.workspace))
    monkeypatch.setitem(dashboard.extensions, EXTENSION, own.extensions[EXTENSION])
    return lambda address: Screen(dashboard.test_client(), address)
