// What the server's pages cannot do alone. Each behaviour is asked for by a data- attribute.
"use strict";

const POLL_MILLISECONDS = 700;
const ASKS_KEPT = 5;
const NO_ANSWER = "The server does not answer. Check that it is running, and try again.";
const SIGNED_OUT = "You are signed out, so nothing was sent. Try again to sign in.";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target && !event.defaultPrevented) handle(target, event);
  });
}

function notice(text) {
  return Object.assign(document.createElement("p"), { className: "notice bad", role: "alert", textContent: text });
}

// The focus goes to the control with the same label, or a keyboard's user would start again from the top.
function swap(old, fresh) {
  const label = (element) => element.ariaLabel ?? element.textContent;
  const focused = old.contains(document.activeElement) && label(document.activeElement);
  old.replaceWith(fresh);
  if (focused) all("a, button, [tabindex]", fresh).find((one) => label(one) === focused)?.focus({ preventScroll: true });
}

function remember(changes) {
  history.replaceState({ ...history.state, ...changes }, "");
}

// An ended session. Signing in happens in another tab, so this page keeps its files, its ticks and its text.

const signIns = new BroadcastChannel("signed-in");

function send(url, options) {
  const headers = { "X-Requested-With": "fetch" }; // so an ended session is a 401, and no redirect
  return fetch(url, { ...options, headers }).catch(() => Promise.reject(new Error(NO_ANSWER)));
}

// Ends once there is a session, and every form has its token.
async function session() {
  const dialog = byId("signed-out");
  for (;;) {
    const response = await send(dialog.dataset.session);
    if (response.ok) {
      const { csrf_token } = await response.json();
      for (const field of all("[name=csrf_token]")) field.value = csrf_token;
    }
    if (response.status !== 401) return;
    dialog.returnValue = "";
    dialog.showModal();
    signIns.onmessage = () => dialog.close("again");
    await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
    if (!dialog.returnValue) throw new Error(SIGNED_OUT);
  }
}

if (document.querySelector("[data-signed-in]")) {
  signIns.postMessage("");
  close();
}

// The element `id` of a page, or of a form's answer. Throws what the user should be told if there is none.
async function load(url, id, form) {
  if (form) await session();
  const response = await send(url, form && { method: "POST", body: new FormData(form) });
  if (response.status === 401) return session().then(() => load(url, id, form));
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.getElementById(id)) return page.getElementById(id);
  throw new Error(page.querySelector("[role=alert]")?.textContent ?? `The server answered ${response.status}.`);
}

on("click", "[data-back]", () => history.back());
on("click", "[data-print]", () => print());
on("click", "[data-dismiss]", (button) => button.parentElement.remove());
on("change", "[data-submit]", (field) => field.form.requestSubmit());
on("input", "[data-instead-of]", (field) => (field.form.elements[field.dataset.insteadOf].value = ""));

// Dialogs

on("click", "[data-open]", (button) => {
  const dialog = byId(button.dataset.open);
  dialog.showModal();
  const finder = dialog.querySelector("[data-into]");
  if (!finder) return;
  finder.elements.like.value = new FormData(byId("picked")).get("face");
  finder.requestSubmit();
});

for (const dialog of all("dialog")) dialog.addEventListener("close", () => all("form", dialog).forEach((form) => form.reset()));

// Keys

document.addEventListener("keydown", (event) => {
  const { target } = event;
  const typing = target.matches("textarea, select, input:not([type=checkbox], [type=radio], [type=file])");
  if (event.key === "Enter" && target.matches(".pick")) {
    event.preventDefault(); // the browser would press the first button, whatever that does
    return target.form.querySelector(".selection button:enabled").focus();
  }
  if (event.key === "Enter" && typing && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    return target.form?.requestSubmit(target.form.querySelector("button.primary") ?? undefined);
  }
  if (["Enter", " "].includes(event.key) && target.matches("rect[role=button]")) {
    event.preventDefault();
    return target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  }
  // A key that is held down must not answer one question after another.
  if (typing || event.repeat || event.ctrlKey || event.metaKey || event.altKey || all("dialog[open]").length) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  const keyed = all("[data-key]").find((element) => element.dataset.key.split(" ").includes(key));
  if (!keyed) return;
  event.preventDefault();
  keyed.matches("input") ? keyed.focus() : keyed.click();
});

// Selection. Shift extends it from the last tick.

let lastPick = null;

function countSelection() {
  const ticked = all(".pick:checked").map((pick) => pick.value);
  for (const label of all("[data-count]")) label.textContent = ticked.length;
  for (const button of all("[data-most]")) {
    button.disabled = ticked.length > button.dataset.most || ticked.length < button.dataset.least;
  }
  remember({ ticked });
}

on("click", ".pick", (pick, event) => {
  if (event.shiftKey && lastPick) {
    const picks = all(".pick", pick.form);
    const [first, last] = [picks.indexOf(pick), picks.indexOf(lastPick)].sort((a, b) => a - b);
    for (const between of picks.slice(first, last + 1)) between.checked = pick.checked;
  }
  lastPick = pick;
  countSelection();
});

on("click", "[data-select-all]", () => {
  for (const pick of all(".pick")) pick.checked = true;
  countSelection();
  document.querySelector(".selection button").focus();
});

on("reset", "[data-selection]", () => remember({ ticked: [] }));

on("click", "[data-why]", (button) => {
  const [first, second] = new FormData(button.form).getAll("face");
  location.assign(`${button.dataset.why}?${new URLSearchParams({ first, second })}`);
});

// A long list grows in place, so that a selection can span its pages.

let pagesAdded = 0;

async function addPage(link) {
  link.ariaBusy = "true";
  const items = await load(link.href, "items").finally(() => (link.ariaBusy = null));
  const [first] = items.children;
  const focused = document.activeElement === link;
  byId("pager").replaceWith(items.ownerDocument.getElementById("pager"));
  byId("items").append(...items.children);
  if (focused) first?.querySelector("a")?.focus({ preventScroll: true });
  remember({ pagesAdded: ++pagesAdded });
}

on("click", "[data-more]", (link, event) => {
  event.preventDefault();
  if (link.ariaBusy) return;
  // The page itself says what is wrong.
  addPage(link).catch((error) => error.message === SIGNED_OUT || location.assign(link.href));
});

// Forms that only read, and whose answer replaces one part of the page

let latest = 0;

function reveal(part) {
  if (part.getBoundingClientRect().top > innerHeight * 0.7) part.scrollIntoView();
}

async function ask(form) {
  const { into } = form.dataset;
  const turn = ++latest;
  let part = Object.assign(document.createElement("div"), { id: into });
  byId(into).ariaBusy = "true";
  try {
    part = await load(form.action, into, form);
  } catch (error) {
    part.append(notice(error.message));
  }
  if (turn !== latest) return;
  const view = document.querySelector("[name=view]:checked")?.value;
  swap(byId(into), part);
  for (const choice of all(`[name=view][value=${view}]`)) choice.checked = true;
  for (const file of all("[type=file]", form)) {
    if (file.value) form.elements.seen.value = "";
    file.value = ""; // or choosing the same one again would do nothing
  }
  for (const [name, value] of Object.entries(JSON.parse(part.dataset.keep ?? "{}"))) form.elements[name].value = value;
  if (!form.closest("dialog")) keepAsk(form);
  return part;
}

on("submit", "[data-into]", async (form, event) => {
  if (event.submitter?.hasAttribute("formaction")) return;
  event.preventDefault();
  const part = await ask(form);
  if (part && !form.closest("dialog")) reveal(part);
});

on("click", "[data-probe]", (box) => {
  byId("by-photo").elements.face.value = box.dataset.probe;
  byId("by-photo").requestSubmit();
});

// Back. No page is cached, since an erased face must not linger. So what was on it is asked for again.

function keepAsk(form) {
  const fields = [...new FormData(form)].filter(([name, value]) => name !== "csrf_token" && typeof value === "string");
  const key = history.state?.ask ?? `${Math.random()}`;
  const others = JSON.parse(sessionStorage.asks ?? "[]").filter((one) => one.key !== key);
  const asks = [...others, { key, form: all("[data-into]").indexOf(form), fields: Object.fromEntries(fields) }];
  remember({ ask: key }); // the fields stay out of the history, which signing out does not clear
  try {
    sessionStorage.asks = JSON.stringify(asks.slice(-ASKS_KEPT));
  } catch {
    delete sessionStorage.asks; // it is full
  }
}

async function comeBack({ pagesAdded: pages = 0, ask: key, ticked = [], top }) {
  const kept = JSON.parse(sessionStorage.asks ?? "[]").find((one) => one.key === key);
  const form = kept && all("[data-into]")[kept.form];
  if (form) {
    for (const field of all("[name]:not([name=csrf_token], [type=file], [type=radio], button)", form)) {
      if (field.type === "checkbox") field.checked = field.name in kept.fields;
      else field.value = kept.fields[field.name] ?? "";
    }
    await ask(form);
  }
  while (pagesAdded < pages && document.querySelector("[data-more]")) await addPage(document.querySelector("[data-more]"));
  if (document.querySelector(".pick")) {
    for (const pick of all(".pick")) pick.checked = ticked.includes(pick.value);
    countSelection();
  }
  if (form || pages) scrollTo(0, top);
}

// At `pagehide`, a browser no longer lets the history be changed.
on("click", "a[href]:not([data-more])", () => history.state && remember({ top: scrollY }));

addEventListener("pageshow", (event) => {
  if (event.persisted) return location.reload();
  if (history.state) comeBack(history.state).catch(() => {}); // the first page of a list is better than an error
  else all("[data-reveal]").forEach(reveal);
});

// Uploads

function tell(form, text) {
  Object.assign(form.querySelector("[role=alert]"), { textContent: text, hidden: !text });
}

on("change", "[data-upload]", (form) => {
  const files = [...form.elements.file.files];
  const bytes = files.reduce((sum, file) => sum + file.size, 0);
  const tooMuch = files.length > form.dataset.mostFiles || bytes > form.dataset.mostBytes;
  form.querySelector("output").value = `${files.length} file${files.length === 1 ? "" : "s"}, ${(bytes / 2 ** 20).toFixed(1)} MiB`;
  form.querySelector("button").disabled = tooMuch;
  tell(form, tooMuch ? "That is too much for one upload. Send it in parts." : "");
});

// Gives the address of the job.
async function upload(form) {
  await session();
  const [progress, stop] = [form.querySelector("progress"), form.querySelector("[data-stop]")];
  const request = Object.assign(new XMLHttpRequest(), { responseType: "document" }); // fetch reports no progress
  let reason = NO_ANSWER;
  progress.hidden = stop.hidden = false;
  stop.onclick = () => request.abort();
  request.onabort = () => (reason = "Cancelled before the files had arrived. Nothing was kept.");
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => (stop.hidden = true); // from here on, it is the job that must be cancelled
  request.open("POST", form.action);
  request.setRequestHeader("X-Requested-With", "fetch");
  request.send(new FormData(form));
  await new Promise((resolve) => (request.onloadend = resolve));
  progress.hidden = stop.hidden = true;
  if (request.status === 200) return request.responseURL;
  if (request.status === 401) return upload(form);
  if (request.status) reason = `The server answered ${request.status}.`;
  throw new Error(request.response?.querySelector("[role=alert]")?.textContent ?? reason);
}

on("submit", "[data-upload]", async (form, event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  tell(form, "");
  button.disabled = true;
  try {
    location.assign(await upload(form));
  } catch (error) {
    tell(form, error.message);
    button.disabled = false;
  }
});

// Any other form is sent once there is a session, and only once, however quickly it is pressed again.

let sending = null;

on("submit", "form[method=post]:not(.account)", async (form, event) => {
  if (event.submitter?.formMethod === "dialog" || !byId("signed-out") || sending === "cleared") return;
  event.preventDefault();
  if (sending) return;
  sending = "checking";
  try {
    await session();
  } catch (error) {
    sending = null;
    all("[data-unsent]").forEach((old) => old.remove());
    const told = notice(error.message);
    told.dataset.unsent = "";
    (document.querySelector("dialog[open]") ?? byId("main")).prepend(told);
    return told.scrollIntoView({ block: "nearest" });
  }
  sending = "cleared";
  form.requestSubmit(event.submitter);
  sending = "sent";
  setTimeout(() => (sending = null), 3000); // the answer may be a download, or the user may stop the page from loading
});

on("submit", ".account", () => sessionStorage.clear());

// Typed text that a failure kept from being saved comes back when its form is next on the page.

on("submit", "[data-draft]", (form, event) => {
  if (event.submitter?.formMethod === "dialog") return;
  const { csrf_token, next, ...fields } = Object.fromEntries(new FormData(form));
  sessionStorage.sent = JSON.stringify({ [form.dataset.draft]: fields });
});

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
    try {
      const fresh = await load(location.href, part.id);
      const changed = fresh.textContent !== part.textContent || !fresh.matches("[data-poll]");
      if (changed && !sending) swap(part, fresh); // a form that is being sent must stay in the page
    } catch (error) {
      part.querySelector(":scope > [role=alert]")?.remove();
      if (error.message === SIGNED_OUT) return part.append(notice("You are signed out. The work goes on: reload to see it."));
      part.append(notice(error.message));
    }
  }
}

poll();
