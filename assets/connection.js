// What the page does when its server stops answering: it says so, greys what is out of date, and
// asks again once the server is back. Dash itself would leave the old answers standing.
(() => {
  const RETRY_MILLISECONDS = 2000;
  const FROM_A_PROXY = [502, 503, 504];
  const UNREACHABLE = "The server cannot be reached, so what is shown is out of date. Trying again…";
  const UNSURE = "The server did not answer, so your last action may not have been carried out.";
  const SIGNED_OUT = "You are no longer signed in, so what is shown is out of date.";

  const send = window.fetch.bind(window);
  const newest = new Map(); // by callback, the number of its latest request
  const refusals = new Map(); // by callback, why its latest request failed
  const trouble = { waiting: 0, unsure: false };
  let requests = 0; // numbers them as they are sent
  let failingAfter = null; // the number of the last request sent before a refusal, until one succeeds
  let recovery = null;

  function tell() {
    const { waiting, unsure } = trouble;
    const refusal = [...refusals.values()].at(-1);
    const banner = document.getElementById("connection");
    const [text, button] = banner.children;
    const again = waiting ? "" : " Check, and try it again.";
    const lines = [waiting && UNREACHABLE, unsure && UNSURE + again];
    text.textContent = refusal?.text ?? lines.filter(Boolean).join(" ");
    button.textContent = refusal?.remedy ?? "";
    banner.classList.toggle("shown", Boolean(text.textContent));
    document.documentElement.classList.toggle("out-of-date", waiting > 0 || failingAfter !== null);
  }

  const noUpdate = () => new Response(null, { status: 204 });
  const pause = () => new Promise((resume) => setTimeout(resume, RETRY_MILLISECONDS));

  async function untilReachable() {
    const health = `${document.querySelector("a.brand").pathname}healthz`;
    do await pause();
    while (!(await attempt(health)));
    recovery = null;
  }

  // Gives the response, or null if none came whole.
  async function attempt(url, options) {
    try {
      const response = await send(url, options);
      await response.clone().arrayBuffer();
      const isOurs = response.headers.get("Content-Type")?.includes("json");
      return FROM_A_PROXY.includes(response.status) && !isOurs ? null : response;
    } catch {
      return null;
    }
  }

  async function refusalIn(response) {
    if (response.status === 401) return { text: SIGNED_OUT, remedy: "Sign in" };
    const answer = await response.json().catch(() => ({}));
    const reason = answer.error ?? `The server refused a request (${response.status}).`;
    return { text: `${reason} Part of the page may be out of date.`, remedy: "Reload" };
  }

  async function callBack(url, options) {
    const { output, inputs, changedPropIds } = JSON.parse(options.body);
    // A button that is only drawn counts as changed too, with no clicks.
    const isPress = (name) => /n_(clicks|submit)$/.test(name);
    const isAction =
      changedPropIds.some(isPress) && inputs.flat().some((each) => isPress(each.property) && each.value);
    const request = ++requests;
    newest.set(output, request);
    if (isAction) startAfresh();

    let response = await attempt(url, options);
    if (!response) {
      // An action may have reached the server, so it is never sent a second time.
      trouble.unsure ||= isAction;
      trouble.waiting++;
      tell();
      do {
        await (recovery ??= untilReachable());
        const isWanted = !isAction && newest.get(output) === request;
        response = isWanted ? await attempt(url, options) : noUpdate();
      } while (!response);
      trouble.waiting--;
      tell();
    }
    if (response.ok) {
      if (refusals.size) noteSuccess(output, request);
      return response;
    }
    refusals.set(output, await refusalIn(response));
    failingAfter = requests;
    tell();
    return noUpdate();
  }

  // The banner stays until the callback that failed succeeds too, since its part is still stale.
  function noteSuccess(output, request) {
    if (request <= failingAfter) return;
    failingAfter = null;
    for (const [key, { text }] of refusals) {
      if (key === output || text === SIGNED_OUT) refusals.delete(key);
    }
    tell();
  }

  // Takes away what was said of an earlier action or page.
  function startAfresh() {
    dash_clientside.set_props("notifications", { clean: true });
    trouble.unsure = false;
    tell();
  }

  window.fetch = (url, options) =>
    String(url).includes("_dash-update-component") ? callBack(url, options) : send(url, options);

  // Without a session, a reload leads to the sign-in page and from there back to this address.
  document.addEventListener("click", ({ target }) => {
    if (target.matches("#connection button")) location.reload();
  });

  window.dash_clientside = window.dash_clientside || {};
  window.dash_clientside.connection = {
    newPage() {
      refusals.clear();
      failingAfter = null;
      startAfresh();
    },
  };
})();
