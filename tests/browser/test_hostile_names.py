"""Whatever a model, problem, learner or metric is called stays text, wherever it is shown."""

import csv
import html
import io
import re

import pandas as pd
import pytest
from werkzeug.http import parse_options_header

from tests.live_server import run_command
from tests.made_up import noisy_models
from tests.pages.contents import PATHS, WITHOUT_PANELS

LINK = "<a href='/planted'>a</a>"
NAMES = [
    LINK,
    "<img src=/planted>",
    "</script><u id=planted>",
    "[m](/planted) **b** $x$",
    "\"q\" 'q' \\ ../a/b",
    "=1+1",
    "%{x} &amp; {{7*7}}",
    "模型 نموذج",
]
PROBLEM = f"={LINK} 患者"
PLANTED = "#planted, .main-svg a, [src$='/planted'], [*|href$='/planted']"
# Plotly draws a hover label from these when the pointer comes, so they must be escaped already.
FIGURE_TEXTS = """() => [...document.querySelectorAll(".js-plotly-plot")].map((plot) =>
    JSON.stringify((plot.data ?? []).map((trace) => {
        const shown = [...String(trace.hovertemplate).matchAll(/customdata\\[(\\d+)\\]/g)];
        const custom = shown.map(([, place]) => [...trace.customdata].map((row) => row[place]));
        return [trace.name, trace.text, trace.hovertext, trace.hovertemplate, custom];
    }))).join()"""
# Findings shows no user's names, and Validate shows none until it is given new rows.
PAGES = [path for path in PATHS if path not in ("/findings", "/validate")]


@pytest.fixture(scope="module")
def added(server):
    """The ids of two problems, one of predictions and one of scores, and of some models."""
    names = [*NAMES, *(f"{name} 2" for name in NAMES)]
    labels, models = noisy_models(600, **{name: 0.2 * (n + 1) for n, name in enumerate(names)})
    slices = {f"{LINK} site": NAMES * (len(labels) // len(NAMES))}
    predictions = pd.DataFrame({"label": labels, **models, **slices}).to_csv(index=False)
    scores = pd.DataFrame({"name": names, "learner": NAMES * 2, f"param_{LINK}": NAMES * 2})
    for place, metric in enumerate(["auc", "accuracy", "f1", "<u id=planted>"]):
        scores[metric] = [model[place] for model in models.values()]
    with server.client() as client:

        def post(problem, kind, content, **fields):
            path = f"/api/v1/problems/{problem}/{kind}"
            response = client.post(path, files={"file": (f"{LINK}.csv", content)}, data=fields)
            assert response.status_code == 201, response.text
            return response.json()

        columns = {"score": names, "slice": list(slices)}
        uploaded = post(PROBLEM, "models", predictions, learner=LINK, note=LINK, **columns)
        post(f"{PROBLEM} 2", "scores", scores.to_csv(index=False), column="<u id=planted>=higher")
        ids = {each["name"]: each["id"] for each in client.get("/api/v1/problems").json()}
    assert [model["name"] for model in uploaded["models"]] == names
    return ids[PROBLEM], ids[f"{PROBLEM} 2"], [model["id"] for model in uploaded["models"]]


def check_page(tab, path):
    """The page is drawn and shows a hostile name, and none has become markup or a formula."""
    states = set(tab.panels().values())
    assert "blank" not in states and ("drawn" in states or path in WITHOUT_PANELS), tab.page.url
    shown = tab.text("main .cards >> nth=0") + html.unescape(tab.page.evaluate(FIGURE_TEXTS))
    names = ["u_id_planted"] if path == "/metrics" else NAMES  # a metric's id keeps no markup
    assert any(name in shown for name in names), tab.page.url
    for _ in tab.through_tabs():
        assert tab.page.locator(PLANTED).count() == 0, tab.page.url
        assert not re.search("<a href|<img|<u id", tab.page.evaluate(FIGURE_TEXTS)), tab.page.url
        drawn = tab.page.locator(".panel:not(:has(.state .message))")
        for button in drawn.locator("[aria-label$=' as CSV']:visible").all():
            assert formulas(tab.download(button.get_attribute("aria-label")).decode()) == []


def formulas(text):
    return [cell for row in csv.reader(io.StringIO(text)) for cell in row if cell.startswith("=")]


@pytest.mark.parametrize("path", PAGES)
def test_on_every_page(tab, added, path):
    own, table, models = added
    check_page(tab.open(f"{path}?problem={own}&models={','.join(models[:8])}"), path)
    if path in ("/", "/correlations", "/models", "/learners", "/choose", "/metrics"):
        check_page(tab.open(f"{path}?problem={table}"), path)


def test_in_a_report_and_its_hover_label(tab, added):
    check_page(tab.open(f"/model/{added[2][0]}"), "/model")
    assert LINK in tab.text("h1")
    tab.page.locator("#model-report-roc .js-plotly-plot").evaluate(
        "plot => Plotly.Fx.hover(plot, plot.data.map((_, n) => ({curveNumber: n, pointNumber: 1})))"
    )
    assert LINK in tab.page.locator("#model-report-roc .hoverlayer").text_content()
    assert tab.page.locator(PLANTED).count() == 0


def test_in_the_list_of_uploads_and_the_names_of_downloaded_files(tab, added):
    tab.open("/upload")
    assert all(f"{name} 2" in tab.text() for name in NAMES)
    links = tab.page.locator(".row-actions a[download]").all()
    assert len(links) > len(NAMES)
    for link in links:
        response = tab.page.request.get(link.evaluate("link => link.href"))
        assert formulas(response.text()) == []
        _, options = parse_options_header(response.headers["content-disposition"])
        assert re.fullmatch(r"\w[\w.-]*\.csv", options["filename"])


def test_in_the_html_report(browser, added, workspace, tmp_path):
    output = tmp_path / "report.html"
    assert run_command(workspace, "report", "--problem", PROBLEM, "--output", output).stderr == ""
    with browser.new_page() as page:
        page.goto(output.as_uri())
        page.wait_for_selector(".main-svg")
        assert PROBLEM in page.inner_text("h1")
        assert page.locator(PLANTED).count() == 0
        assert not re.search("<a href|<img|<u id", page.evaluate(FIGURE_TEXTS))
