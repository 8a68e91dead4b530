import pytest
from playwright.sync_api import sync_playwright

from metricspace.catalog.catalog import Catalog
from metricspace.explorer.explorer import Explorer
from tests.browser.tab import Tab, launch
from tests.live_server import serving


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        if chromium is None:
            pytest.skip("No Chromium: install it, or run `playwright install chromium`.")
        yield chromium
        chromium.close()


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "workspace"


@pytest.fixture(scope="module")
def server(browser, workspace):
    """The real server. A module's tests share it and its workspace."""
    with serving(workspace) as running:
        yield running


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
