"""A browser tab on the dashboard, used as a person would use it."""

import shutil
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
AT_REST = """() => document.querySelector("h1")
    && !document.querySelector("[data-dash-is-loading=true], .dash-graph--pending, .pending")
    && [...document.querySelectorAll(".dash-graph")].every((one) => one.querySelector(".main-svg"))
"""
PANELS = """(panels) => Object.fromEntries(panels.map((panel) => {
    const plot = panel.querySelector(".js-plotly-plot");
    const marks = ".point, .js-line, .hm image, .box, .gl-container canvas";
    const rows = panel.querySelector(".ag-root") && ".ag-row a";
    const body = document.getElementById(`${panel.id}-body`);
    const isDrawn = plot ? plot.querySelector(marks)
        : rows ? panel.querySelector(rows) : body?.innerText.trim();
    const reason = panel.querySelector(".state")?.innerText.trim();
    return [panel.id, reason ? "explained" : isDrawn ? "drawn" : "blank"];
}))"""


def launch(playwright):
    """The Chromium on PATH, or else Playwright's own; None if there is neither."""
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    path = next(filter(None, found), playwright.chromium.executable_path)
    if not Path(path).exists():
        return None
    return playwright.chromium.launch(executable_path=path, args=FLAGS)


class Tab:
    """`faults` gathers console errors, failures of the server and requests to anywhere else."""

    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url.rstrip("/"), []
        self._waiting = set()
        page.set_default_timeout(60_000)
        page.on("console", lambda said: said.type == "error" and self.faults.append(said.text))
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._requested)
        for ending in ("requestfinished", "requestfailed"):
            page.on(ending, lambda request: self._waiting.discard(request))

    def open(self, path):
        self._waiting.clear()
        self.page.goto(self.url + path)
        return self.settle()

    def settle(self):
        """Wait until nothing has been loading for a moment."""
        quiet = 0
        for _ in range(1500):
            self.page.wait_for_timeout(60)
            quiet = quiet + 1 if not self._waiting and self.page.evaluate(AT_REST) else 0
            if quiet == 3:
                break
        else:
            raise TimeoutError(f"{self.page.url} never came to rest: {self.faults}")
        self.faults += self.page.get_by_text("Something went wrong").all_inner_texts()
        return self

    def choose(self, label, option):
        """Pick from the list with this label the first option that holds this text."""
        self.field(label).click(force=True)
        self.page.get_by_role("option", name=option).first.click()
        self.page.keyboard.press("Escape")
        return self.settle()

    def press(self, text):
        """Click the button, switch, segment or link with exactly this text."""
        switch = self.page.get_by_role("switch", name=text, exact=True)
        other = self.page.get_by_text(text, exact=True).locator("visible=true")
        if switch.count():  # older versions hide the input behind its track
            switch.first.evaluate("input => input.click()")
        else:
            other.first.click()
        return self.settle()

    def field(self, label):
        more = self.page.locator("#more-options:visible")
        if label in ("Learners", "Calibration") and more.count():
            more.click()
        return self.page.get_by_label(label, exact=True).and_(self.page.locator("input:visible"))

    def text(self, selector="main"):
        return self.page.locator(selector).inner_text()

    def panels(self):
        """Of each panel in sight, whether it is "drawn", "explained" by a message, or "blank"."""
        return self.page.locator(".panel:visible").evaluate_all(PANELS)

    def through_tabs(self):
        """Yield the page as it is, then with each of its other tabs open."""
        yield self
        for label in self.page.get_by_role("tab", selected=False).all_inner_texts():
            self.page.get_by_role("tab", name=label, exact=True).click()
            yield self.settle()

    def traces(self, panel):
        """The data of a panel's figure."""
        return self.page.locator(f"#{panel} .js-plotly-plot").evaluate("plot => plot.data")

    def click_point(self, panel, x, y):
        """Click a figure where these values lie."""
        self.page.mouse.move(*self.pixels(panel, x, y))
        self.page.wait_for_timeout(200)  # Plotly clicks what it last hovered
        self.page.mouse.down()
        self.page.mouse.up()
        return self.settle()

    def pixels(self, panel, x, y):
        plot = self.page.locator(f"#{panel} .js-plotly-plot")
        plot.scroll_into_view_if_needed()
        return plot.evaluate(
            """(plot, [x, y]) => {
                const { left, top } = plot.getBoundingClientRect();
                const { xaxis, yaxis } = plot._fullLayout;
                return [left + xaxis._offset + xaxis.l2p(x), top + yaxis._offset + yaxis.l2p(y)];
            }""",
            [float(x), float(y)],
        )

    def download(self, label):
        """The bytes that the button or link with this label saves."""
        with self.page.expect_download() as started:
            self.page.get_by_label(label).or_(self.page.get_by_text(label, exact=True)).click()
        return Path(started.value.path()).read_bytes()

    @property
    def query(self):
        return {key: values[-1] for key, values in parse_qs(urlsplit(self.page.url).query).items()}

    def _requested(self, request):
        if request.url.startswith(("data:", "blob:")):
            return
        if not request.url.startswith(f"{self.url}/"):
            self.faults.append(f"A request left the app: {request.url}")
        elif request.resource_type in ("fetch", "xhr", "script"):
            self._waiting.add(request)
