// The address is the whole state. Its HTML comes from the server or, in a single file, from templates;
// this script only puts it in place, marks what is lit, and handles the keys and the zoom.
"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const stage = one("#stage"), side = one("#side"), box = one("input[name=q]");
const served = "version" in stage.dataset;
const prefix = served ? "?" : "#";
const PLACES = ".card, .step, a.tile";
const POLL_MS = 1500, MOST_FOUND = 200, LEGIBLE = 0.62;

const address = () => new URLSearchParams(served ? location.search : location.hash.slice(1));

// A link says only what changes; an empty value drops that part.
function addressWith(changes) {
  const next = address();
  if (next.has("entry") || next.has("q")) next.set("view", stage.dataset.view);
  for (const [name, value] of new URLSearchParams(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return prefix + next;
}

function go(url) {
  if (new URL(url, location.href).href !== location.href) history.pushState(null, "", url);
  return show();
}

// Where the HTML comes from

async function fromServer() {
  const reply = await fetch(location.href);
  const page = new DOMParser().parseFromString(await reply.text(), "text/html");
  const { view, version, lit } = one("#stage", page).dataset;
  const html = (selector) => one(selector, page).innerHTML;
  return { view, version, lit: JSON.parse(lit), title: page.title, name: html("#name"), stage: html("#stage"), side: html("#side") };
}

const held = new Map(all("template[data-entry]").map((template) => [template.dataset.entry, template]));
const figures = served ? {} : JSON.parse(one("#figures").textContent);

const opening = stage.dataset.view;
const templateOf = (view) => all("template[data-stage]").find((template) => template.dataset.stage === view);

// The first view that draws any of these entries.
function viewOf(keys) {
  const draws = (view) => all("[data-key]", templateOf(view).content).some((place) => keys.includes(place.dataset.key));
  return ["claims", "tree"].find(draws) ?? opening;
}

function fromFile() {
  const asked = address(), words = (asked.get("q") ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const found = words.length ? [...held].filter(([key, template]) => {
    const text = [key, ...all("[data-own]", template.content).map((part) => part.textContent)].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  }) : null;
  const view = templateOf(asked.get("view")) ? asked.get("view") : viewOf(found?.map(([key]) => key) ?? [asked.get("entry")]);
  const panel = held.get(asked.get("entry")) ?? (found ? listOf(found) : one("#overview"));
  return { view, lit: found?.map(([key]) => key), stage: templateOf(view).innerHTML, side: panel.innerHTML };
}

function listOf(found) {
  const panel = one("#found").cloneNode(true);
  const first = found.length > MOST_FOUND ? `; the first ${MOST_FOUND}` : "";
  one("h1", panel.content).textContent = `${found.length || "No"} ${found.length === 1 ? "entry" : "entries"}${first}`;
  for (const [, template] of found.slice(0, MOST_FOUND)) {
    const row = document.createElement("li");
    row.append(one("article > template", template.content).content.cloneNode(true));
    one("ul", panel.content).append(row);
  }
  return panel;
}

// Showing it

const shown = new Map([[stage, stage.innerHTML], [side, side.innerHTML]]);
let turn = 0, waiting = false;

async function show({ following = false } = {}) {
  const own = ++turn;
  waiting = true;
  document.body.classList.toggle("busy", !following);
  let page;
  try {
    page = served ? await fromServer() : fromFile();
  } catch {
    stage.dataset.version = "stale";
    pulse(false);
  }
  if (own !== turn) return;
  waiting = false;
  document.body.classList.remove("busy");
  if (!page) return;
  const redrawn = replace(stage, page.stage, following);
  replace(side, page.side, following);
  stage.dataset.view = page.view;
  if (served) {
    stage.dataset.version = page.version;
    document.title = page.title;
    one("#name").innerHTML = page.name;
  }
  if (!following) box.value = address().get("q") ?? "";
  if (redrawn && !following) scale = null;
  mark(page.lit);
  if (!following) reveal(redrawn);
}

// What did not change is left alone. What did keeps the reader's place, if they did not ask to move.
function replace(part, html, following) {
  if (shown.get(part) === html) return false;
  const scroller = () => one(".canvas, .sheet", part) ?? part;
  const { scrollLeft, scrollTop } = scroller();
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  const opened = all("details", part).map((details) => details.open);
  shown.set(part, html);
  part.innerHTML = html;
  if (following) all("details", part).forEach((details, at) => (details.open = opened[at] ?? details.open));
  if (part === stage) zoom(), squeeze();
  scroller().scrollTo(following ? scrollLeft : 0, following ? scrollTop : 0);
  if (focused) {
    const again = all("a[data-key]", part).find((link) => link.dataset.key === focused.dataset.key);
    // On the stage, the arrows find their own way back in.
    (again ?? (part === side ? side : null))?.focus({ preventScroll: true });
  }
  return true;
}

function mark(answered) {
  const chosen = one("[data-chosen]", side)?.dataset.chosen;
  const supposing = address().has("whatif") && one(".falls", side) !== null;
  const lit = new Set(supposing ? all(".falls [data-key]", side).map((link) => link.dataset.key) : answered ?? []);
  for (const place of all("[data-key]", stage)) {
    place.classList.toggle("lit", lit.has(place.dataset.key));
    place.classList.toggle("chosen", place.dataset.key === chosen);
  }
  const subjects = new Set(supposing ? [chosen] : all(".named", stage).map((card) => card.dataset.key));
  for (const edge of all(".edge[data-source]", stage)) {
    const { source, target } = edge.dataset;
    edge.classList.toggle("lit", lit.has(source) && (lit.has(target) || subjects.has(target)));
    edge.classList.toggle("near", !supposing && (source === chosen || target === chosen));
  }
  stage.classList.toggle("dimmed", supposing || one(".lit", stage) !== null);
  document.body.classList.toggle("supposing", supposing);
  for (const tab of all("#views a")) tab.ariaCurrent = tab.dataset.view === stage.dataset.view ? "page" : null;
  for (const link of all("a[href]:not([data-plain])")) {
    link.dataset.changes ??= link.getAttribute("href").slice(1);
    const entry = new URLSearchParams(link.dataset.changes).get("entry");
    if (!served && entry && !held.has(entry)) link.removeAttribute("href");
    else link.setAttribute("href", addressWith(link.dataset.changes));
  }
  for (const image of all("img[data-figure]", side)) if (figures[image.dataset.figure]) image.src = figures[image.dataset.figure];
}

function reveal(redrawn) {
  zoom();
  const place = one(".chosen", stage) ?? one(".named", stage) ?? one("a.lit", stage) ?? (redrawn && one(".card", stage));
  const scroller = one(".canvas, .sheet", stage);
  if (!place) return;
  const at = place.getBoundingClientRect(), room = scroller.getBoundingClientRect();
  if (at.top < room.top || at.bottom > room.bottom || at.left < room.left || at.right > room.right) {
    place.scrollIntoView({ block: "center", inline: "center" });
  }
}

// The server can only estimate how wide a line is in the reader's font.
function squeeze() {
  const room = (text) => text.parentNode.width.baseVal.value - text.x.baseVal[0].value - 3;
  for (const text of all(".words text", stage).filter((text) => text.getComputedTextLength() > room(text))) {
    text.setAttribute("textLength", room(text));
    text.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
}

// Zoom and pan

let scale = null; // null fits the window, as far as the text stays legible

function zoom(key) {
  const canvas = one(".canvas", stage), graph = one(".graph", stage);
  if (!graph) return;
  const { width, height } = graph.viewBox.baseVal;
  const fit = Math.min(1.15, (canvas.offsetWidth - 2) / width, (canvas.offsetHeight - 2) / height);
  const before = graph.getBoundingClientRect().width / width;
  if (key) scale = key === "0" ? fit : Math.min(2.5, Math.max(Math.min(fit, 0.3), before * (key === "-" ? 0.85 : 1 / 0.85)));
  const after = scale ?? Math.max(fit, LEGIBLE);
  const centre = [canvas.scrollLeft + canvas.clientWidth / 2, canvas.scrollTop + canvas.clientHeight / 2];
  graph.style.width = `${width * after}px`;
  graph.style.height = `${height * after}px`;
  if (key) canvas.scrollTo(centre[0] * after / before - canvas.clientWidth / 2, centre[1] * after / before - canvas.clientHeight / 2);
}

stage.addEventListener("wheel", (event) => {
  if (!event.ctrlKey || !one(".graph", stage)) return;
  event.preventDefault();
  zoom(event.deltaY > 0 ? "-" : "+");
}, { passive: false });

let dragged = 0; // pixels since the button went down; a drag that ends on a card is no click

stage.addEventListener("pointerdown", () => (dragged = 0));
stage.addEventListener("dragstart", (event) => event.preventDefault());
stage.addEventListener("pointermove", (event) => {
  const canvas = event.target.closest(".canvas");
  if (!canvas || event.buttons !== 1 || event.pointerType !== "mouse") return;
  dragged += Math.hypot(event.movementX, event.movementY);
  canvas.scrollBy(-event.movementX, -event.movementY);
});

// Keys and clicks

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// To the nearest place that lies that way; one that is off to a side counts as further.
function move([dx, dy]) {
  const from = document.activeElement.closest(PLACES), places = all(PLACES, stage);
  if (!from) return (one(".chosen", stage) ?? one("a.lit", stage) ?? places[0])?.focus();
  if (from.matches(".step")) return places[places.indexOf(from) + dx + dy]?.focus();
  const centre = (place) => {
    const { x, y, width, height } = (one(".halo", place) ?? place).getBoundingClientRect();
    return [x + width / 2, y + height / 2];
  };
  const [x0, y0] = centre(from);
  const distance = (place) => {
    const [x, y] = centre(place), ahead = (x - x0) * dx + (y - y0) * dy;
    return ahead > 4 ? ahead + 0.4 * Math.abs((x - x0) * dy) + 3 * Math.abs((y - y0) * dx) : Infinity;
  };
  places.filter((place) => distance(place) < Infinity).sort((a, b) => distance(a) - distance(b))[0]?.focus();
}

function back() {
  const large = one(".large"), open = ["whatif", "entry", "q"].find((name) => address().has(name));
  if (large) large.classList.remove("large");
  else if (open) go(addressWith({ [open]: "" }));
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target === box) {
    if (key === "Escape") box.blur();
    return;
  }
  if (key === "/") box.focus(), box.select();
  else if (key === "Escape") back();
  else if (key === "d") (side.contains(target) ? one(".chosen", stage) ?? one(PLACES, stage) : side)?.focus();
  else if (key === "w" && one(".suppose")) go(addressWith({ whatif: address().has("whatif") ? "" : "1" }));
  else if (["1", "2", "3"].includes(key)) all("#views a")[key - 1].click();
  else if (["+", "=", "-", "0"].includes(key)) zoom(key);
  else if (key in ARROWS && !side.contains(target) && one(PLACES, stage)) move(ARROWS[key]);
  else return;
  event.preventDefault();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href][data-changes]"), button = event.target.closest("button");
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    if (!(event.detail && dragged > 6 && stage.contains(link))) go(link.getAttribute("href"));
  } else if (button?.dataset.zoom) zoom(button.dataset.zoom);
  else button?.classList.toggle("large");
});

one("form").addEventListener("submit", (event) => {
  event.preventDefault();
  // With no view named, the one that suits the answer is shown.
  go(addressWith({ q: box.value.trim(), entry: "", whatif: "", ...(box.value.trim() && { view: "" }) }));
});

// Following the ARA

function pulse(alive) {
  const light = one("#pulse"), words = alive ? "live" : "not connected";
  light.classList.toggle("lost", !alive);
  if (light.textContent !== words) light.textContent = words;
}

async function follow() {
  if (!document.hidden && !waiting) {
    try {
      const reply = await fetch("version"), version = await reply.text();
      pulse(reply.ok);
      if (version !== stage.dataset.version && !waiting) await show({ following: true });
    } catch {
      pulse(false);
    }
  }
  setTimeout(follow, POLL_MS);
}

window.addEventListener("popstate", () => show());
window.addEventListener("resize", () => zoom());
if (served) {
  mark(JSON.parse(stage.dataset.lit));
  squeeze();
  reveal(true);
  setTimeout(follow, POLL_MS);
} else show().then(squeeze);
