// What the page does when its server stops answering: it says so, greys what is out of date, and
// asks again once the server is back. Dash itself would leave the old answers standing.
(() => {
  const RETRY_MILLISECONDS = 2000;
  const FROM_A_PROXY = [502, 503, 504];
  const UNREACHABLE = "The server cannot be reached, so what is shown is out of date. Trying again…";
  const UNSURE = "The server did not answer, so your last action may not have been carried out.";
  const SIGNED_OUT = "You are no longer signed in, so what is shown is out of date.";

  const send = window.fetch.bind(window);
  const newest = new Map(); // by callback, its latest request
  const trouble = { waiting: 0, unsure: false, refusal: null };
  let recovery = null;

  function tell() {
    const { waiting, unsure, refusal } = trouble;
    const banner = document.getElementById("connection");
    const [text, button] = banner.children;
    const again = waiting ? "" : " Check, and try it again.";
    const lines = [waiting && UNREACHABLE, unsure && UNSURE + again];
    text.textContent = refusal?.text ?? lines.filter(Boolean).join(" ");
    button.textContent = refusal?.remedy ?? "";
    banner.classList.toggle("shown", Boolean(text.textContent));
    document.documentElement.classList.toggle("out-of-date", Boolean(waiting || refusal));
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
    return { text: `${reason} What is shown may be out of date.`, remedy: "Reload" };
  }

  async function callBack(url, options) {
    const { output, inputs, changedPropIds } = JSON.parse(options.body);
    // A button that is only drawn counts as changed too, with no clicks.
    const isPress = (name) => /n_(clicks|submit)$/.test(name);
    const isAction =
      changedPropIds.some(isPress) && inputs.flat().some((each) => isPress(each.property) && each.value);
    const request = Symbol();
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
    if (response.ok) return response;
    trouble.refusal = await refusalIn(response);
    tell();
    return noUpdate();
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
      trouble.refusal = null;
      startAfresh();
    },
  };
})();
