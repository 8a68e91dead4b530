"""What survives a change of mind, and what a phone can reach, on a user's own problem."""

import pytest
from playwright.sync_api import expect

from tests.made_up import add_problem, noisy_models

LONG_NAME = "a very long name " * 12 + "x" * 196


@pytest.fixture(scope="module")
def sweep(explorer):
    noises = {LONG_NAME: 0.1} | {f"trial {n}": 1 + n / 8 for n in range(24)}
    return add_problem(explorer, *noisy_models(300, **noises), name="Sweep", validation=100)


def swipe(tab, selector, right=0, down=0):
    """Drag a finger from the middle of an element, so as to scroll by about so many pixels."""
    element = tab.page.locator(selector).first
    element.evaluate("one => one.scrollIntoView({ block: 'center' })")
    box, touch = element.bounding_box(), tab.page.context.new_cdp_session(tab.page)
    x, y = min(box["x"] + box["width"] / 2, 250), box["y"] + box["height"] / 2
    before = tab.page.evaluate("scrollY")
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
        fingers = [{"x": x - right * step / 6, "y": y - down * step / 6}] * (kind != "touchEnd")
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    return before


def test_the_lasso_and_the_order_outlast_a_colour_and_a_resize(tab, sweep):
    tab.open("/models?problem=sweep&lasso=0,-99,99,-99,99,99,0,99")
    tab.page.locator(".ag-header-cell[col-id='raw AUC'] .ag-header-cell-text").click()
    tab.page.wait_for_url("**table=*")

    def listed():
        return tab.settle().text("#models-table-caption"), tab.text(".ag-row[row-index='0'] a")

    caption, first = listed()
    assert "within the lasso" in caption and "25 models" not in caption
    tab.choose("Colour by", "Root mean")
    assert listed() == (caption, first)
    tab.page.set_viewport_size({"width": 1360, "height": 900})
    tab.page.wait_for_timeout(300)
    assert listed() == (caption, first)
    shapes = tab.page.evaluate("document.querySelector('.js-plotly-plot').layout.shapes")
    assert shapes[-1]["path"].startswith("M0.0,-99.0L")


def test_the_table_follows_the_legend_after_a_lasso(tab):
    tab.open("/models?problem=adult&lasso=0,-99,99,-99,99,99,0,99")
    entry = tab.page.locator("#models-overview .legend .traces", has_text="KNN")
    caption = tab.page.locator("#models-table-caption")
    entry.click()
    expect(caption).to_contain_text("without KNN", timeout=20_000)
    entry.click()
    expect(caption).not_to_contain_text("without KNN", timeout=20_000)


@pytest.mark.parametrize(
    ("path", "table", "scroller"),
    [
        ("/models", ".model-grid", ".ag-center-cols-viewport"),
        ("/curves", "#curves-scores .text-table", "#curves-scores .text-table"),
    ],
)
def test_on_a_phone_a_swipe_scrolls_a_table_and_the_page(
    open_tab, server, sweep, path, table, scroller
):
    tab = open_tab(server.url, width=390, has_touch=True).open(f"{path}?problem=sweep")
    before = swipe(tab, ".js-plotly-plot", down=120)
    tab.page.wait_for_function(f"scrollY > {before + 30}")
    tab.page.wait_for_timeout(600)  # until it no longer glides
    swipe(tab, table, right=120)
    tab.page.wait_for_function(f"document.querySelector('{scroller}').scrollLeft > 30")


@pytest.mark.parametrize("path", ["/model/{}?", "/compare?models={}&", "/select?", "/ensemble?"])
def test_a_long_name_stays_within_a_phone(open_tab, server, sweep, path):
    tab = open_tab(server.url, width=390).open(f"{path.format(sweep[0])}problem=sweep")
    assert LONG_NAME in tab.text()
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    widths = "links => links.map((link) => link.getBoundingClientRect().width)"
    assert max(tab.page.locator(".text-table a").evaluate_all(widths)) < 390
