// The waterfall: a section for each turn, on its own scale, so that the time between turns takes no room.

import { byId, el, fill, sized } from "./dom.js";
import { compact, dollars, duration, joined, moment, words } from "./format.js";
import { Row } from "./row.js";

/** @import { Finding, Outline, Span, Turn } from "./trace" */

/** The browser lays out only the batches that are in sight. */
const BATCH_ROWS = 100;
/** Later rows are drawn as they come near. These are there for the browser's own search. */
const EAGER_ROWS = 500;

/** @type {Map<string, Row>} */
export const rowsById = new Map();
/** @type {Row[]} In the order shown. */
export const rows = [];
/** @type {Map<string, { element: HTMLElement, head: HTMLElement, batches: HTMLElement }>} */
const sections = new Map();
/** @type {Set<Element | null>} */
const nearBatches = new Set();
const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) nearBatches[isIntersecting ? "add" : "delete"](target);
    drawNear();
  },
  { rootMargin: "150%" },
);

/**
 * Changes only what differs from the last time. New rows are blank until `showOnly` has judged them.
 * @param {Outline} trace
 * @param {Span[]} spans
 */
export function drawTimeline(trace, spans) {
  const ids = new Set(spans.map((span) => span.id));
  for (const [id, row] of rowsById) {
    if (ids.has(id)) continue;
    row.element.remove();
    rowsById.delete(id);
  }
  /** @type {Map<string, Finding[]>} */
  const findings = new Map();
  for (const finding of trace.findings) {
    finding.spans.forEach((id) => findings.set(id, [...(findings.get(id) ?? []), finding]));
  }
  const children = Map.groupBy(spans, (span) => (span.parent !== null && ids.has(span.parent) ? span.parent : null));
  /** @type {(span: Span, depth: number) => { span: Span, depth: number }[]} */
  const tree = (span, depth) => [
    { span, depth },
    ...(children.get(span.id) ?? []).flatMap((child) => tree(child, depth + 1)),
  ];
  const turns = new Map(trace.turns.map((turn) => [turn.number, turn]));
  let lastTurn = 0;
  const sectionOf = (/** @type {Span} */ span) =>
    span.turn === null ? `after ${lastTurn}` : `${(lastTurn = span.turn)}`;

  rows.length = 0;
  for (const [key, roots] of Map.groupBy(children.get(null) ?? [], sectionOf)) {
    const [turn, members] = [turns.get(Number(key)), roots.flatMap((root) => tree(root, 0))];
    const origin = Math.min(turn?.start_ms ?? Infinity, roots[0].start_ms);
    const end = members.reduce((end, { span }) => Math.max(end, span.start_ms + (span.duration_ms ?? 0)), origin);
    const total = Math.max(end - origin, turn?.duration_ms ?? 0, 1);
    const { element, head, batches } = section(key);
    fill(head, heading(turn, origin, total));
    sized(element, { total });
    /** @type {Element | null} */
    let previous = null;
    for (const { span, depth } of members) {
      const row = rowsById.get(span.id) ?? new Row(span);
      row.update(span, findings.get(span.id) ?? [], depth, origin);
      place(row.element, previous, batches);
      rowsById.set(span.id, row);
      rows.push(row);
      previous = row.element;
    }
  }
}

function drawNear() {
  rows.forEach((row, index) => {
    if (index < EAGER_ROWS || (!row.element.hidden && nearBatches.has(row.element.parentElement))) row.draw();
  });
}

/** @param {(row: Row) => boolean} isWanted */
export function showOnly(isWanted) {
  /** @type {Map<Element | null, number>} */
  const shown = new Map();
  for (const row of rows) {
    const [isShown, batch] = [isWanted(row), row.element.parentElement];
    if (row.element.hidden === isShown) row.element.hidden = !isShown;
    if (isShown) shown.set(batch, (shown.get(batch) ?? 0) + 1);
  }
  for (const { element, batches } of sections.values()) {
    const all = /** @type {HTMLElement[]} */ ([...batches.children]);
    all.forEach((batch) => (sized(batch, { rows: shown.get(batch) ?? 0 }).hidden = !shown.has(batch)));
    element.hidden = all.every((batch) => batch.hidden);
  }
  drawNear();
}

/** @param {string} key */
function section(key) {
  let found = sections.get(key);
  if (!found) {
    const [head, batches] = [el("div", "head"), el("div")];
    found = { element: byId("timeline").appendChild(el("section", "turn", head, batches)), head, batches };
    sections.set(key, found);
  }
  return found;
}

/**
 * Leaves alone a row that is in its place, since moving it would lose its focus.
 * @param {Element} row
 * @param {Element | null} previous
 * @param {Element} batches
 */
function place(row, previous, batches) {
  const before = row.previousElementSibling ?? row.parentElement?.previousElementSibling?.lastElementChild ?? null;
  if (before === previous && row.parentElement?.parentElement === batches) return;
  const batch = previous?.parentElement;
  if (!previous || !batch) batches.prepend(newBatch(row));
  else if (previous.nextSibling || batch.childElementCount < BATCH_ROWS) previous.after(row);
  else batch.after(newBatch(row));
}

/** @param {Element} row */
function newBatch(row) {
  const batch = el("div", "batch", row);
  watcher.observe(batch);
  return batch;
}

/**
 * @param {Turn | undefined} turn
 * @param {number} origin
 * @param {number} total
 */
function heading(turn, origin, total) {
  const axis = el("span", "axis", ...["0", duration(total / 2), duration(total)].map((tick) => el("span", "", tick)));
  if (!turn) return [el("div", "", el("h3", "", "Between turns"), el("span", "quiet", moment(origin))), axis];
  const { input, output, cost } = turn.totals;
  const ending = joined(words(turn.status ?? turn.state), turn.limit && words(turn.limit));
  const about = joined(
    moment(origin),
    turn.model,
    `${compact(input + output)} tokens`,
    cost !== null && dollars(cost),
    turn.inherited && "from before the fork",
  );
  const title = [el("h3", "", `Turn ${turn.number}`), el("span", `badge ${turn.state}`, ending)];
  return [
    el("div", "", ...title, el("span", "quiet", about)),
    axis,
    turn.error && el("p", "error", turn.error.message),
  ];
}
