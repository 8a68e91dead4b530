// Opens the rows behind a slice or a cell, and turns their pages. See pages/errors/rows.py.
(() => {
  const DEFAULTS = { rows: "errors", only: "", page: "" };

  function set(changes) {
    for (const [key, value] of Object.entries(changes)) {
      dash_clientside.set_props({ key, prop: "value", default: DEFAULTS[key] }, { value });
    }
  }

  function open(changes) {
    set(changes);
    document.getElementById("errors-rows").scrollIntoView({ behavior: "smooth" });
  }

  document.addEventListener("click", (event) => {
    const button = event.target.closest("button[data-rows]");
    if (button) (button.closest("#errors-rows") ? set : open)(JSON.parse(button.dataset.rows));
  });

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.rows = {
    openSlice(click) {
      const only = click?.points[0].customdata;
      if (only && JSON.parse(only).where.length) open({ rows: "errors", only });
    },
    // Past 40 classes the figure is bars, which carry their two classes.
    openCell(click, figure, level) {
      const point = click?.points[0];
      if (!point) return;
      const classes = figure.data[0].meta?.classes;
      const [label, predicted] = classes ? [classes[point.y], classes[point.x]] : point.customdata;
      const only = JSON.stringify({ label, predicted, level: Number(level) || undefined });
      open({ rows: label === predicted ? "all" : "errors", only });
    },
    // Any change leads to the first page. A filter belongs to one problem's picked models.
    // Returns whether to hide the button that clears the filter.
    startOver(_problem, _models, _kind, only) {
      const changed = dash_clientside.callback_context.triggered.map((each) => each.prop_id);
      const drops = changed.some((name) => /"key":"(problem|models)"/.test(name));
      set(drops && only ? { only: "", page: "" } : { page: "" });
      return drops || !only;
    },
  };
})();
