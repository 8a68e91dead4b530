"""The selectors, the address, and what clicks do on the pages that explore."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

import metricspace
from metricspace.analyses import metric_map
from metricspace.analyses.metric_map import MetricMapParams
from metricspace.analyses.model_map import model_map
from metricspace.analyses.scope import Selection
from metricspace.metrics.standard import TEN

MAP = "metric-space-overview"


def points(tab, panel=MAP):
    traces = [trace for trace in tab.traces(panel) if "customdata" in trace]
    return {
        id: (x, y) for t in traces for id, x, y in zip(t["customdata"], t["x"], t["y"], strict=True)
    }


def test_every_selector_changes_the_map_and_back_undoes_each(tab):
    seen = [points(tab.open("/"))]
    steps = [
        lambda: tab.choose("Problem", "Adult"),
        lambda: tab.choose("Scaling", "Normalized"),
        lambda: tab.press("More options").press("Clip at −1"),
        lambda: tab.choose("Calibration", "Isotonic"),
        lambda: tab.choose("Learners", "KNN"),
        lambda: tab.choose("Metrics", "All 24"),
    ]
    for step in steps:
        assert points(step()) not in seen
        seen.append(points(tab))
    assert [len(set(each) - {"goal"}) for each in (seen[0], seen[-1])] == [10, 24]
    assert tab.query == {
        "problem": "adult",
        "floor": "false",
        "scaling": "normalized",
        "calibration": "isotonic",
        "learners": "KNN",
        "metrics": "The ten,All 24",
    }

    tab.page.reload()
    assert points(tab.settle()) == seen.pop()
    while seen:
        tab.page.go_back()
        assert points(tab.settle()) == seen.pop()
    assert tab.query == {}
    tab.page.go_forward()
    assert tab.settle().field("Problem").input_value() == "Adult"


def test_selectors_carry_over_pages_that_do_not_show_them(tab):
    tab.open("/?problem=telescope&scaling=std&dimensions=3")
    assert {trace["type"] for trace in tab.traces(MAP)} == {"scatter3d"}
    assert tab.page.get_by_role("switch", name="Uncertainty").is_disabled()
    tab.press("Curves").press("Metrics").press("Metric space")
    assert tab.query == {"problem": "telescope", "scaling": "std"}
    assert tab.page.title() == "Metric space · Metric Space"


def test_clicking_a_metric_lists_its_neighbours(tab, explorer):
    tab.open("/").click_point(MAP, *points(tab)["CAL"])
    nearest = (
        explorer.run(metric_map.run, Selection(), MetricMapParams()).distances["CAL"].nsmallest(2)
    )
    assert "From calibration error to" in tab.text("#metric-space-neighbours")
    assert f"{nearest.iloc[1]:.3f}" in tab.text("#metric-space-neighbours tbody tr >> nth=0")
    tab.press("All definitions")
    expect(tab.page.locator("#metric-CAL")).to_be_in_viewport()


def test_a_figure_downloads_as_a_table_and_as_images(tab):
    tab.open("/")
    table = pd.read_csv(io.BytesIO(tab.download("Download The map as CSV")), index_col="metric")
    assert tuple(table.loc["AUC"]) == pytest.approx(points(tab)["AUC"])
    assert tab.download("Download The map as SVG").startswith(b"<svg")
    assert tab.download("Download The map as PNG").startswith(b"\x89PNG")
    latex = tab.press("Learners").download("Download Each learner's best model as LaTeX")
    assert b"Learner & Accuracy & F1" in latex


def test_the_theme_switch_reaches_the_figures_and_lasts(tab):
    paper = "document.querySelector('.js-plotly-plot').layout.template.layout.paper_bgcolor"
    light = tab.open("/").page.evaluate(paper)
    dark = tab.press("Light or dark").page.evaluate(paper)
    assert light != dark == tab.open("/correlations").page.evaluate(paper)
    saved = tab.download("Download Every pair of metrics as SVG")
    assert b"rgb(255, 255, 255)" in saved and b"rgb(29, 32, 38)" not in saved


def test_clicking_a_correlation_shows_its_pair(tab):
    tab.open("/correlations?problem=adult").click_point("correlations-matrix", TEN.index("RMS"), 0)
    assert tab.query == {"problem": "adult", "x": "RMS", "y": "ACC"}
    assert "Root mean squared error (lower is better)" in tab.text("#correlations-pair")
    spearman = tab.text(".answer")
    assert tab.press("Kendall").text(".answer") != spearman
    assert len(tab.press("Clustered order").traces("correlations-matrix")) == 2


def test_a_double_click_on_a_model_stays_on_the_page(tab):
    scores = metricspace.load_scores("adult")[["ACC", "AUC"]].median()
    tab.open("/correlations?problem=adult&x=ACC&y=AUC")
    tab.page.mouse.move(*(point := tab.pixels("correlations-pair", *scores)))
    tab.page.wait_for_selector("#correlations-pair .hovertext")
    tab.page.mouse.dblclick(*point)
    tab.page.wait_for_timeout(1000)
    assert "/correlations" in tab.settle().page.url


def test_a_metric_is_found_by_its_common_names(tab):
    tab.open("/")
    for typed, name in {"F1": "F1", "log loss": "Cross-entropy", "PR AUC": "Average prec"}.items():
        tab.field("Metrics").fill(typed)
        expect(tab.page.get_by_role("option").first).to_contain_text(name)


def test_a_lasso_filters_the_table_and_a_click_opens_a_model(tab, explorer):
    models = explorer.run(model_map, Selection("adult")).models
    tab.open("/models?problem=adult&arrows=false")
    assert f"{len(models):,} models" in tab.text("#models-table")

    tab.page.locator("#models-overview .legendtoggle").first.click()  # hides the decision trees
    tab.page.wait_for_function("document.querySelector('.js-plotly-plot').data[0].visible")
    low, high = models["y"].min() - 0.1, models["y"].max() + 0.1
    left = models["x"].min() - 0.1
    corners = [
        tab.pixels("models-overview", *at)
        for at in [(left, low), (0, low), (0, high), (left, high)]
    ]
    tab.page.mouse.move(*corners[0])
    tab.page.mouse.down()
    for corner in corners[1:]:
        tab.page.mouse.move(*corner, steps=4)
    tab.page.mouse.up()
    assert "within the lasso" in tab.settle().text("#models-table")
    caught = pd.read_csv(io.BytesIO(tab.download("Download The models as CSV")))["model"]
    seen = models.query("learner != 'DT'")
    assert set(seen.query("x < -0.05").index) <= set(caught) <= set(seen.query("x < 0.05").index)
    assert tab.page.locator(".ag-row[row-index='0'] a").get_attribute("href").endswith(caught[0])

    far = models.loc[models["x"].idxmax()]
    tab.press("Light or dark").click_point("models-overview", far["x"], far["y"])
    tab.page.wait_for_url("**/model/adult.*")
    assert tab.settle().query == {"problem": "adult"}
    tab.page.go_back()
    assert f"{len(caught):,} models within the lasso" in tab.settle().text("#models-table")
    assert "(without DT" in tab.text("#models-table")
    tab.page.locator("#models-overview .legendtoggle").first.click()
    expect(tab.page.locator("#models-table-caption")).not_to_contain_text("without", timeout=30_000)
    assert f"{len(models):,} models" in tab.press("Clear the lasso").text("#models-table")


def test_the_table_sorts_and_filters_all_models_on_the_server(tab):
    scores = metricspace.load_scores("adult").query("learner == 'KNN'")
    tab.open("/models?problem=adult&colour=AUC&front=AUC,CAL")
    assert "Pareto front" in tab.text("#models-overview")
    tab.page.locator(".ag-header-cell[col-id='learner'] .ag-header-cell-filter-button").click()
    tab.page.get_by_label("Filter Value").fill("knn")
    tab.page.keyboard.press("Enter")
    tab.page.keyboard.press("Escape")
    tab.page.locator(".ag-header-cell[col-id='raw AUC'] .ag-header-cell-text").click()
    tab.page.wait_for_timeout(700)
    first = tab.settle().text(".ag-row[row-index='0'] [col-id='raw AUC']")
    assert first.startswith(f"{scores['AUC'].min():.4f}")

    for row in (0, 1):
        tab.page.locator(f".ag-row[row-index='{row}'] input").click()
    assert len(tab.settle().press("Draw their curves").traces("curves-roc")) == 3
    tab.page.go_back()
    assert tab.settle().text(".ag-row[row-index='0'] [col-id='raw AUC']") == first
    assert f"{len(scores)} models" in tab.text("#models-table-caption")
    assert tab.page.locator(".ag-cell input:checked").count() == 2


def test_curves_follow_the_picked_models_and_drop_those_of_another_problem(tab):
    assert len(tab.open("/curves").traces("curves-roc")) > 7
    tab.field("Models").fill("k=4000 neighbours")
    tab.settle().page.get_by_role("option").first.click()
    tab.page.keyboard.press("Escape")
    _, curve = tab.settle().traces("curves-roc")
    assert curve["name"].startswith("KNN K=4000")
    assert tab.choose("Problem", "Telescope").query == {"problem": "telescope"}


def test_only_a_table_that_scrolls_fades_at_its_edge(open_tab, server):
    fade = "table => getComputedStyle(table).getPropertyValue('--fade-right')"
    for width, expected in {390: "44px", 1280: "0px"}.items():
        tab = open_tab(server.url, width).open("/curves")
        assert tab.page.locator("#curves-scores .text-table").evaluate(fade) == expected


def test_on_a_phone_a_swipe_on_a_figure_scrolls_and_a_tap_picks(open_tab, server):
    tab = open_tab(server.url, width=390, has_touch=True).open("/correlations?problem=adult")
    x, y = tab.pixels("correlations-matrix", 4, 1)
    touch = tab.page.context.new_cdp_session(tab.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
        fingers = [{"x": x - 15 * step, "y": y}] * (kind != "touchEnd")
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    tab.page.wait_for_function("document.querySelector('.frame').scrollLeft > 30", timeout=5000)
    tab.page.wait_for_timeout(600)  # a tap on a figure that still glides only stops it
    tab.page.touchscreen.tap(*tab.pixels("correlations-matrix", TEN.index("BEP"), 1))
    assert tab.settle().query == {"problem": "adult", "x": "BEP", "y": "FSC"}
