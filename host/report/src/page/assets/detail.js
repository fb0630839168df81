// What an open row shows.

import { button, el, fill } from "./dom.js";
import { changedLines, dollars, duration, exact, moment, words } from "./format.js";

/** @import { ChangedFile, Span } from "./trace" */

/** More than this waits for a click, since laying it out takes a noticeable time. */
const FIRST_CHARACTERS = 20_000;
/** The row, or a block of its own, shows these fields. Any other is a fact. */
const SHOWN_ELSEWHERE = new Set(
  "id parent turn start_ms state title kind name text reasoning error arguments result files usage".split(" "),
);

/** @param {Span} span */
export function detail(span) {
  return [facts(span), ...blocks(span)];
}

/** @param {ChangedFile[]} files */
export function lineCounts(files) {
  const { added, removed } = changedLines(files);
  return el("span", "lines", el("ins", "", `+${exact(added)}`), " ", el("del", "", `−${exact(removed)}`));
}

/** @param {Span} span */
function facts(span) {
  const fields = Object.entries({ began: moment(span.start_ms), ...span, ...(span.kind === "model" && span.usage) });
  const known = fields.filter(([name, value]) => !SHOWN_ELSEWHERE.has(name) && value !== null);
  return el("dl", "facts", ...known.map(([name, value]) => fact(name, value)));
}

/**
 * @param {string} name
 * @param {unknown} value
 */
function fact(name, value) {
  if (name === "images" && value === 0) return null;
  const figure = name.endsWith("_ms") ? duration : name === "cost" ? dollars : exact;
  const plain = typeof value === "boolean" ? (value ? "yes" : "no") : String(value);
  const shown = typeof value === "number" ? figure(value) : plain;
  return el("div", "", el("dt", "", words(name.replace(/_ms$/, ""))), el("dd", "", shown));
}

/** @param {Span} span */
function blocks(span) {
  switch (span.kind) {
    case "model":
      return [
        block("Reasoning", span.reasoning, "prose quiet"),
        block("Reply", span.text, "prose"),
        block("Error", span.error),
      ];
    case "tool":
      return [toolArguments(span.arguments), block("Result", span.result)];
    case "files":
      return span.files.map(changedFile);
    default:
      return "text" in span ? [block("Text", span.text, span.kind === "prompt" ? "prose" : "")] : [];
  }
}

/**
 * Each by itself, so that code reads as code.
 * @param {string} json
 */
function toolArguments(json) {
  let parsed;
  try {
    parsed = JSON.parse(json);
  } catch {
    return block("Arguments", json);
  }
  if (parsed === null || Object.getPrototypeOf(parsed) !== Object.prototype) return block("Arguments", json);
  const pairs = Object.entries(parsed).flatMap(([name, value]) => [
    el("dt", "", name),
    el("dd", "", clipped(el("pre"), typeof value === "string" ? value : JSON.stringify(value, null, 2), plainText)),
  ]);
  return pairs.length > 0 && el("div", "", el("h4", "", "Arguments"), fill(el("dl", "arguments"), pairs));
}

/**
 * @param {string} heading
 * @param {string | null} text
 */
function block(heading, text, className = "") {
  return text && el("div", "", el("h4", "", heading), clipped(el("pre", className), text, plainText));
}

/** @param {string} text */
function plainText(text) {
  return [text.replaceAll("\r\n", "\n")];
}

/**
 * @param {HTMLElement} box
 * @param {string} text
 * @param {(text: string) => (Node | string)[]} render
 */
function clipped(box, text, render) {
  if (text.length <= FIRST_CHARACTERS) return fill(box, render(text));
  const showAll = () => fill(Object.assign(box, { tabIndex: 0 }), render(text)).focus({ preventScroll: true });
  const more = button(showAll, `Show all ${exact(text.length)} characters`);
  return fill(box, [...render(text.slice(0, FIRST_CHARACTERS)), more]);
}

/** @param {ChangedFile} file */
function changedFile(file) {
  const heading = el("h4", "path", el("bdi", "", file.path), el("span", "quiet", file.change), lineCounts([file]));
  const content = file.diff ? clipped(el("pre", "diff"), file.diff, diffLines) : el("p", "quiet", file.no_diff);
  return el("div", "", heading, content);
}

/** @param {string} diff */
function diffLines(diff) {
  let [before, after] = [0, 0];
  const lines = diff.replace(/\n$/, "").split("\n");
  return lines.map((text) => {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    const kind = { "+": "added", "-": "removed", " ": "kept" }[text.charAt(0)] ?? "hunk";
    const line = el("div", kind, el("span", "", text));
    if (kind === "kept" || kind === "removed") line.dataset.before = String(before++);
    if (kind === "kept" || kind === "added") line.dataset.after = String(after++);
    return line;
  });
}
