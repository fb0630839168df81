// Which rows are shown, and moving among them.

import { button, byId, el, fill } from "./dom.js";
import { counted, exact } from "./format.js";
import { rows, rowsById, showOnly } from "./timeline.js";

/** @import { Row } from "./row.js" */

/** @type {Record<string, string[]>} */
const GROUPS = {
  Prompts: ["prompt"],
  Model: ["model"],
  Tools: ["tool"],
  Diffs: ["files"],
  Commands: ["command"],
  Network: ["request"],
  Refusals: ["refusal"],
  Checks: ["nudge", "check", "hook"],
  Context: ["notice", "context", "undo"],
  Agents: ["agent"],
};
/** Opening more at once would stall the page. */
const MOST_OPENED = 200;

const query = /** @type {HTMLInputElement} */ (byId("query"));
const slow = /** @type {HTMLSelectElement} */ (byId("slow"));
export const turnChoice = /** @type {HTMLSelectElement} */ (byId("turn"));
/** @type {((row: Row) => boolean) | undefined} What was picked in a panel. */
let picked;

const pickedChip = toggle("picked", () => (picked = undefined));
const problemsChip = toggle("problems");
const groupChips = Object.entries(GROUPS).map(([name, kinds]) => ({ name, kinds, chip: toggle(kinds[0]) }));

/**
 * @param {string} className
 * @param {() => void} [act]
 */
function toggle(className, act) {
  const chip = button(() => {
    chip.ariaPressed = String(!isPressed(chip));
    act?.();
    refilter();
  });
  return byId("groups").appendChild(Object.assign(chip, { className, ariaPressed: "false" }));
}

/** @param {HTMLElement} chip */
export function isPressed(chip) {
  return chip.ariaPressed === "true";
}

/**
 * @param {HTMLElement} chip
 * @param {string} name
 * @param {(row: Row) => boolean} isCounted
 */
function labelChip(chip, name, isCounted) {
  const count = rows.filter((row) => isCounted(row) && isInTurn(row.span)).length;
  fill(chip, [name, " ", el("span", "quiet", exact(count))]).hidden = count === 0 && !isPressed(chip);
}

/** @param {{ turn: number | null }} item */
export function isInTurn({ turn }) {
  return !turnChoice.value || turn === Number(turnChoice.value);
}

export function applyFilters() {
  const terms = query.value.toLowerCase().match(/\S+/g) ?? [];
  const kinds = groupChips.flatMap(({ chip, kinds }) => (isPressed(chip) ? kinds : []));
  const [least, onlyProblems] = [Number(slow.value), isPressed(problemsChip)];
  showOnly(
    (row) =>
      isInTurn(row.span) &&
      (kinds.length === 0 || kinds.includes(row.span.kind)) &&
      (!onlyProblems || row.isProblem) &&
      (row.span.duration_ms ?? 0) >= least &&
      (picked?.(row) ?? true) &&
      row.has(terms),
  );
  labelChip(problemsChip, "Problems", (row) => row.isProblem);
  groupChips.forEach(({ chip, name, kinds }) => labelChip(chip, name, (row) => kinds.includes(row.span.kind)));
  pickedChip.hidden = !picked;
  const shown = shownRows().length;
  const count = (shown < rows.length ? `${exact(shown)} of ` : "") + counted(rows.length, "row");
  // A screen reader would repeat it.
  if (byId("count").textContent !== count) fill(byId("count"), [count]);
  byId("nothing").hidden = shown > 0;
  byId("clear").hidden = !(terms.length || kinds.length || least || onlyProblems || picked || turnChoice.value);
}

/** Starts at the first match, if the reader was further down. */
function refilter() {
  applyFilters();
  if (byId("timeline").getBoundingClientRect().top < 0) byId("timeline").scrollIntoView();
}

function shownRows() {
  return rows.filter((row) => !row.element.hidden);
}

/** All but the turn, which the panels go by too. */
function reset() {
  [query.value, slow.value, picked] = ["", "", undefined];
  for (const chip of byId("groups").children) chip.ariaPressed = "false";
}

function clearFilters() {
  const current = currentRow();
  reset();
  turnChoice.value = "";
  turnChoice.dispatchEvent(new Event("change"));
  if (current) goTo(current, "center");
}

/**
 * @param {string} name
 * @param {(row: Row) => boolean} isPicked
 */
export function pick(name, isPicked) {
  reset();
  picked = isPicked;
  fill(pickedChip, [el("bdi", "", name), " ×"]).ariaPressed = "true";
  applyFilters();
  shownRows()
    .slice(0, 1)
    .forEach((first) => goTo(first, "nearest"));
  byId("timeline").scrollIntoView();
}

/** @param {string} id */
export function reveal(id) {
  const row = rowsById.get(id);
  if (!row) return;
  if (row.element.hidden) {
    reset();
    applyFilters();
  }
  row.open();
  goTo(row, "center");
}

export function openShown() {
  for (const row of shownRows().slice(0, MOST_OPENED)) row.open();
}

function currentRow() {
  const element = document.activeElement?.closest(".row");
  return rows.find((row) => row.element === element);
}

/**
 * @param {Row} row
 * @param {ScrollLogicalPosition} block
 */
function goTo(row, block) {
  row.draw();
  row.summary.focus({ preventScroll: true });
  row.summary.scrollIntoView({ block });
}

/**
 * @param {1 | -1} direction
 * @param {(row: Row) => boolean} isStop
 */
function step(direction, isStop = () => true) {
  const [current, ordered] = [currentRow(), direction > 0 ? shownRows() : shownRows().reverse()];
  const next = ordered.slice(current ? ordered.indexOf(current) + 1 : 0).find(isStop);
  if (next) goTo(next, "nearest");
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  "/": () => query.select(),
  j: () => step(1),
  k: () => step(-1),
  n: () => step(1, (row) => row.isProblem),
  p: () => step(-1, (row) => row.isProblem),
  Escape: clearFilters,
};

onkeydown = (event) => {
  const tag = /** @type {Element} */ (event.target).localName;
  const alias = { summary: { ArrowDown: "j", ArrowUp: "k" }, input: { ArrowDown: "j", Enter: "j" } }[tag];
  const aliased = /** @type {Record<string, string> | undefined} */ (alias)?.[event.key];
  const isTyping = (tag === "input" || tag === "select") && !aliased && event.key !== "Escape";
  const act = KEYS[aliased ?? event.key];
  if (!act || isTyping || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act();
};
query.oninput = slow.onchange = turnChoice.onchange = refilter;
byId("clear").onclick = clearFilters;
byId("expand").onclick = openShown;
byId("collapse").onclick = () => rows.forEach((row) => (row.element.open = false));
