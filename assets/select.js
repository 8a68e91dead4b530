// A click on a column of the leaderboard sorts by it. The order is a control, kept in the address.
document.addEventListener("click", (event) => {
  const button = event.target.closest(".leaderboard button[data-sort]");
  if (!button) return;
  const control = { key: "board-order", prop: "value", default: "" };
  dash_clientside.set_props(control, { value: button.dataset.sort });
});
