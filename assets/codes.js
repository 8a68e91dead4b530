// Shows what a code such as MXE means. A browser's own tooltip comes for neither focus nor a tap.
(() => {
  const MARGIN = 8;
  const tip = Object.assign(document.createElement("div"), { id: "meaning", role: "tooltip" });
  let explained = null;

  function hide() {
    if (explained) explained.title = tip.textContent;
    explained = null;
    tip.remove();
  }

  function show({ target }) {
    if (target === explained || !target.matches?.("abbr[title]")) return;
    hide();
    explained = target;
    tip.textContent = target.title;
    if (target.matches(":hover")) target.title = ""; // or the browser would show it again
    document.body.append(tip);
    const code = target.getBoundingClientRect();
    const furthest = document.documentElement.clientWidth - tip.offsetWidth - MARGIN;
    const fitsBelow = code.bottom + tip.offsetHeight + MARGIN < innerHeight;
    tip.style.left = `${scrollX + Math.max(MARGIN, Math.min(code.left, furthest))}px`;
    tip.style.top = `${scrollY + (fitsBelow ? code.bottom + 4 : code.top - tip.offsetHeight - 4)}px`;
  }

  for (const type of ["mouseover", "focusin"]) document.addEventListener(type, show);
  for (const type of ["mouseout", "focusout"]) {
    document.addEventListener(type, ({ target }) => target === explained && hide());
  }
  document.addEventListener("keydown", ({ key }) => key === "Escape" && hide());
  window.addEventListener("popstate", hide);
})();
