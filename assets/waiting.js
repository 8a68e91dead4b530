// A callback that would wait for other work gets 202 from the server, and is sent again from here.
// So it holds no thread there and no connection here, and to Dash it is just a slow answer.
(() => {
  const FIRST_PAUSE = 300;
  const LONGEST_PAUSE = 2500; // the server forgets a place in line after five seconds
  const SHOWN_AFTER = 1500;
  const send = window.fetch.bind(window);
  const open = new Map(); // the latest call for each output
  const answers = new EventTarget();
  let report = null;

  const notice = Object.assign(document.createElement("div"), { id: "waiting", hidden: true });
  const bar = notice.appendChild(document.createElement("progress"));
  const words = notice.appendChild(document.createElement("span"));
  const clock = notice.appendChild(document.createElement("span"));
  bar.ariaLabel = "Progress";
  words.role = "status";

  function showProgress() {
    const waited = Date.now() - Math.min(...[...open.values()].map((call) => call.since));
    // A preparation (components/preparation.py) shows a bar of its own.
    notice.hidden = waited < SHOWN_AFTER || Boolean(document.querySelector(".preparation.running"));
    if (notice.hidden) return;
    if (!notice.isConnected) document.body.append(notice);
    // A call that has its turn is not answered until it is done, so what it last heard grows stale.
    const fresh = report && Date.now() - report.at < 2 * LONGEST_PAUSE ? report : {};
    const text = fresh.text ?? "Working";
    if (words.textContent !== text) words.textContent = text;
    clock.textContent = `${Math.round(waited / 1000)} s`;
    if (fresh.fraction == null) bar.removeAttribute("value");
    else bar.value = fresh.fraction;
  }

  // Another call's answer often means that the work they share is done.
  function rest(milliseconds) {
    return new Promise((wake) => {
      answers.addEventListener("answer", wake, { once: true });
      setTimeout(wake, milliseconds * (0.6 + 0.4 * Math.random()));
    });
  }

  async function ask(address, options) {
    const { output, outputs } = JSON.parse(options.body);
    const key = JSON.stringify([output, outputs]);
    const call = { since: Date.now() };
    const headers = new Headers(options.headers);
    headers.set("Prefer", "respond-async");
    if (output === "page.children") open.clear();
    open.set(key, call);
    try {
      for (let pause = FIRST_PAUSE; ; pause = Math.min(1.5 * pause, LONGEST_PAUSE)) {
        const response = await send(address, { ...options, headers });
        if (response.status !== 202) return response;
        report = { ...(await response.json()), at: Date.now() };
        await rest(pause);
        // Its inputs have changed, or its page was left. 204 is Dash's "no update".
        if (open.get(key) !== call) return new Response(null, { status: 204 });
      }
    } finally {
      if (open.get(key) === call) open.delete(key);
      if (!open.size) report = null;
      if (Date.now() - call.since > FIRST_PAUSE) answers.dispatchEvent(new Event("answer"));
      showProgress();
    }
  }

  setInterval(showProgress, 500);
  window.fetch = (address, options) =>
    String(address).includes("_dash-update-component") ? ask(address, options) : send(address, options);
})();
