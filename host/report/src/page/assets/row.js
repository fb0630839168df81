// One span in the waterfall. Its element lasts for as long as the page, and so do its focus and whether it is open.

import { detail, lineCounts } from "./detail.js";
import { el, fill, sized } from "./dom.js";
import { compact, duration, words } from "./format.js";

/** @import { Finding, Span } from "./trace" */

export class Row {
  summary = el("summary");
  element = el("details", "", this.summary);
  /** @type {Finding[]} */
  findings = [];
  /** @type {HTMLElement | undefined} */
  #body;
  /** @type {string | undefined} */
  #searchable;
  #inputs = "";
  #place = { depth: 0, origin: 0 };
  #isDrawn = false;

  /** @param {Span} span */
  constructor(span) {
    this.span = span;
    this.element.ontoggle = () => this.#drawBody();
  }

  get isProblem() {
    const { state, kind } = this.span;
    return state === "failed" || state === "interrupted" || kind === "refusal" || this.findings.length > 0;
  }

  /** @param {string[]} terms in lower case */
  has(terms) {
    return terms.every((term) => (this.#searchable ??= textOf(this.span).toLowerCase()).includes(term));
  }

  /**
   * @param {Span} span
   * @param {Finding[]} findings
   * @param {number} depth
   * @param {number} origin when its section began
   */
  update(span, findings, depth, origin) {
    const inputs = [depth, origin, ...findings.map((finding) => finding.message)].join();
    if (span === this.span && inputs === this.#inputs) return;
    [this.span, this.findings, this.#place] = [span, findings, { depth, origin }];
    [this.#inputs, this.#searchable] = [inputs, undefined];
    if (this.#isDrawn) this.#drawSummary();
    if (this.#body) fill(this.#body, this.#content());
  }

  /** Until then it is blank, which costs little. */
  draw() {
    if (!this.#isDrawn) this.#drawSummary();
    this.#isDrawn = true;
  }

  #drawSummary() {
    const [{ span, findings }, { depth, origin }] = [this, this.#place];
    this.element.className = `row ${span.kind} ${span.state}`;
    const marks = new Set(findings.map((finding) => words(finding.kind)));
    const label = el(
      "span",
      "label",
      el("b", "", span.kind === "tool" ? span.name : span.kind),
      el("bdi", "", gist(span)),
      span.state !== "ok" && el("span", `badge ${span.state}`, span.state),
      ...[...marks].map((mark) => el("span", "badge finding", mark)),
    );
    const time = el("span", "time", span.duration_ms !== null && duration(span.duration_ms));
    fill(this.summary, [sized(label, { depth }), figures(span), time, el("span", "track", bar(span, origin))]);
  }

  open() {
    this.element.open = true;
    this.#drawBody();
  }

  #drawBody() {
    this.#body ??= this.element.appendChild(el("div", "body", ...this.#content()));
  }

  #content() {
    return [...this.findings.map((finding) => el("p", "note", finding.message)), ...detail(this.span)];
  }
}

/**
 * What a model said tells more than its name.
 * @param {Span} span
 */
function gist(span) {
  const said = span.kind === "model" && !span.error && /\S[^\r\n]{0,200}/u.exec(span.text || span.reasoning);
  return said ? said[0] : span.title;
}

/** @param {Span} span */
function figures(span) {
  const usage = span.kind === "model" && span.usage;
  const tokens = usage && `${compact(usage.input)} in · ${compact(usage.output)} out`;
  return el("span", "figures", span.kind === "files" ? lineCounts(span.files) : tokens);
}

/**
 * @param {Span} span
 * @param {number} origin
 */
function bar(span, origin) {
  const [start, length] = [span.start_ms - origin, span.duration_ms ?? 0];
  const wait = span.kind === "model" ? (span.first_token_ms ?? 0) / (length || 1) : 0;
  const isMoment = span.duration_ms === null && span.state !== "running";
  return sized(el("i", isMoment ? "moment" : ""), { start, length, wait });
}

/**
 * @param {unknown} value
 * @returns {string}
 */
function textOf(value) {
  if (typeof value === "string") return value;
  return value && typeof value === "object" ? Object.values(value).map(textOf).join("\n") : "";
}
