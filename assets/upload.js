// Sends a chosen or dropped file as multipart, with progress, and gives Dash only its key.
// dcc.Upload would hold the file several times over, as text, in the browser and on the server.
(() => {
  const slots = document.getElementsByClassName("picker-slot");
  const sending = new WeakMap();

  function addInput(slot) {
    const input = Object.assign(document.createElement("input"), { type: "file" });
    const bar = Object.assign(document.createElement("progress"), { hidden: true });
    const status = Object.assign(document.createElement("span"), { role: "status" });
    bar.setAttribute("aria-label", "Progress of the upload");
    input.addEventListener("change", () => {
      send(slot, [...input.files]);
      input.value = ""; // so that the same file, once corrected, can be chosen again
    });
    slot.append(input, bar, status);
  }

  function tell(slot, text, { fraction = null, failed = false } = {}) {
    const [, bar, status] = slot.children;
    bar.hidden = fraction === null;
    bar.value = fraction ?? 0;
    status.textContent = text;
    status.className = failed ? "failed" : "";
  }

  function send(slot, files) {
    const [file] = files;
    const fail = (text) => tell(slot, text, { failed: true });
    const { url, store, mostMb } = slot.dataset;
    if (!file) return;
    if (files.length > 1) return fail("Drop one file at a time. Labels can be added in the next step.");
    if (file.size > mostMb * 2 ** 20) {
      const advice = "Compress it with gzip, or raise METRICSPACE_MAX_UPLOAD_MB.";
      return fail(`${file.name} is larger than the limit of ${mostMb} MB per file. ${advice}`);
    }

    sending.get(slot)?.abort();
    const request = new XMLHttpRequest();
    sending.set(slot, request);
    request.upload.onprogress = ({ loaded, total }) =>
      tell(slot, `Sending ${file.name}`, { fraction: loaded / (total || 1) });
    request.onerror = () => fail(`${file.name} could not be sent. Is it a file, and is the server running?`);
    request.onload = () => {
      if (request.status !== 201) {
        return fail(request.response?.error ?? `The server refused the file (${request.status}).`);
      }
      tell(slot, "");
      if (slot.isConnected) dash_clientside.set_props(store, { data: request.response.key });
    };
    const form = new FormData();
    form.append("file", file);
    request.open("POST", url);
    request.responseType = "json";
    request.send(form);
    tell(slot, `Sending ${file.name}`, { fraction: 0 });
  }

  new MutationObserver(() => {
    for (const slot of slots) if (!slot.firstChild) addInput(slot);
  }).observe(document.documentElement, { childList: true, subtree: true });

  // A file dropped anywhere on the page goes to the picker under it, or else to the large one.
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      const picker = event.target.closest?.(".picker") ?? document.querySelector(".picker.large");
      if (!picker || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      picker.classList.toggle("awaiting", type === "dragover");
      if (type === "drop") send(picker.querySelector(".picker-slot"), [...event.dataTransfer.files]);
    });
  }
})();
