from metricspace.analyses.regret import matrix as regret_matrix
from metricspace.analyses.regret.matrix import MatrixParams
from metricspace.analyses.scope import Selection
from metricspace.metrics.standard import TEN
from tests.browser.tab import Tab
from tests.live_server import run_command
from tests.made_up import add_problem, noisy_models


def test_a_click_shows_both_models_and_the_advice_follows_the_cares(tab, explorer):
    matrix = explorer.run(regret_matrix.run, Selection(), MatrixParams()).matrix
    tab.open("/choose").click_point("choose-a-metric-matrix", TEN.index("RMS"), TEN.index("AUC"))
    tab.choose("I care about", "Cross-entropy")
    advice = tab.text("#choose-a-metric-advice")
    assert "cross-entropy (bits)" in advice and f"{matrix['MXE'].min():.3f})" in advice
    assert "Selected by ROC AUC" in tab.press("Selected models").text("#choose-a-metric-cell")
    assert tab.page.locator("#choose-a-metric-cell tbody tr").count() == 7


def test_the_slider_moves_only_the_goal_which_then_travels_to_choose(tab):
    def points():
        traces = [each for each in tab.traces("metric-space-overview") if "customdata" in each]
        return {
            key: x for each in traces for key, x in zip(each["customdata"], each["x"], strict=True)
        }

    tab.open("/?problem=telescope&goal=cost&fn=3")
    before = points()
    tab.page.get_by_label("Move the goal").press("ArrowRight")
    assert "For costs 1:5" in tab.settle().text(".answer")
    assert [key for key, x in points().items() if x != before[key]] == ["goal"]
    assert tab.press("Choose a metric").text(".answer").startswith("For costs 1:5, tune on")
    assert "scoring = " in tab.text("#choose-a-metric-code")


def test_a_blend_is_designed_searched_for_saved_and_deleted(tab):
    tab.open("/choose?problem=adult&tab=design")
    assert "33% accuracy, 33% ROC AUC, 33% root mean" in tab.text("#choose-a-metric-blend-map")
    tab.page.get_by_label("Weight of Cross-entropy (bits)").press("End")
    assert "40% cross-entropy" in tab.settle().text("#choose-a-metric-blend-map")
    assert tab.query["blend"] == "ACC:0.5,AUC:0.5,RMS:0.5,MXE:1"

    assert "left out of the search" in tab.press("Find the best blend").text("#blend-verdict")
    assert tab.query["blend"] != "ACC:0.5,AUC:0.5,RMS:0.5,MXE:1"
    assert tab.page.locator("#blend-verdict").is_visible()
    assert not tab.choose("Problem", "Telescope").page.locator("#blend-verdict").is_visible()

    tab.field("Name").fill("Ours")
    assert "Saved" in tab.press("Save blend").text("#blend-outcome")
    assert tab.choose("Metrics", "Ours").query["metrics"] == "The ten,Ours"
    assert "Ours" in tab.press("Regret matrix").text("#choose-a-metric-matrix")
    tab.open("/choose?problem=adult&tab=design").page.get_by_label("Delete Ours").click()
    assert not tab.settle().text("#blend-saved")


def test_the_report_opens_offline_and_keeps_names_as_text(
    tab, browser, explorer, workspace, tmp_path
):
    name = "</script><b>bold</b>"
    labels, models = noisy_models(400, **{f"{name} {n}": n / 4 for n in range(12)})
    add_problem(explorer, labels, models, name="Ward", id=[f"patient-{n}" for n in range(400)])
    saved = tmp_path / "report.html"
    assert run_command(workspace, "report", "--problem", "Ward", "--output", saved).returncode == 0
    assert "patient-" not in saved.read_text(encoding="utf-8")

    offline = Tab(browser.new_page(offline=True), tmp_path.as_uri()).open("/report.html")
    assert offline.page.locator(".js-plotly-plot").count() == 7
    assert name in offline.text("body")
    assert offline.faults == []

    assert 4e6 < len(tab.open("/").download("Report")) < 10e6
