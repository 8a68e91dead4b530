"""Selector to repainted model map, beside a bare Dash page: python -m benchmarks.repaint"""

import statistics
import sys
import tempfile
from pathlib import Path

import plotly.graph_objects as go
from dash import Dash, Input, Output, dcc, html
from playwright.sync_api import Page, sync_playwright

from components.selector_bar import SCALING
from metricspace.analyses.model_map import model_map
from metricspace.analyses.scope import Selection
from metricspace.plots.palette import LEARNERS
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.browser.tab import launch
from tests.live_server import free_port, listening, serving

SCALINGS, ROUNDS = ("rank", "normalized"), 8
TIME_A_CHANGE = """([id, value]) => new Promise((done) => {
    const start = performance.now();
    document.querySelector(".js-plotly-plot").once("plotly_react", () =>
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))));
    dash_clientside.set_props(id, { value });
})"""


def serve_bare_page(workspace: Path, port: int, markers: str) -> None:
    """The same points with their names, a trace a learner, computed beforehand."""
    explorer = Explorer(Catalog(workspace))
    maps = {each: explorer.run(model_map, Selection(scaling=each)).models for each in SCALINGS}
    app = Dash()
    app.layout = html.Div([dcc.Dropdown(SCALINGS, SCALINGS[-1], id="scaling"), dcc.Graph(id="map")])

    def marker(learner: str) -> dict[str, object]:
        return {"symbol": LEARNERS[learner].symbol, "size": 5} if markers == "our shapes" else {}

    @app.callback(Output("map", "figure"), Input("scaling", "value"))
    def draw(scaling: str) -> go.Figure:
        traces = [
            go.Scattergl(
                x=own["x"],
                y=own["y"],
                text=own["name"],
                name=learner,
                mode="markers",
                marker=marker(learner),
            )
            for learner, own in maps[scaling].groupby("learner")
        ]
        return go.Figure(traces, {"width": 990, "height": 600})

    app.run(port=port)


def median_ms(page: Page, url: str, control: object) -> float:
    page.goto(url)
    page.wait_for_selector(".gl-container canvas", timeout=60_000)
    times = []
    for scaling in SCALINGS * ROUNDS:
        page.wait_for_timeout(1500)
        times.append(page.evaluate(TIME_A_CHANGE, [control, scaling]))
    return statistics.median(times[len(SCALINGS) :])


def main() -> None:
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 900})
        with serving(folder / "workspace") as server:
            ours = median_ms(page, f"{server.url}/models", SCALING.id)
        print(f"The Models page: {ours:.0f} ms. The target is at most 1.5 × a bare page.")
        for markers in ("plain dots", "our shapes"):
            port = free_port()
            command = [sys.executable, "-m", "benchmarks.repaint", name, str(port), markers]
            with listening(command, port, folder / "bare.log") as bare:
                theirs = median_ms(page, bare.url, "scaling")
            print(f"A bare page with {markers}: {theirs:.0f} ms, so {ours / theirs:.2f} ×")


if __name__ == "__main__":
    if sys.argv[1:]:
        serve_bare_page(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
    else:
        main()
