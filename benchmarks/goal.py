"""A move of the goal's slider, beside loading the map: python -m benchmarks.goal

Each move is to a new goal, so that nothing of it is cached. The target is 300 ms.
"""

import statistics
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from components.controls import Control
from components.goal import FN, LEVELS
from metricspace.analyses import metric_map, stand_ins
from metricspace.analyses.metric_map import MetricMapParams
from metricspace.analyses.scope import Selection
from metricspace.workspace.explorer import Explorer
from metricspace.workspace.storage.catalog import Catalog
from tests.browser.tab import Tab, launch
from tests.live_server import serving

MOVES = {
    "cost": (FN, (2, 3, 5, 7, 10)),
    "max_fpr": (LEVELS["max_fpr"], (0.01, 0.02, 0.1, 0.2, 0.3)),
}
TIME_A_MOVE = """([id, value]) => new Promise((done) => {
    const start = performance.now();
    document.querySelector("#metric-space-overview .js-plotly-plot")
        .once("plotly_react", () => done(performance.now() - start));
    dash_clientside.set_props(id, { value });
})"""


def time_computing(workspace: Path) -> None:
    scope = Explorer(Catalog(workspace)).scope(Selection())
    start = time.process_time()
    found = metric_map.run(scope, MetricMapParams())
    print(f"The map without a goal: {1000 * (time.process_time() - start):.0f} ms of CPU")
    for kind, (_, steps) in MOVES.items():
        start = time.process_time()
        swept = stand_ins.sweep(scope, kind)
        once, times = time.process_time() - start, []
        for step in steps:
            start, goal = time.process_time(), stand_ins.goal_at(kind, step)
            own = stand_ins.measure(scope, [goal])
            metric_map.with_goal(found, goal, scope.registry, own, swept).figure()
            times.append(time.process_time() - start)
        move = 1000 * statistics.median(times)
        print(f"{kind}: {move:.0f} ms of CPU for a move, after {once:.1f} s for curves and path")


def time_in_browser(page: Page, url: str, kind: str, field: Control, steps: tuple) -> None:
    tab, times = Tab(page, url).open(f"/?goal={kind}"), []
    for step in steps:
        times.append(page.evaluate(TIME_A_MOVE, [field.id, str(step)]))
        tab.settle()
    print(f"{kind}: {statistics.median(times):.0f} ms from a move to the redrawn map, in Chromium")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        workspace = Path(folder) / "workspace"
        time_computing(workspace)
        with serving(workspace) as server, sync_playwright() as playwright:
            if browser := launch(playwright):
                for kind, (field, steps) in MOVES.items():
                    time_in_browser(browser.new_page(), server.url, kind, field, steps)
