// What the server's pages cannot do alone. Each behaviour is asked for by a data- attribute.
"use strict";

const POLL_MILLISECONDS = 700;
const NO_ANSWER = "The server does not answer. Check that it is running, and try again.";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target && !event.defaultPrevented) handle(target, event);
  });
}

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: text });
}

// A page as a document. Throws what the user should be told if it lacks the element `id`.
async function load(url, id, options) {
  const response = await fetch(url, options).catch(() => Promise.reject(new Error(NO_ANSWER)));
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.getElementById(id)) return page;
  if (response.redirected) location.reload(); // the session has ended
  throw new Error(page.querySelector("[role=alert]")?.textContent ?? `The server answered ${response.status}.`);
}

on("click", "[data-back]", () => history.back());
on("click", "[data-print]", () => print());
on("click", "[data-dismiss]", (button) => button.parentElement.remove());
on("click", "[data-open]", (button) => document.getElementById(button.dataset.open).showModal());
on("change", "[data-submit]", (field) => field.form.requestSubmit());

// Keys

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) return event.target.form?.requestSubmit();
  const typing = event.target.matches("textarea, select, input:not([type=checkbox], [type=radio])");
  // A key that is held down must not answer one question after another.
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || all("dialog[open]").length) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const target = all("[data-key]").find((element) => element.dataset.key.split(" ").includes(key));
  if (!target) return;
  event.preventDefault();
  target.matches("input") ? target.focus() : target.click();
});

// Selection. Shift extends it from the last tick.

let lastPick = null;

function countSelection(form) {
  const count = all(".pick:checked", form).length;
  for (const label of all("[data-count]", form)) label.textContent = count;
  for (const button of all("[data-most]", form)) button.disabled = count > button.dataset.most;
}

on("click", ".pick", (pick, event) => {
  if (event.shiftKey && lastPick) {
    const picks = all(".pick", pick.form);
    const [first, last] = [picks.indexOf(pick), picks.indexOf(lastPick)].sort((a, b) => a - b);
    for (const between of picks.slice(first, last + 1)) between.checked = pick.checked;
  }
  lastPick = pick;
  countSelection(pick.form);
});

// A long list grows in place, so that a selection can span its pages.

on("click", "[data-more]", async (link, event) => {
  event.preventDefault();
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const page = await load(link.href, "items");
    document.getElementById("items").append(...page.getElementById("items").children);
    document.getElementById("pager").replaceWith(page.getElementById("pager"));
  } catch {
    location.assign(link.href); // the page itself says what is wrong
  }
});

// Forms whose answer replaces one part of the page

let latest = 0;

on("submit", "[data-into]", async (form, event) => {
  event.preventDefault();
  const { into } = form.dataset;
  const turn = ++latest;
  let part = document.createElement("div");
  document.getElementById(into).ariaBusy = "true";
  try {
    const body = new FormData(form);
    part = (await load(form.action, into, { method: "POST", body })).getElementById(into);
  } catch (error) {
    part.id = into;
    part.append(notice(error.message));
  }
  if (turn !== latest) return;
  const view = document.querySelector("[name=view]:checked")?.value;
  document.getElementById(into).replaceWith(part);
  for (const choice of all(`[name=view][value=${view}]`)) choice.checked = true;
  if (document.getElementById("probe")) showProbe(form, part.dataset);
});

// The photo that was searched with stays in the browser, which draws the faces that the server found in it.

function svg(name, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

async function showProbe(form, { boxes = "[]", searched }) {
  const probe = document.getElementById("probe");
  URL.revokeObjectURL(probe.firstChild?.getAttribute("href"));
  probe.replaceChildren();
  if (!form.elements.photo) return;
  form.elements.face.value = "";
  const found = JSON.parse(boxes);
  const photo = Object.assign(new Image(), { src: URL.createObjectURL(form.elements.photo.files[0]) });
  await photo.decode().catch(() => {}); // for a format that browsers lack, such as HEIC, the boxes alone are drawn
  const width = photo.naturalWidth || Math.max(0, ...found.map((box) => box[2]));
  const height = photo.naturalHeight || Math.max(0, ...found.map((box) => box[3]));
  if (!width) return;
  probe.setAttribute("viewBox", `0 0 ${width} ${height}`);
  probe.replaceChildren(svg("image", photo.naturalWidth ? { href: photo.src, width, height } : {}));
  found.forEach(([x, y, right, bottom], number) => {
    const box = svg("rect", { x, y, width: right - x, height: bottom - y, tabindex: 0, role: "button" });
    box.ariaLabel = `Face ${number + 1}`;
    box.setAttribute("class", number === Number(searched) ? "box chosen" : "box");
    box.onclick = () => {
      form.elements.face.value = number;
      form.requestSubmit();
    };
    box.onkeydown = (event) => event.key === "Enter" && box.onclick();
    probe.append(box);
  });
}

// Uploads

function tell(form, text) {
  Object.assign(form.querySelector("[role=alert]"), { textContent: text, hidden: !text });
  form.querySelector("progress").hidden = true;
}

on("change", "[data-upload]", (form) => {
  const files = [...form.elements.file.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const tooMuch = files.length > form.dataset.mostFiles || bytes > form.dataset.mostBytes;
  form.querySelector("output").value = `${files.length} file${files.length === 1 ? "" : "s"}, ${(bytes / 2 ** 20).toFixed(1)} MiB`;
  form.querySelector("button").disabled = tooMuch;
  tell(form, tooMuch ? "That is too much for one upload. Send it in parts." : "");
});

on("submit", "[data-upload]", (form, event) => {
  event.preventDefault();
  const [button, progress] = [form.querySelector("button"), form.querySelector("progress")];
  const request = Object.assign(new XMLHttpRequest(), { responseType: "document" }); // fetch reports no progress
  tell(form, "");
  button.disabled = true;
  progress.hidden = false;
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.onloadend = () => {
    if (request.status === 200) return location.assign(request.responseURL);
    button.disabled = false;
    const reason = request.status ? `The server answered ${request.status}.` : NO_ANSWER;
    tell(form, request.response?.querySelector("[role=alert]")?.textContent ?? reason);
  };
  request.open("POST", form.action);
  request.send(new FormData(form));
});

// Any other form is sent once, however quickly it is pressed again.

on("submit", "form[method=post]", (form, event) => {
  if (event.submitter?.formMethod === "dialog") return;
  if (document.body.dataset.sending) event.preventDefault();
  document.body.dataset.sending = "yes";
  setTimeout(() => delete document.body.dataset.sending, 10_000); // in case the user stops the page from loading
});

addEventListener("pageshow", () => {
  delete document.body.dataset.sending;
  all("[data-selection]").forEach(countSelection);
});

// Typed text that a failure or an ended session kept from being saved comes back when its form is next on the page.

on("submit", "[data-draft]", (form, event) => {
  if (event.submitter?.formMethod === "dialog") return;
  const { csrf_token, next, ...fields } = Object.fromEntries(new FormData(form));
  sessionStorage.sent = JSON.stringify({ [form.dataset.draft]: fields });
});

on("submit", ".account", () => sessionStorage.clear());

function restoreDraft() {
  const drafts = JSON.parse(sessionStorage.drafts ?? "{}");
  const interruption = document.querySelector("[data-interrupts]");
  if (interruption && sessionStorage.sent) {
    Object.assign(drafts, JSON.parse(sessionStorage.sent));
    const textContent = "What you typed is kept. It comes back when you open that identity in this tab.";
    interruption.after(Object.assign(document.createElement("p"), { className: "centred", role: "status", textContent }));
  }
  delete sessionStorage.sent;
  const form = document.querySelector("[data-draft]");
  const key = [form?.dataset.draft, new URLSearchParams(location.search).get("merged")].find((id) => id in drafts);
  if (form && key) {
    const changed = ["name", "notes"].filter((name) => drafts[key][name] !== drafts[key][`was_${name}`]);
    for (const name of changed.flatMap((name) => [name, `was_${name}`])) form.elements[name].value = drafts[key][name];
    form.closest("dialog").showModal();
    delete drafts[key];
  }
  sessionStorage.drafts = JSON.stringify(drafts);
}

restoreDraft();

// Work in progress

async function poll() {
  for (let part; (part = document.querySelector("[data-poll]")); ) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
    const fresh = await load(location.href, part.id).then(
      (page) => page.getElementById(part.id),
      (error) => {
        part.querySelector(":scope > [role=alert]")?.remove();
        part.append(notice(error.message));
      },
    );
    if (fresh && fresh.textContent !== part.textContent) part.replaceWith(fresh);
  }
}

poll();
