// The address is the dashboard's state: controls write to it, and Back and links read from it.
(() => {
  const CARRIED = ["problem", "scaling", "metrics", "learners", "calibration", "floor"];
  let visits = 0;
  let shownAddress = null;
  let userActed = false;
  const here = () => location.pathname + location.search;

  function show() {
    shownAddress = here();
    userActed = false;
    const address = { path: location.pathname, query: location.search, visit: ++visits };
    dash_clientside.set_props("address", { data: address });
    document.getElementById("menu").setAttribute("aria-expanded", "false");
    updateNavigation();
  }

  // Opens a page of the app. With `carry`, the selector bar's choices go along.
  function go(href, carry = false) {
    const url = new URL(href, location.href);
    if (carry) addCarried(url);
    if (url.href !== location.href) history.pushState(null, "", url);
    window.scrollTo(0, 0);
    show();
  }

  function addCarried(url) {
    const current = new URLSearchParams(location.search);
    for (const key of CARRIED) {
      if (current.has(key) && !url.searchParams.has(key)) url.searchParams.set(key, current.get(key));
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

  // The scaling that a problem has while the address names none.
  function impliedScaling(problem) {
    const scalings = JSON.parse(document.getElementById("selectors").dataset.scalings);
    return Object.hasOwn(scalings, problem) ? scalings[problem] : "normalized";
  }

  function followProblem(problem, scaling) {
    const isChosen = new URLSearchParams(location.search).has("scaling");
    const implied = impliedScaling(problem);
    return isChosen || scaling === implied ? dash_clientside.no_update : implied;
  }

  function write() {
    const controls = dash_clientside.callback_context.inputs_list.flat();
    const changed = new Set(dash_clientside.callback_context.triggered.map((each) => each.prop_id));
    const query = new URLSearchParams(location.search);
    for (const { id, property, value } of controls) {
      const name = JSON.stringify(id, Object.keys(id).sort());
      if (!changed.has(`${name}.${property}`)) continue;
      const text = asText(value);
      if (id.key === "scaling") {
        // Its default depends on the problem, so once chosen it stays in the address.
        const problem = controls.find((each) => each.id.key === "problem").value;
        if (query.has("scaling") || text !== impliedScaling(problem)) query.set("scaling", text);
        continue;
      }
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

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a.route");
    if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href, link.classList.contains("along"));
  });
  window.addEventListener("popstate", () => here() !== shownAddress && show());

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.address = {
    start() {
      dash_clientside.display.start();
      show();
    },
    openModel(id) {
      const home = document.querySelector("a.brand").pathname;
      go(`${home}model/${encodeURIComponent(id)}`, true);
    },
    followProblem,
    go,
    write,
  };
})();
