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
  if (next.get("test") !== next.get("entry")) next.delete("test");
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

const folded = (text) => text.toLowerCase().replace(/\s+/g, " ").trim();
const withoutPadding = (id) => folded(id).replace(/(?<!\d)0+(?=\d)/g, "");

// The entries that hold every word and quoted phrase: first the one with that id, then those with all in the title.
function search(text) {
  const terms = [...text.matchAll(/["“”]([^"“”]*)["“”]|[^\s"“”]+/g)].map((match) => folded(match[1] ?? match[0])).filter(Boolean);
  if (!terms.length) return null;
  const id = withoutPadding(terms.join(" "));
  const holdsAll = (text) => terms.every((term) => text.includes(term));
  const byId = [], byTitle = [], byText = [];
  for (const [key, template] of held) {
    const texts = [key, ...all("[data-own]", template.content).map((part) => part.textContent)].map(folded);
    if (withoutPadding(key) === id) byId.push([key, template]);
    else if (holdsAll(texts[1])) byTitle.push([key, template]);
    else if (holdsAll(texts.join("\n"))) byText.push([key, template]);
  }
  return [...byId, ...byTitle, ...byText];
}

function fromFile() {
  const asked = address(), found = search(asked.get("q") ?? ""), entry = asked.get("entry");
  const view = templateOf(asked.get("view")) ? asked.get("view") : viewOf(found?.map(([key]) => key) ?? [entry]);
  const panel = entry ? held.get(entry) ?? one("#absent") : found ? listOf(found) : one("#overview");
  return { view, lit: found?.map(([key]) => key), stage: templateOf(view).innerHTML, side: panel.innerHTML };
}

function listOf(found) {
  const panel = one("#found").cloneNode(true), heading = one("h1", panel.content);
  const first = found.length > MOST_FOUND ? `; the first ${MOST_FOUND}` : "";
  heading.textContent = `${found.length || "No"} ${found.length === 1 ? "entry" : "entries"}${heading.dataset.among}${first}`;
  for (const [, template] of found.slice(0, MOST_FOUND)) {
    const row = document.createElement("li");
    row.append(one("article > template", template.content).content.cloneNode(true));
    one("ul", panel.content).append(row);
  }
  return panel;
}

// The reader's place in the stage or the panel: how far it is scrolled, and what is unfolded

const scrollerOf = (part) => one(".canvas, .sheet", part) ?? part;

// Each is known by its heading, since a change to the ARA may put a new one before it.
function foldsOf(part) {
  const seen = new Map();
  return all("details", part).map((details) => {
    const heading = one("summary", details).textContent.replace(/[\d,]+/g, "");
    seen.set(heading, (seen.get(heading) ?? 0) + 1);
    return [`${heading} ${seen.get(heading)}`, details];
  });
}

function placeIn(part) {
  const { scrollLeft, scrollTop } = scrollerOf(part);
  return { scrollLeft, scrollTop, open: new Map(foldsOf(part).map(([name, details]) => [name, details.open])) };
}

function returnTo(part, place) {
  for (const [name, details] of foldsOf(part)) details.open = place.open.get(name) ?? details.open;
  scrollerOf(part).scrollTo(place.scrollLeft, place.scrollTop);
}

const chosenKey = () => one("[data-chosen]", side)?.dataset.chosen;
const panelName = () => JSON.stringify([address().get("ara"), chosenKey(), chosenKey() ? null : address().get("q")]);
const panelPlaces = new Map(), stagePlaces = new Map(); // by panelName, and by address
let shownPanel = panelName(), shownAddress = location.href;

// Showing it

const shown = new Map([[stage, stage.innerHTML], [side, side.innerHTML]]);
let turn = 0, waiting = false;

// `following` is for a change in the ARA, and `returning` for the browser's Back and Forward.
async function show({ following = false, returning = false } = {}) {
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
  panelPlaces.set(shownPanel, placeIn(side));
  stagePlaces.set(shownAddress, { ...placeIn(stage), scale });
  const wasSupposing = document.body.classList.contains("supposing");
  const wasTested = one(".tested") !== null;
  const redrawn = replace(stage, page.stage);
  replace(side, page.side);
  stage.dataset.view = page.view;
  if (served) {
    stage.dataset.version = page.version;
    document.title = page.title;
    one("#name").innerHTML = page.name;
  }
  if (!following) box.value = address().get("q") ?? "";
  mark(page.lit);

  const stagePlace = (following || returning) && stagePlaces.get(location.href);
  if (stagePlace) {
    scale = stagePlace.scale;
    zoom();
    returnTo(stage, stagePlace);
  } else {
    if (redrawn) scale = null;
    reveal(redrawn);
  }
  // An entry that is chosen afresh opens at its top. A list opens where it was left.
  const keepsPlace = following || returning || panelName() === shownPanel || !chosenKey();
  const panelPlace = keepsPlace && panelPlaces.get(panelName());
  if (panelPlace) returnTo(side, panelPlace);
  if (!wasTested && !returning) revealInPanel(".tested");
  if (!wasSupposing) revealInPanel(".supposing .falls");
  shownPanel = panelName();
  shownAddress = location.href;
}

// What did not change is left alone.
function replace(part, html) {
  if (shown.get(part) === html) return false;
  const focused = part.contains(document.activeElement) ? document.activeElement : null;
  shown.set(part, html);
  part.innerHTML = html;
  if (part === stage) zoom(), squeeze();
  scrollerOf(part).scrollTo(0, 0);
  if (focused) {
    const again = all("a[data-key]", part).find((link) => link.dataset.key === focused.dataset.key);
    // On the stage, the arrows find their own way back in.
    (again ?? (part === side ? side : null))?.focus({ preventScroll: true });
  }
  return true;
}

function mark(answered) {
  const chosen = chosenKey();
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

// Brings what was asked about into view, with the nearest place that is lit. If both don't fit, the lit one wins.
function reveal(redrawn) {
  zoom();
  const chosen = one(".chosen", stage);
  const subject = chosen ?? one(".named", stage) ?? one("a.lit", stage) ?? (redrawn && one(".card", stage));
  if (!subject) return;
  const scroller = scrollerOf(stage), { left, top } = scroller.getBoundingClientRect();
  const { clientWidth: width, clientHeight: height } = scroller;
  const boxOf = (place) => (one(".halo", place) ?? place).getBoundingClientRect();
  const both = (a, b) => {
    const x = Math.min(a.left, b.left), y = Math.min(a.top, b.top);
    return new DOMRect(x, y, Math.max(a.right, b.right) - x, Math.max(a.bottom, b.bottom) - y);
  };
  const overflow = (box) => Math.max(box.width / width, box.height / height);
  let wanted = boxOf(subject);
  if (!chosen || document.body.classList.contains("supposing")) {
    const [nearest] = all("a.lit", stage).map(boxOf).sort((a, b) => overflow(both(wanted, a)) - overflow(both(wanted, b)));
    if (nearest) wanted = overflow(both(wanted, nearest)) <= 1 ? both(wanted, nearest) : nearest;
  }
  if (wanted.top < top || wanted.bottom > top + height || wanted.left < left || wanted.right > left + width) {
    scroller.scrollBy(wanted.left + wanted.width / 2 - left - width / 2, wanted.top + wanted.height / 2 - top - height / 2);
  }
}

// Scrolls the panel no further than is needed to show what a button gave, or its start if it is long.
function revealInPanel(selector) {
  const part = one(selector);
  if (!part) return;
  const at = part.getBoundingClientRect(), room = side.getBoundingClientRect(), margin = 8;
  side.scrollBy(0, Math.min(at.top - room.top - margin, Math.max(0, at.bottom - room.bottom + margin)));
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
  const large = one(".large"), open = ["whatif", "test", "entry", "q"].find((name) => address().has(name));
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

window.addEventListener("popstate", () => show({ returning: true }));
window.addEventListener("resize", () => zoom());
if (served) {
  mark(JSON.parse(stage.dataset.lit));
  squeeze();
  reveal(true);
  revealInPanel(".supposing .falls, .tested");
  setTimeout(follow, POLL_MS);
} else show().then(squeeze);
