// The cells of the table of models, and its link to the map.
(() => {
  const element = (...parts) => React.createElement(...parts);
  // Rounding first drops the sign of a value that would read −0.000.
  const digits = (value, places) =>
    value == null ? "–" : Number(value.toFixed(places)).toFixed(places).replace("-", "−");
  // As in components/widgets.py: a long name wraps at its punctuation.
  const breakable = (name) => name.split(/(?<=[_(/])/).flatMap((part) => [part, element("wbr")]);
  const ticked = () => document.querySelector("data.ticked").value.split(",").filter(Boolean);
  const causes = () => dash_clientside.callback_context.triggered.map((each) => each.prop_id);
  const isOnly = (property) => causes().every((cause) => cause.endsWith(`.${property}`));
  // Plotly reports a lasso that happens to be square as a box.
  const boxCorners = ({ x, y }) => ({ x: [x[0], x[1], x[1], x[0]], y: [y[0], y[0], y[1], y[1]] });
  const MOST_CORNERS = 100; // the outline goes into the address

  function hiddenLearners() {
    const traces = document.querySelector("#models-overview .js-plotly-plot").data;
    const hidden = traces.filter((each) => each.visible === "legendonly" && each.meta);
    return dash_clientside.address.asText(hidden.map((each) => each.meta));
  }

  window.dashAgGridComponentFunctions = {
    ...window.dashAgGridComponentFunctions,
    ModelLink({ data, setData }) {
      if (!data) return null;
      const marks = `${data.starred ? "★ " : ""}${data.front ? "◯ " : ""}`;
      const link = element("a", { href: data.href, className: "route", title: data.name }, ...breakable(data.name));
      const box = element("input", {
        type: "checkbox",
        key: data.id,
        tabIndex: -1, // the grid moves by cell
        "aria-label": `Tick ${data.name}`,
        defaultChecked: ticked().includes(data.id),
        onChange: ({ target }) => setData({ id: data.id, isTicked: target.checked }),
      });
      return element("span", { className: "name" }, box, element("span", { className: "mark" }, marks), link);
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
    outline(selection, ...others) {
      if (isOnly("restyleData")) {
        return [dash_clientside.no_update, others.at(-1) ? hiddenLearners() : dash_clientside.no_update];
      }
      if (!isOnly("selectedData")) return ["", ""];
      const drawn = selection?.range ? boxCorners(selection.range) : selection?.lassoPoints;
      if (!drawn) return dash_clientside.no_update;
      const step = Math.ceil(drawn.x.length / MOST_CORNERS);
      const corners = drawn.x.flatMap((x, at) => (at % step ? [] : [x, drawn.y[at]]));
      return [corners.map((value) => Number(value.toPrecision(5))).join(","), hiddenLearners()];
    },
    arrange({ filterModel, sortModel }) {
      const isPlain = !sortModel.length && !Object.keys(filterModel).length;
      const text = isPlain ? "" : JSON.stringify({ filterModel, sortModel });
      return text === document.querySelector("data.table").value ? dash_clientside.no_update : text;
    },
    tick(cell) {
      if (!isOnly("cellRendererData")) {
        for (const box of document.querySelectorAll(".ag-cell input")) box.checked = false;
        return "";
      }
      const { id, isTicked } = cell.value;
      return [...ticked().filter((each) => each !== id), ...(isTicked ? [id] : [])].join(",");
    },
    reload() {
      dash_ag_grid.getApiAsync("model-grid").then((grid) => grid.purgeInfiniteCache(), () => {});
    },
  };

  // On a model's cell, Enter opens it and the space bar ticks it.
  document.addEventListener("keydown", ({ key, target }) => {
    const part = { Enter: "a.route", " ": "input" }[key];
    if (part && target.matches(".ag-cell")) target.querySelector(part)?.click();
  });
})();
