// The address is the dashboard's state: controls write to it, and Back and links read from it.
(() => {
  const CARRIED = ["scaling", "metrics", "learners", "calibration", "floor"];
  // The keys of GOAL in components/goal.py.
  const GOAL = ["goal", "best-on", "fp", "fn", "select-by", "confidence"];
  GOAL.push("min_precision", "min_recall", "max_fpr", "budget");
  GOAL.push("select-among", "prefer"); // with these, Validate checks the rule that Select shows
  const DOUBLE_CLICK_MS = 300; // as in Plotly
  let visits = 0;
  let lastPress = -Infinity;
  let isDoubleClick = false;
  let shownAddress = null;
  let userActed = false;
  let anchor = ""; // the id that the address leads to, until the user scrolls or acts
  const here = () => location.pathname + location.search;
  const home = () => document.querySelector("a.brand").pathname;

  function show() {
    shownAddress = here();
    userActed = false;
    anchor = location.hash.slice(1);
    const address = { path: location.pathname, query: location.search, visit: ++visits };
    dash_clientside.connection.newPage();
    dash_clientside.set_props("address", { data: address });
    document.getElementById("menu").setAttribute("aria-expanded", "false");
    updateNavigation();
  }

  // A page grows as its panels arrive, so this is done whenever its size changes.
  function scrollToAnchor() {
    if (!anchor) return;
    const id = new URLSearchParams(`id=${anchor}`).get("id");
    (document.getElementById(`metric-${id}`) ?? document.getElementById(id))?.scrollIntoView();
  }

  // Opens a page of the app. The selector bar's choices and the goal go along.
  function go(href) {
    const url = new URL(href, location.href);
    addCarried(url);
    if (url.href !== location.href) history.pushState(null, "", url);
    window.scrollTo(0, 0);
    show();
  }

  // A model's id starts with its problem's, so its report is of that problem whatever the query.
  function problemOf(url) {
    const model = url.pathname.slice(home().length).match(/^model\/([^.]+)\./);
    return model?.[1] ?? url.searchParams.get("problem");
  }

  function addCarried(url) {
    const current = new URL(location.href);
    const [from, to] = [problemOf(current), problemOf(url)];
    if (to ?? from) url.searchParams.set("problem", to ?? from);
    // The learners, metrics and goal that were picked for one problem need not be another's.
    const carried = from && to && from !== to ? [] : [...CARRIED, ...GOAL];
    for (const key of carried) {
      const value = current.searchParams.get(key);
      if (value !== null && !url.searchParams.has(key)) url.searchParams.set(key, value);
    }
    url.search = url.search.replaceAll("%2C", ",");
  }

  function updateNavigation() {
    let title = "Metric Space";
    for (const link of document.querySelectorAll("a.carries")) {
      const url = new URL(link.pathname, location.href);
      addCarried(url);
      link.href = url.pathname + url.search;
      const isCurrent = Boolean(link.closest("nav")) && url.pathname === location.pathname;
      link.setAttribute("aria-current", isCurrent ? "page" : "false");
      if (isCurrent) title = `${link.textContent} · Metric Space`;
    }
    document.title = title;
  }

  function asText(value) {
    if (!Array.isArray(value)) return String(value ?? "");
    return value.map((item) => item.replaceAll("%", "%25").replaceAll(",", "%2C")).join(",");
  }

  function notePress({ timeStamp }) {
    isDoubleClick = timeStamp - lastPress < DOUBLE_CLICK_MS;
    lastPress = timeStamp;
  }

  function write() {
    const controls = dash_clientside.callback_context.inputs_list.flat();
    const changed = new Set(dash_clientside.callback_context.triggered.map((each) => each.prop_id));
    const query = new URLSearchParams(location.search);
    for (const { id, property, value } of controls) {
      const name = JSON.stringify(id, Object.keys(id).sort());
      if (!changed.has(`${name}.${property}`)) continue;
      const text = asText(value);
      const isNumber = typeof value === "number";
      const isDefault = isNumber ? value === Number(id.default) : text === id.default || text === "";
      if (isDefault || (property === "checked" && text === id.default.toLowerCase())) query.delete(id.key);
      else query.set(id.key, text);
    }
    if (query.toString() === new URLSearchParams(location.search).toString()) return;

    // Only the user's own change is a step for Back; what follows from it belongs to that step.
    const address = location.pathname + (query.size ? `?${query}`.replaceAll("%2C", ",") : "");
    history[userActed ? "pushState" : "replaceState"](null, "", address);
    userActed = false;
    shownAddress = here();
    updateNavigation();
  }

  for (const type of ["pointerdown", "keydown", "click"]) {
    document.addEventListener(type, () => (userActed = true), true);
  }
  document.addEventListener("pointerdown", notePress, true);
  for (const type of ["pointerdown", "keydown", "wheel"]) {
    document.addEventListener(type, () => (anchor = ""), { capture: true, passive: true });
  }

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.route");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  });
  window.addEventListener("popstate", () => here() !== shownAddress && show());

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.address = {
    start() {
      dash_clientside.display.start();
      new ResizeObserver(scrollToAnchor).observe(document.getElementById("page"));
      // Another tab, or another person, may have renamed or deleted something meanwhile.
      window.addEventListener("focus", () =>
        dash_clientside.set_props("catalog-changed", { data: Date.now() }),
      );
      show();
    },
    // It waits for a second click, since a double-click resets a figure's axes instead.
    openClickedModel(click) {
      const id = click?.points[0].customdata;
      if (typeof id !== "string") return;
      const visit = visits;
      setTimeout(() => {
        if (isDoubleClick || visits !== visit) return;
        go(`${home()}model/${encodeURIComponent(id)}`);
      }, DOUBLE_CLICK_MS);
    },
    asText,
    go,
    write,
  };
})();
