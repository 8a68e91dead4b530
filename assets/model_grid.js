// The cells of the table of models, and its link to the map.
(() => {
  const element = (...parts) => React.createElement(...parts);
  const digits = (value, places) => (value == null ? "–" : value.toFixed(places).replace("-", "−"));

  window.dashAgGridComponentFunctions = {
    ...window.dashAgGridComponentFunctions,
    ModelLink({ data }) {
      if (!data) return null;
      const marks = `${data.starred ? "★ " : ""}${data.front ? "◯ " : ""}`;
      const link = element("a", { href: data.href, className: "route", title: data.name }, data.name);
      return element("span", null, element("span", { className: "mark" }, marks), link);
    },
    Score({ data, value, scaled }) {
      if (!data) return null;
      const below = scaled && element("small", null, digits(data[scaled], 2));
      return element("span", { className: "score" }, digits(value, scaled ? 4 : 3), below);
    },
  };

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.modelGrid = {
    // The outline, not the points in it: the map may be thinned, and the table never is.
    outline(selection) {
      const drawn = selection?.lassoPoints;
      if (drawn) return drawn.x.map((x, corner) => [x, drawn.y[corner]]);
      return selection ? dash_clientside.no_update : null;
    },
    reload() {
      dash_ag_grid.getApiAsync("model-grid").then((grid) => grid.purgeInfiniteCache(), () => {});
    },
  };

  // Enter on a model's cell opens it, as a click on its link does.
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches(".ag-cell")) target.querySelector("a.route")?.click();
  });
})();
