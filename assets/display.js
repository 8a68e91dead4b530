// The theme, the page's width, what buttons unfold, swipes on a phone, and saving a figure as an image.
(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const WIDTH_STEP = 40; // coarse, so that figures are redrawn seldom and cached well
  const PRINT_SCALE = 3;
  const [LINE_HEIGHT, LETTER_WIDTH] = [15, 6.4]; // of a saved figure's caption
  let width = 0;

  const theme = () => localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");

  function applyTheme() {
    document.documentElement.dataset.mantineColorScheme = theme();
    dash_clientside.set_props("mantine", { forceColorScheme: theme() });
    dash_clientside.set_props("theme", { data: theme() });
  }

  function measure() {
    const page = document.getElementById("page");
    const inside = page.clientWidth - 2 * parseFloat(getComputedStyle(page).paddingLeft);
    const rounded = Math.round(inside / WIDTH_STEP) * WIDTH_STEP;
    if (rounded !== width) dash_clientside.set_props("width", { data: (width = rounded) });
  }

  // Plotly neither wraps text nor leaves it alone: it reads a little HTML.
  function captionLines(panel, plot, width) {
    const shown = [...panel.querySelector(":scope > .caption").childNodes].filter((each) => each.tagName !== "DETAILS");
    const text = plot.layout.meta?.caption ?? shown.map((each) => each.textContent).join("");
    const lines = text.match(new RegExp(`\\S.{0,${Math.floor(width / LETTER_WIDTH) - 4}}(?=\\s|$)|\\S+`, "g")) ?? [];
    return lines.map((line) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("%{", "%&#123;"));
  }

  function saveImage(button) {
    const panel = button.closest(".panel");
    const plot = panel.querySelector(".js-plotly-plot");
    const format = button.dataset.image;
    const legendHeight = plot.layout.meta?.legendHeight ?? 0; // of one that the page shows apart
    const size = { width: plot.clientWidth, height: plot.clientHeight + legendHeight };
    const template = JSON.parse(document.getElementById("theme-switch").dataset.light);
    const layout = { ...plot.layout, template }; // a saved figure goes on white paper
    if (legendHeight) layout.showlegend = true;
    const lines = captionLines(panel, plot, size.width);
    const below = LINE_HEIGHT * (lines.length + 1);
    size.height += below;
    layout.margin = { ...layout.margin, b: plot._fullLayout._size.b + below };
    const place = { x: 0.01, y: (below - LINE_HEIGHT) / size.height, yanchor: "bottom", yref: "container" };
    layout.title = { text: lines.join("<br>"), font: { size: 11 }, ...place };
    const figure = { data: plot.data, layout, config: { plotGlPixelRatio: PRINT_SCALE } };
    const scale = format === "png" ? PRINT_SCALE : 1;
    Plotly.downloadImage(figure, { format, filename: panel.id, scale, ...size });
  }

  // Plotly gives WebGL four pixels for one, even on a screen that cannot show them. It loads late.
  function matchScreen() {
    window.Plotly?.setPlotConfig({ plotGlPixelRatio: Math.min(Math.max(devicePixelRatio, 1), 2) });
  }
  document.addEventListener("load", matchScreen, true);

  // Plotly takes every touch for a drag. A swipe scrolls instead, unless it turns a 3-D map or one
  // of the figure's tools was chosen. A tap still arrives, as a click.
  const withTool = new WeakSet();
  function leaveTouchToBrowser(event) {
    const plot = event.target.closest(".js-plotly-plot");
    if (!plot || plot.layout.scene) return;
    const tool = event.target.closest(".modebar-btn");
    if (tool) withTool[tool.dataset.attr === "dragmode" ? "add" : "delete"](plot);
    else if (!withTool.has(plot)) event.stopPropagation();
  }
  document.addEventListener("touchstart", leaveTouchToBrowser, { capture: true, passive: true });

  document.addEventListener("click", ({ target }) => {
    if (target.id === "theme-switch") {
      localStorage.setItem("theme", theme() === "dark" ? "light" : "dark");
      applyTheme();
    } else if (target.id === "menu") {
      target.setAttribute("aria-expanded", target.getAttribute("aria-expanded") !== "true");
    } else if (target.id === "more-options") {
      const first = target.parentElement.querySelector(".rare:not([hidden]) > :not([hidden]) input");
      target.setAttribute("aria-expanded", true);
      first?.focus();
    } else if (target.dataset?.image) {
      saveImage(target);
    }
  });

  document.documentElement.dataset.mantineColorScheme = theme();
  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.display = {
    start() {
      applyTheme();
      measure();
      system.addEventListener("change", applyTheme);
      window.addEventListener("resize", measure);
    },
  };
})();
