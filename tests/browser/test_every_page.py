"""Every page, on every kind of problem, in both themes and at both widths."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from tests.made_up import add_every_kind_of_problem
from tests.pages.contents import DRAWN, UNAVAILABLE, WITH_SELECTORS, WITHOUT_PANELS, WORDS


@pytest.fixture(scope="module", autouse=True)
def own_problems(explorer, tmp_path_factory):
    add_every_kind_of_problem(explorer, tmp_path_factory.mktemp("table"))


def assert_drawn(tab, path, unavailable):
    panels = tab.panels()
    assert bool(panels) == (path not in WITHOUT_PANELS), tab.page.url
    undrawn = {panel: state for panel, state in panels.items() if state != "drawn"}
    assert undrawn == dict.fromkeys(unavailable.get(path, []), "explained"), tab.page.url


def assert_sound(tab):
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.page.url
    violations = Axe().run(tab.page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], tab.page.url


@pytest.mark.parametrize("path", WORDS)
def test_a_page_is_drawn_fits_and_is_accessible(open_tab, server, path):
    wide = open_tab(server.url, 1280, color_scheme="light").open(path)
    for _ in wide.through_tabs():
        assert_drawn(wide, path, UNAVAILABLE)
        assert_sound(wide)

    narrow = open_tab(server.url, 390, color_scheme="dark").open(f"{path}?problem=telescope")
    shown = ""
    for _ in narrow.through_tabs():
        narrow.page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
        shown += narrow.text()
        assert_drawn(narrow, path, UNAVAILABLE)
        assert_sound(narrow)
    assert [words for words in WORDS[path] if words not in shown] == []


@pytest.mark.parametrize("problem", DRAWN)
def test_every_panel_shows_something_or_says_why_not(tab, problem):
    tab.open(f"/?problem={problem}")
    for path in WITH_SELECTORS:
        tab.page.locator(f"nav a[href^='{path}?']").click()
        assert tab.settle().query["problem"] == problem
        states = set(tab.panels().values())
        assert "blank" not in states, path
        assert ("drawn" in states) == (path in DRAWN[problem]), path
        assert states or tab.text("main .message"), path


def test_selectors_that_would_change_nothing_are_not_offered(tab):
    def offered():
        return [
            label for label in ("Scaling", "Learners", "Calibration") if tab.field(label).count()
        ]

    tab.open("/models?problem=lone")
    assert offered() == ["Calibration"]
    tab.choose("Problem", "Table")
    assert offered() == ["Scaling", "Learners"]
    tab.choose("Problem", "Adult")
    assert offered() == ["Scaling", "Learners", "Calibration"]


def test_an_unknown_address_says_so(tab):
    assert "Page not found" in tab.open("/nowhere").text()
