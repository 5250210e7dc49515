// Forms say what they do in data attributes. All HTML that is shown comes from the server's escaped templates.
"use strict";

const PAUSE = 200, POLL = 800; // milliseconds
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const lines = (text) => [...new Set(text.split("\n").map((line) => line.trim()).filter(Boolean))];
const announce = (words) => { byId("said").textContent = words; };

// What is typed is kept in the browser, for each analysis or export.
const keyOf = (name) => `${document.body.dataset.keep}/${name}`;
const kept = (name) => localStorage.getItem(keyOf(name));
const nameOf = (field) => field.type === "checkbox" ? `${field.name}/${field.value}` : field.name;
const isKept = (field) => field.name && !field.closest("[data-get]");

function restore(within) {
  for (const field of all("input, textarea, select", within).filter(isKept)) {
    const value = kept(nameOf(field));
    if (value === null) continue;
    if (field.type === "checkbox") field.checked = value === "true";
    else if (field.type === "radio") field.checked = value === field.value;
    else field.value = value;
  }
}

function collect(form) {
  const body = form.dataset.with ? collect(byId(form.dataset.with)) : {};
  for (const field of all("[name]:not([data-count])", form)) {
    if (field.type === "radio") { if (field.checked) (body[field.value] ??= []).push(field.dataset.text); }
    else if (field.type === "checkbox") { if (field.checked) (body[field.name] ??= []).push(field.value); }
    else body[field.dataset.as ?? field.name] = field.value;
  }
  for (const row of all("#arms li", form)) {
    const [clicks, shown] = all("input", row).map((field) => field.value);
    (body.arms ??= []).push({ text: row.querySelector("b").textContent, clicks, shown });
  }
  return body;
}

function paragraph(kind, words) {
  const made = Object.assign(document.createElement("p"), { className: kind, textContent: words });
  if (kind === "error") made.setAttribute("role", "alert");
  return made;
}

// Only the answer to a place's latest request is shown in it.
async function ask(place, address, options, waiting) {
  const turn = (place.turn = (place.turn ?? 0) + 1);
  const slow = waiting && setTimeout(() => {
    if (place.turn !== turn) return;
    place.toggleAttribute("data-stale", true);
    if (!place.querySelector(".waiting")) place.prepend(paragraph("waiting", waiting));
  }, 500);
  try {
    const answer = await fetch(address, options), kind = answer.headers.get("content-type"), text = await answer.text();
    if (place.turn !== turn) return;
    if (kind.includes("json")) return options ? location.assign(JSON.parse(text).go) : location.replace(JSON.parse(text).go);
    if (kind.includes("html")) show(place, text);
    else place.replaceChildren(paragraph("error", text));
  } catch {
    place.replaceChildren(paragraph("error", "causaltext is not answering. Start it again and open the new address. What you typed is kept."));
  } finally {
    clearTimeout(slow);
    if (place.turn === turn) place.removeAttribute("data-stale");
  }
}

function show(place, html) {
  const fresh = Object.assign(document.createElement("template"), { innerHTML: html }).content;
  const [step, before] = [fresh.querySelector("#step"), place.querySelector("#step")];
  const isSameJob = step && before && step.parentNode.dataset.poll === before.parentNode.dataset.poll;
  if (isSameJob && !place.querySelector(".waiting")) { // so that the Cancel button keeps its focus
    if (!step.isEqualNode(before)) before.replaceWith(step);
  } else place.replaceChildren(fresh);
  restore(place);
  const result = place.querySelector("[data-announce]");
  if (result) announce(result.dataset.announce);
  poll(place);
}

function poll(place) {
  const address = place.querySelector("[data-poll]")?.dataset.poll, turn = place.turn;
  if (address) setTimeout(() => place.turn === turn && ask(place, address), POLL);
}

async function submit(form) {
  if (form.isBusy) { form.isDue = "live" in form.dataset; return; }
  form.isBusy = true;
  const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(collect(form)) };
  await ask(byId(form.dataset.into), form.dataset.post, options, form.dataset.wait);
  form.isBusy = false;
  if (form.isDue) { form.isDue = false; submit(form); }
}

function upload(file) {
  const { upload: address, most } = document.querySelector("[data-upload]").dataset;
  if (!file) return;
  if (file.size > most) byId("added").replaceChildren(paragraph("error", `${file.name} is over the limit of ${most / 1e6} MB. Export a shorter period, or use the command line.`));
  else ask(byId("added"), `${address}?name=${encodeURIComponent(file.name)}`, { method: "PUT", body: file }, `Reading ${file.name}…`);
}

function listArms() {
  const drafts = lines(document.querySelector("[name=tested]").value);
  byId("no-arms").hidden = drafts.length > 1;
  const before = all("#arms input"); // while a draft is edited, its row keeps its counts
  byId("arms").replaceChildren(...drafts.map((text) => {
    const row = byId("arm").content.firstElementChild.cloneNode(true);
    row.querySelector("b").textContent = text;
    row.setAttribute("aria-label", text);
    for (const field of all("input", row)) field.name = `${field.dataset.count}:${text}`;
    return row;
  }));
  const after = all("#arms input");
  if (after.length === before.length) after.forEach((field, place) => {
    if (!before.some((each) => each.name === field.name)) localStorage.setItem(keyOf(field.name), before[place].value);
  });
  restore(byId("arms"));
}

document.addEventListener("input", ({ target }) => {
  if (target.type === "file") return upload(target.files[0]);
  if (isKept(target)) localStorage.setItem(keyOf(nameOf(target)), target.type === "checkbox" ? target.checked : target.value);
  if (target.name === "tested") listArms();
  if (target.form && "live" in target.form.dataset) {
    clearTimeout(target.form.timer);
    target.form.timer = setTimeout(() => submit(target.form), PAUSE);
  }
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  event.preventDefault();
  if (form.dataset.get) location.assign(`${form.dataset.get}?${new URLSearchParams(collect(form))}`);
  else if (!form.dataset.confirm || confirm(form.dataset.confirm)) submit(form);
});

document.addEventListener("click", async ({ target }) => {
  const { copy, add, text } = target.dataset;
  if (copy) await navigator.clipboard.writeText(copy);
  else if (add) {
    const value = lines(`${kept(add) ?? ""}\n${text}`).join("\n"), field = document.querySelector(`[name=${add}]`);
    localStorage.setItem(keyOf(add), value);
    if (field) { field.value = value; field.focus(); submit(field.form); }
  } else return;
  announce(target.textContent = copy ? "Copied" : "Added");
});

for (const zone of all("[data-upload]")) {
  for (const kind of ["dragover", "dragleave", "drop"]) document.addEventListener(kind, (event) => {
    event.preventDefault();
    zone.classList.toggle("over", kind === "dragover");
    if (kind === "drop") upload(event.dataTransfer.files[0]);
  });
}

for (const field of all("input:not([type]), textarea").filter(isKept)) { // typed before this script arrived
  if (field.value !== field.defaultValue) localStorage.setItem(keyOf(field.name), field.value);
}
restore(document);
if (byId("arms")) listArms();
if (byId("job")) poll(byId("job"));
all("[data-live], [data-again]").filter((form) => !form.dataset.again || kept(form.dataset.again)).forEach(submit);
