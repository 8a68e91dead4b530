import pytest
from playwright.sync_api import sync_playwright

from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.browser.tab import Tab, launch
from tests.live_server import serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        if chromium is None:
            pytest.skip("No Chromium: install it, or run `playwright install chromium`.")
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "workspace"


@pytest.fixture(scope="session")
def shared_server(browser, shared_workspace):
    with serving(shared_workspace) as running:
        yield running


@pytest.fixture(scope="module")
def workspace(shared_workspace):
    """A module's tests share what they add to it. The next module finds that gone, but for the
    predictions of a retrained model: each test retrains a model of its own."""
    yield shared_workspace
    catalog = Catalog(shared_workspace)
    for problem in catalog.problems():
        if problem.origin != "bundled":
            catalog.delete_problem(problem.id)
    for model in catalog.added_models(limit=1000)[1]:
        catalog.delete_model(model.id)
    for metric_id in list(catalog.metric_definitions()):
        catalog.delete_metric(metric_id)
    catalog.empty_bin()


@pytest.fixture(scope="module")
def server(shared_server, workspace):
    """The real server, started once for all modules."""
    return shared_server


@pytest.fixture(scope="module")
def explorer(workspace):
    """On the server's workspace, to put things there and to look at what is stored."""
    return Explorer(Catalog(workspace))


@pytest.fixture
def open_tab(browser):
    """Opens a tab on a URL. The test fails on a console error or a request to anywhere else."""
    tabs = []

    def opened(url, width=1280, **options):
        page = browser.new_page(viewport={"width": width, "height": 900}, **options)
        tabs.append(Tab(page, url))
        return tabs[-1]

    yield opened
    for each in tabs:
        each.page.close()
    assert [fault for each in tabs for fault in each.faults] == []


@pytest.fixture
def tab(open_tab, server):
    return open_tab(server.url)
