"use strict";
// The page reads well without this script, which adds filters, copying and keys.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

const skills = all(".skill");
const levelBoxes = all("#filters input[type=checkbox]");
const nameBox = byId("name");

function applyFilters() {
  const levels = levelBoxes.filter((box) => box.checked).map((box) => box.value);
  const wanted = nameBox.value.trim().toLowerCase();
  for (const finding of all("[data-level]")) {
    finding.hidden = !levels.includes(finding.dataset.level);
  }
  for (const skill of skills) {
    const hasLevel = skill.dataset.levels.split(" ").some((level) => levels.includes(level));
    const hasName = skill.querySelector("h3").textContent.toLowerCase().includes(wanted);
    skill.hidden = !(hasLevel && hasName);
  }
  const hidden = skills.filter((skill) => skill.hidden).length;
  byId("shown").textContent = hidden ? `${hidden} hidden by filters` : "";
  byId("no-match").hidden = hidden < skills.length;
}

// Show an element whatever has folded it or filtered it out, and move the focus there.
function reveal(id) {
  const target = byId(id);
  if (!target) return;
  if (target.closest(".skill")?.hidden) {
    for (const box of levelBoxes) box.checked = true;
    nameBox.value = "";
    applyFilters();
  }
  for (let element = target; element; element = element.parentElement) {
    if (element.localName === "details") element.open = true;
  }
  // A diff that is laid out late changes its height, which would move the target.
  const shown = skills.filter((skill) => !skill.hidden);
  const index = shown.indexOf(target.closest(".skill"));
  for (const near of [shown[index - 1], shown[index]]) near?.classList.remove("lazy");
  const focused = target.querySelector(":scope > summary") ?? target;
  if (focused === target) target.tabIndex = -1;
  focused.focus({ preventScroll: true });
  target.scrollIntoView();
}

async function copy(button) {
  const command = button.previousElementSibling;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(command.textContent);
  } catch {
    // A page that came over plain HTTP, or is in a frame, has no access to the clipboard.
    getSelection().selectAllChildren(command);
    isCopied = document.execCommand("copy");
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

function step(by) {
  const shown = skills.filter((skill) => !skill.hidden);
  const current = shown.indexOf(document.activeElement.closest(".skill"));
  const next = shown[current < 0 ? 0 : current + by];
  next?.firstElementChild.focus();
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target === nameBox) return;
  if (event.key === "j") step(1);
  else if (event.key === "k") step(-1);
  else if (event.key === "/") nameBox.focus();
  else return;
  event.preventDefault();
}

function onClick(event) {
  const link = event.target.closest("a[href^='#']");
  if (link) reveal(link.hash.slice(1));
  else if (event.target.matches(".copy")) copy(event.target);
}

// Laying out every diff of a large review takes seconds, so each waits until it is in view.
function openAll() {
  for (const skill of skills) skill.classList.toggle("lazy", !skill.open);
  for (const folded of all(".skill, .file")) folded.open = true;
}

function closeAll() {
  for (const skill of skills) skill.open = false;
}

if (skills.length) {
  for (const control of all("#filters, #keys, .copy")) control.hidden = false;
  byId("filters").addEventListener("input", applyFilters);
  byId("unfold").addEventListener("click", openAll);
  byId("fold").addEventListener("click", closeAll);
  addEventListener("click", onClick);
  addEventListener("keydown", onKey);
  addEventListener("hashchange", () => reveal(location.hash.slice(1)));
  reveal(location.hash.slice(1));
}
