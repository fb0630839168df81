// Draws the trace that came with the page and, if there is a server, whatever it has to add.

import { byId, fill } from "./dom.js";
import { applyFilters, isPressed, turnChoice } from "./filters.js";
import { drawOverview } from "./overview.js";
import { drawTimeline, rowsById } from "./timeline.js";

/** @import { Span, Update } from "./trace" */

const POLL_MS = 500;
/** The rest after an update, as a multiple of what it took, so that watching a long session does not slow it. */
const REST = 4;

const isLive = document.body.dataset.kind === "live";
const tail = byId("tail");
/** @type {Update} */
let latest = JSON.parse(byId("data").textContent);
/** @type {Span[]} */
let allSpans = [];

function draw() {
  allSpans = latest.spans.flatMap((span) => (typeof span === "string" ? (rowsById.get(span)?.span ?? []) : span));
  drawTimeline(latest.trace, allSpans);
  drawOverview(latest.trace, allSpans);
  applyFilters();
}

/** Draws without moving what the reader is looking at. */
function redraw() {
  const below = byId("filters").getBoundingClientRect().bottom;
  const anchor = scrollY > 0 ? document.elementFromPoint(innerWidth / 2, below + 80)?.closest(".row, .turn") : null;
  const top = anchor?.getBoundingClientRect().top ?? 0;
  draw();
  if (isPressed(tail)) scrollTo(0, document.body.scrollHeight);
  else if (anchor?.checkVisibility()) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

/** @param {string} [problem] */
function showStatus(problem) {
  const { running } = latest.trace;
  const usual = isLive ? (running ? "Running" : "Not running") : running ? "Saved while running" : "";
  const [status, text] = [byId("status"), problem ?? usual];
  status.className = `badge ${problem ? "failed" : running ? "running" : ""}`;
  if (status.textContent !== text) fill(status, [text]);
}

async function poll() {
  const response = await fetch(`since/${latest.edition}`);
  if (!response.ok) return showStatus(await response.text());
  if (response.status === 200) {
    latest = await response.json();
    redraw();
  }
  showStatus();
}

async function follow() {
  const began = performance.now();
  if (!document.hidden) await poll().catch(() => showStatus("The server has stopped"));
  setTimeout(follow, Math.max(POLL_MS, Math.min(REST * (performance.now() - began), 10_000)));
}

let lastScrollY = 0;
onscroll = () => {
  const isAtEnd = scrollY + innerHeight >= document.body.scrollHeight - 2;
  if (scrollY < lastScrollY && !isAtEnd) tail.ariaPressed = "false";
  lastScrollY = scrollY;
};
tail.hidden = !isLive;
tail.onclick = () => {
  tail.ariaPressed = String(!isPressed(tail));
  redraw();
};
turnChoice.addEventListener("change", () => drawOverview(latest.trace, allSpans));
// What sticks below the filters needs their height, which changes as they wrap.
new ResizeObserver(() => {
  byId("timeline").style.setProperty("--filters", `${byId("filters").offsetHeight}px`);
}).observe(byId("filters"));

byId("data").remove();
draw();
showStatus();
if (isLive) setTimeout(follow, POLL_MS);
