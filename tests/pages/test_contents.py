"""Every page and every panel, as Dash's callback endpoint sends them."""

import io
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from pages import PAGES
from tests.made_up import add_every_kind_of_problem, add_problem, noisy_models
from tests.pages.contents import (
    DRAWN,
    PATHS,
    REPORT,
    UNAVAILABLE,
    WITH_SELECTORS,
    WITHOUT_PANELS,
    WORDS,
)


def is_drawn(screen, panel):
    """Whether its figure holds a number, or else its body some text."""
    if traces := screen.traces(panel):
        keys = ("x", "y", "z", "median")
        values = [np.ravel(trace.get(key, [])).tolist() for trace in traces for key in keys]
        return any(isinstance(each, int | float) for some in values for each in some)
    # The table of models asks for its rows from the browser, and has a test of its own.
    return bool(screen.text(f"{panel}-caption" if panel == "models-table" else f"{panel}-body"))


def unavailable(screen):
    return [x["id"] for x in screen.with_class("unavailable") if x["id"] in screen.panels()]


def assert_no_fault(screen):
    assert screen.with_class("error") == [], screen.address
    assert not screen["notifications"].get("sendNotifications"), screen.address


def test_no_page_is_left_out():
    assert set(WORDS) == {*PATHS, REPORT} and len(WORDS) == len(PAGES)


@pytest.mark.parametrize("path", WORDS)
def test_a_page_gives_its_answer_and_draws_every_panel(show, path):
    screen = show(f"{path}?problem=telescope")
    assert path in ("/findings", REPORT) or len({*screen.panels()} - {"curves-legend"}) <= 5
    text = ""
    for _ in screen.each_tab():
        assert_no_fault(screen)
        text += screen.text()
        assert bool(screen.panels()) == (path not in WITHOUT_PANELS)
        blank = [panel for panel in screen.panels() if not is_drawn(screen, panel)]
        assert blank == unavailable(screen) == UNAVAILABLE.get(path, [])
    assert [words for words in WORDS[path] if words not in text] == []


def test_the_first_page_opens_on_all_problems(show):
    screen = show("/")
    points = [trace for trace in screen.traces("metric-space-overview") if "customdata" in trace]
    assert len({metric for trace in points for metric in trace["customdata"]} - {"goal"}) == 10
    assert "7 problems" in screen.text("metric-space-overview")


@pytest.mark.parametrize("problem", DRAWN)
def test_on_a_users_problem_every_panel_is_drawn_or_says_why_not(show, explorer, tmp_path, problem):
    add_every_kind_of_problem(explorer, tmp_path)
    drawn = set()
    for path in WITH_SELECTORS:
        screen = show(f"{path}?problem={problem}")
        assert_no_fault(screen)
        assert screen.panels() or screen.with_class("message"), path
        for panel in screen.panels():
            if is_drawn(screen, panel):
                drawn.add(path)
            else:
                assert screen.text(f"{panel}-state"), panel
    assert drawn == DRAWN[problem]


def test_a_figure_a_table_and_a_download_give_scikit_learns_roc_area(show, explorer):
    labels, models = noisy_models(500, sharp=0.3, blurred=3)
    add_problem(explorer, labels, models)
    screen = show("/curves?problem=churn")
    curves = {trace.get("name"): trace for trace in screen.traces("curves-roc")}
    saved = pd.read_csv(io.StringIO(screen.download("curves-scores-csv"))).set_index("name")
    for name, scores in models.items():
        area = roc_auc_score(labels, scores)
        assert np.trapezoid(curves[name]["y"], curves[name]["x"]) == pytest.approx(area, abs=0.003)
        assert f"{area:.3f}" in screen.text("curves-scores-body")
        assert saved.at[name, "AUC"] == pytest.approx(area)


def test_the_table_of_models_gets_the_rows_that_it_asks_for(show, explorer):
    labels, models = noisy_models(300, **{f"noise {n}": n for n in range(12)})
    add_problem(explorer, labels, models)
    screen = show("/models?problem=churn")
    request = {"startRow": 0, "endRow": 100, "sortModel": [{"colId": "raw AUC", "sort": "asc"}]}
    sent = screen.set("model-grid", getRowsRequest=request)["model-grid"]["getRowsResponse"]
    areas = sorted(roc_auc_score(labels, scores) for scores in models.values())
    assert [row["raw AUC"] for row in sent["rowData"]] == pytest.approx(areas, abs=1e-4)


def test_a_changed_selector_redraws_the_page(show):
    screen = show("/correlations?problem=telescope")
    [problem] = [props for props in screen.with_class("field") if props["label"] == "Problem"]
    before = screen.traces("correlations-matrix")
    after = screen.set(problem["id"], value="adult").traces("correlations-matrix")
    assert before != after == show("/correlations?problem=adult").traces("correlations-matrix")


def test_an_unknown_address_says_so(show):
    assert "Page not found" in show("/nowhere").text()


@pytest.mark.parametrize("path", WORDS)
def test_no_control_sets_off_a_callback_of_another_page(show, path):
    assert show(f"{path}?problem=telescope").half_wired() == []


def test_no_two_callbacks_claim_one_property(dashboard):
    callbacks = dashboard.test_client().get("/_dash-dependencies").json
    claimed = Counter(name for each in callbacks for name in each["output"].strip(".").split("..."))
    assert [name for name, count in claimed.items() if count > 1] == []
