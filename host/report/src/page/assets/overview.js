// All that is above the waterfall. It is of the whole session, or of the chosen turn.

import { lineCounts } from "./detail.js";
import { button, byId, el, fill, refill, sized, spelledOut } from "./dom.js";
import { isInTurn, openShown, pick, turnChoice } from "./filters.js";
import { compact, counted, dollars, duration, exact, joined, moment, words } from "./format.js";
import { drawPlots } from "./plots.js";

/** @import { Finding, Outline, Span, Totals, Turn } from "./trace" */

/**
 * @param {Outline} trace
 * @param {Span[]} allSpans
 */
export function drawOverview(trace, allSpans) {
  const { id, title, workspace, model, created } = trace.session;
  document.title = spelledOut(`${title || id} · Reeve trace`);
  fill(byId("title"), [title || id]);
  fill(byId("about"), [joined(id, model, workspace, moment(new Date(created)))]);
  for (const { number } of trace.turns.slice(turnChoice.length - 1)) {
    turnChoice.add(new Option(`Turn ${number}`, String(number)));
  }
  const [turns, spans] = [trace.turns.filter(({ number }) => isInTurn({ turn: number })), allSpans.filter(isInTurn)];
  refill(byId("totals"), tiles(turnChoice.value ? turns[0].totals : trace.totals, turns));
  drawPlots(spans.filter((span) => span.kind === "model"));
  refill(byId("times"), timeItems(spans));
  refill(byId("findings"), trace.findings.filter(isInTurn).map(findingItem));
  refill(byId("files"), fileItems(spans));
}

/**
 * @param {Totals} totals
 * @param {Turn[]} turns
 */
function tiles(totals, turns) {
  const some = (/** @type {number} */ count, /** @type {string} */ what) => count > 0 && `${exact(count)} ${what}`;
  const time = turns.reduce((sum, turn) => sum + turn.duration_ms, 0);
  const share = totals.cache_share === null ? "–" : `${Math.round(totals.cache_share * 100)}%`;
  /** @type {[string, string, string | false][]} */
  const figures = [
    ["Time", duration(time), turnChoice.value ? `turn ${turnChoice.value}` : counted(turns.length, "turn")],
    ["Requests", exact(totals.requests), some(totals.failed_requests, "failed")],
    [
      "Tool calls",
      exact(totals.tool_calls),
      joined(some(totals.failed_tool_calls, "failed"), some(totals.refusals, "refused")),
    ],
    ["Tokens", compact(totals.input + totals.output), `${compact(totals.input)} in · ${compact(totals.output)} out`],
    ["Cache share", share, `${compact(totals.cached)} cached`],
    ["Cost", totals.cost === null ? "–" : dollars(totals.cost), some(totals.unpriced_requests, "without a price")],
  ];
  return figures.map(([name, value, note]) =>
    el("div", "", el("dt", "", name), el("dd", "", value), el("dd", "", note)),
  );
}

/** @param {Span[]} spans */
function timeItems(spans) {
  const spender = (/** @type {Span} */ span) => (span.kind === "tool" ? span.name : span.kind);
  const timed = spans.filter((span) => ["model", "tool", "check"].includes(span.kind) && span.duration_ms !== null);
  const sums = [...Map.groupBy(timed, spender)].map(([name, own]) => {
    return { name, own, ms: own.reduce((sum, span) => sum + (span.duration_ms ?? 0), 0) };
  });
  sums.sort((left, right) => right.ms - left.ms);
  return sums.map(({ name, own, ms }) => {
    const meter = el("span", `meter ${own[0].kind}`, sized(el("i"), { share: ms / (sums[0].ms || 1) }));
    const show = () => pick(name, (row) => spender(row.span) === name);
    return el(
      "li",
      "",
      button(
        show,
        el("bdi", "", name),
        meter,
        el("span", "quiet", `${exact(own.length)}×`),
        el("span", "time", duration(ms)),
      ),
    );
  });
}

/** @param {Finding} finding */
function findingItem({ kind, turn, message, spans }) {
  const ids = new Set(spans);
  const show = () => pick(words(kind), (row) => ids.has(row.span.id));
  const parts = [el("span", "badge finding", words(kind)), el("span", "message", message)];
  const item = el("li", "", button(show, ...parts, turn !== null && el("span", "quiet", `turn ${turn}`)));
  // So that it counts as changed when only its spans have.
  item.dataset.spans = spans.join();
  return item;
}

/** @param {Span[]} spans */
function fileItems(spans) {
  const changes = spans.flatMap((span) => (span.kind === "files" && span.state === "ok" ? span.files : []));
  return [...Map.groupBy(changes, (file) => file.path)].map(([path, files]) => {
    const show = () => {
      pick(path, ({ span }) => span.kind === "files" && span.files.some((file) => file.path === path));
      openShown();
    };
    return el("li", "", button(show, el("bdi", "", path), lineCounts(files)));
  });
}
