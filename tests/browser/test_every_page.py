"""Every page, on every kind of problem, in both themes and at both widths."""

import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe

from components.shell import NAVIGATION
from metricspace.explorer.adding.imports import import_scores
from tests.made_up import add_problem, noisy_models

PATHS = [path for paths in NAVIGATION.values() for path in paths]
WITH_SELECTORS = [path for path in PATHS if path not in ("/findings", "/metrics", "/upload")]


@pytest.fixture(scope="module", autouse=True)
def own_problems(explorer, tmp_path_factory):
    add_problem(explorer, *noisy_models(300, only=1), name="Lone")
    labels, models = noisy_models(600, **{f"noise {n}": n / 4 for n in range(12)})
    add_problem(explorer, labels, models | {"margins": 9 * models["noise 1"] - 4}, name="Several")
    table = tmp_path_factory.mktemp("table") / "scores.csv"
    pd.DataFrame(
        {"model": list("abcd"), "auc": [0.7, 0.9, 0.8, 0.6], "profit": [5, 2, 9, 1]}
    ).to_csv(table, index=False)
    import_scores(explorer, table, "Table", {"profit": "higher"})


def assert_sound(tab):
    assert tab.page.evaluate("document.documentElement.scrollWidth <= innerWidth"), tab.page.url
    violations = Axe().run(tab.page).response["violations"]
    serious = [each for each in violations if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], tab.page.url


@pytest.mark.parametrize("path", [*PATHS, "/model/adult.ens-sel-auc"])
def test_a_page_fits_and_is_accessible(open_tab, server, path):
    assert_sound(open_tab(server.url, 1280, color_scheme="light").open(path))
    assert_sound(open_tab(server.url, 390, color_scheme="dark").open(f"{path}?problem=adult"))


@pytest.mark.parametrize("problem", ["lone", "several", "table", "no-such-problem"])
def test_every_panel_shows_something_or_says_why_not(tab, problem):
    tab.open(f"/?problem={problem}")
    for path in WITH_SELECTORS:
        tab.page.locator(f"nav a[href^='{path}?']").click()
        assert tab.settle().query["problem"] == problem
        for panel in tab.page.locator(".panel:visible").all():
            assert "".join(panel.locator(".state, .frame, .caption").all_inner_texts()).strip(), (
                path
            )


def test_selectors_that_would_change_nothing_are_not_offered(tab):
    def offered():
        return [
            label for label in ("Scaling", "Learners", "Calibration") if tab.field(label).count()
        ]

    tab.open("/models?problem=lone")
    assert offered() == []
    tab.choose("Problem", "Several")
    assert offered() == ["Scaling", "Learners"]
    tab.choose("Problem", "Adult")
    assert offered() == ["Scaling", "Learners", "Calibration"]


def test_an_unknown_address_says_so(tab):
    assert "Page not found" in tab.open("/nowhere").text()
