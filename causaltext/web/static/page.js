// All state is on the server, and all HTML comes from its escaped templates. Data attributes say what happens:
//   data-save     fields inside are sent there as they change; then the parts in data-updates are shown again
//   data-post     a form is sent there, and the answer says where to go
//   data-from     a part that is slow to make has an address of its own
//   data-poll     a job's state, which is asked for while it runs; then the part in data-then is shown again
"use strict";

const PAUSE = 200, SLOW = 500, POLL = 800; // milliseconds
const NO_ANSWER = "causaltext is not answering, so this was not saved. Copy what you typed, start it again, and open the new address.";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const announce = (words) => { byId("said").textContent = words; };
const parsed = (html) => Object.assign(document.createElement("template"), { innerHTML: html }).content;
const asJson = (body, method = "POST") => ({ method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

function paragraph(kind, words) {
  const made = Object.assign(document.createElement("p"), { className: kind, textContent: words });
  if (kind === "error") made.setAttribute("role", "alert");
  return made;
}

// Gives { json }, { html }, or { error } with an element that says why.
async function request(address, options) {
  try {
    const answer = await fetch(address, options), kind = answer.headers.get("content-type"), text = await answer.text();
    if (kind.includes("json")) return { json: JSON.parse(text) };
    if (!kind.includes("html")) return { error: paragraph("error", text) };
    return answer.ok ? { html: parsed(text) } : { error: parsed(text).querySelector(".error") };
  } catch {
    return { error: paragraph("error", NO_ANSWER) };
  }
}

// Puts a message below what it is about, in place of the last one, and in view.
function tell(about, message) {
  about.message?.remove();
  about.message = message;
  if (!message) return;
  (about.closest(".actions, .fields") ?? about.closest("label") ?? about).after(message);
  message.scrollIntoView({ block: "nearest" });
}

// Showing parts again. Only the answer to a part's latest request is shown.

async function refresh(id) {
  const part = byId(id);
  if (!part) return;
  const turn = (part.turn = (part.turn ?? 0) + 1), { from, wait } = part.dataset;
  const slow = wait && setTimeout(() => part.querySelector(".waiting") || part.prepend(paragraph("waiting", wait)), SLOW);
  const { html, error } = await request(from ?? location.pathname);
  clearTimeout(slow);
  if (part.turn !== turn || !part.isConnected) return;
  part.removeAttribute("data-stale");
  if (error) return from ? part.replaceChildren(error) : tell(part, error);
  tell(part, null);
  const focused = part.contains(document.activeElement) && document.activeElement;
  part.replaceChildren(...(from ? html : html.getElementById(id) ?? parsed("")).childNodes);
  if (focused) refocus(part, focused);
  awake(part);
}

function refocus(part, old) {
  const twins = all("[name]", part).filter((field) => field.name === old.name);
  const twin = old.type === "radio" ? twins.find((field) => field.value === old.value) : twins[0];
  if (twin && old.type === "text") Object.assign(twin, { value: old.value, seen: old.seen });
  twin?.focus({ preventScroll: true });
}

function awake(part) {
  for (const lazy of all("[data-from]", part)) refresh(lazy.id);
  for (const job of all("[data-poll]:has([data-running])", part)) poll(job);
  const result = part.querySelector("[data-announce]");
  if (result) announce(result.dataset.announce);
}

async function poll(job) {
  await new Promise((resolve) => setTimeout(resolve, POLL));
  const { html, error } = await request(job.dataset.poll);
  if (!job.isConnected) return;
  if (error) return job.replaceChildren(error);
  if (!html.querySelector("[data-running]")) {
    await saving;
    const wasInView = job.getBoundingClientRect().bottom > 0;
    await refresh(job.dataset.then);
    announce("Finished");
    return wasInView && byId(job.id)?.scrollIntoView({ block: "start" });
  }
  const [step, before] = [html, job].map((within) => within.querySelector(".step")); // so Cancel keeps its focus
  if (!step.isEqualNode(before)) before.replaceWith(step);
  poll(job);
}

// Saving. Fields are sent one after another, each with what it held when this tab last knew.

const unsaved = new Map(); // by field, the element that says where it goes
let saving = Promise.resolve();

function changed(field, place) {
  unsaved.set(field, place);
  for (const part of partsOf(place)) {
    part.toggleAttribute("data-stale", true);
    part.turn = (part.turn ?? 0) + 1;
    clearTimeout(part.timer);
  }
  saving = saving.then(() => save(field));
}

const partsOf = (place) => (place.dataset.updates ?? "").split(" ").map(byId).filter(Boolean);
const valueOf = (field) => field.type === "checkbox" && !field.checked ? "" : field.value;

async function save(field) {
  const place = unsaved.get(field), value = valueOf(field);
  if (!place) return;
  const { json, error } = await request(place.dataset.save, asJson({ name: field.name, value, seen: field.seen ?? field.defaultValue }));
  tell(field, error);
  if (error) return;
  if (valueOf(field) === value) unsaved.delete(field);
  const added = json.added.map((line) => `\n${line}`).join("");
  if (added) field.setRangeText(added, field.value.length, field.value.length, "preserve");
  field.seen = value + added;
  for (const part of partsOf(place)) {
    clearTimeout(part.timer);
    part.timer = setTimeout(() => refresh(part.id), part.dataset.from ? PAUSE : 0);
  }
}

// Going on. It waits until all that was typed is saved.

async function go(address) {
  const to = new URL(address, location);
  await saving;
  if (to.pathname !== location.pathname) return location.assign(to);
  await refresh("main");
  const target = byId(to.hash.slice(1));
  if (!target) return;
  Object.assign(target, { tabIndex: -1 }).focus({ preventScroll: true });
  target.scrollIntoView({ block: "start" });
}

async function act(about, address, options, waiting) {
  if (about.isBusy) return;
  about.isBusy = true;
  await saving;
  const [failed] = [...unsaved.keys()].filter((field) => field.isConnected && field.message);
  const slow = waiting && setTimeout(() => tell(about, paragraph("waiting", waiting)), SLOW);
  const { json, error } = failed ? { error: failed.message.cloneNode(true) } : await request(address, options);
  clearTimeout(slow);
  tell(about, error);
  if (json) await go(json.go);
  about.isBusy = false;
}

function upload(file) {
  const zone = document.querySelector("[data-upload]"), { upload: address, most } = zone.dataset;
  if (file?.size > most) tell(zone, paragraph("error", `${file.name} is over the limit of ${most / 1e6} MB. Export a shorter period.`));
  else if (file) act(zone, `${address}?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file }, `Reading ${file.name}…`);
}

document.addEventListener("input", ({ target }) => {
  if (target.type === "file") {
    upload(target.files[0]);
    target.value = "";
  } else if (target.name && !target.form && target.closest("[data-save]")) changed(target, target.closest("[data-save]"));
});

document.addEventListener("submit", (event) => {
  const form = event.target, body = {};
  event.preventDefault();
  for (const field of all("[name]", form)) {
    if (field.type !== "checkbox") body[field.name] = field.value;
    else if (field.checked) (body[field.name] ??= []).push(field.value);
  }
  if (!form.dataset.confirm || confirm(form.dataset.confirm)) act(form, form.dataset.post, asJson(body), form.dataset.wait);
});

document.addEventListener("click", async (event) => {
  const { target } = event, link = target.closest("a[href]");
  if (target.dataset.go) go(target.dataset.go);
  else if (link && unsaved.size && !(event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    await saving;
    location.assign(link.href);
  } else if (target.dataset.copy) {
    await navigator.clipboard.writeText(target.dataset.copy);
    announce(target.textContent = "Copied");
  }
});

for (const kind of ["dragover", "dragleave", "drop"]) document.addEventListener(kind, (event) => {
  const zone = document.querySelector("[data-upload]");
  if (!zone) return;
  event.preventDefault();
  zone.classList.toggle("over", kind === "dragover");
  if (kind === "drop") upload(event.dataTransfer.files[0]);
});

addEventListener("beforeunload", (event) => [...unsaved.keys()].some((field) => field.isConnected) && event.preventDefault());
addEventListener("pageshow", (event) => event.persisted && location.reload());

// An earlier release kept what was typed in the browser.
async function carryOver(address) {
  const { json } = await request(address, asJson({ ...localStorage }, "PUT"));
  for (const key of json?.taken ?? []) localStorage.removeItem(key);
  if (json?.taken.length) refresh("main");
}

addEventListener("DOMContentLoaded", () => {
  for (const start of localStorage.length ? all("[data-carry]") : []) saving = carryOver(start.dataset.carry);
  awake(document);
});
