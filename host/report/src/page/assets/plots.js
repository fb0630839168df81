// Stacked bars, one for each request to the model. Pointing at a bar tells its figures, and a click opens its row.

import { byId, el, fill, sized } from "./dom.js";
import { reveal } from "./filters.js";
import { compact, dollars, exact, joined } from "./format.js";

/** @import { ModelSpan } from "./trace" */
/** @typedef {{ id: string, number: number, parts: number[], text: string }} Bar */

/** Beyond this, a bar is the tallest of several neighbours. */
const MOST_BARS = 120;

class Plot {
  /** @type {Bar[]} */
  #bars = [];
  #chosen = -1;
  #area = Object.assign(el("div", "plot"), { tabIndex: 0, role: "slider" });
  #scale = el("div", "scale");
  #caption = el("p", "caption");

  /**
   * @param {string} id of its panel
   * @param {Record<string, string>} series the name of each part by its class, from the bottom
   * @param {(value: number) => string} figure
   * @param {string} ifEmpty
   */
  constructor(id, series, figure, ifEmpty) {
    this.series = series;
    this.figure = figure;
    const area = this.#area;
    area.dataset.empty = ifEmpty;
    area.ariaLabel = byId(id).textContent;
    byId(id).append(el("div", "chart", this.#scale, area), this.#caption);
    /** @param {MouseEvent} event */
    const point = (event) =>
      this.#choose([...area.children].findIndex((bar) => bar.contains(/** @type {Node} */ (event.target))));
    const open = () => this.#bars[this.#chosen] && reveal(this.#bars[this.#chosen].id);
    area.onpointermove = point;
    area.onpointerleave = area.onblur = () => this.#choose(-1);
    area.onfocus = () => this.#choose(Math.max(this.#chosen, 0));
    area.onclick = (event) => {
      point(event);
      open();
    };
    area.onkeydown = (event) => {
      const last = this.#bars.length - 1;
      const next = { ArrowLeft: this.#chosen - 1, ArrowRight: this.#chosen + 1, Home: 0, End: last }[event.key];
      if (next !== undefined) this.#choose(Math.min(Math.max(next, 0), last));
      else if (event.key === "Enter") open();
      else return;
      event.preventDefault();
    };
  }

  /** @param {Bar[]} all */
  draw(all) {
    const height = (/** @type {Bar} */ bar) => bar.parts.reduce((sum, part) => sum + part);
    const each = Math.ceil(all.length / MOST_BARS);
    const neighbours = Map.groupBy(all, (_, index) => Math.floor(index / each)).values();
    this.#bars = [...neighbours].map((bars) => bars.reduce((best, bar) => (height(bar) >= height(best) ? bar : best)));
    const [top, classes] = [Math.max(0, ...this.#bars.map(height)), Object.keys(this.series)];
    const column = (/** @type {Bar} */ bar) =>
      el("div", "", ...bar.parts.map((part, index) => sized(el("i", classes[index]), { share: part / (top || 1) })));
    fill(this.#area, this.#bars.map(column));
    const ticks = all.length > 0 ? [top, top / 2, 0] : [];
    fill(
      this.#scale,
      ticks.map((tick) => el("span", "", this.figure(tick))),
    );
    this.note = each > 1 && `tallest of each ${exact(each)}`;
    this.#area.ariaValueMax = String(this.#bars.length - 1);
    this.#choose(this.#chosen);
  }

  /** @param {number} index */
  #choose(index) {
    const bar = this.#bars[(this.#chosen = index)];
    [...this.#area.children].forEach((column, at) => column.classList.toggle("chosen", at === index));
    const text = bar ? `Request ${exact(bar.number)}: ${bar.text}` : null;
    [this.#area.ariaValueNow, this.#area.ariaValueText] = [String(Math.max(index, 0)), text];
    const legend = Object.entries(this.series).map(([kind, name]) => el("span", "", el("i", kind), name));
    fill(this.#caption, text || this.#bars.length === 0 ? [text] : [...legend, this.note ?? null]);
  }
}

const tokenSeries = { cached: "cached", fresh: "other input", output: "output" };
const tokenPlot = new Plot("tokens", tokenSeries, compact, "No request has a count of tokens.");
const costPlot = new Plot("cost", { earlier: "earlier", spent: "this request" }, dollars, "No request has a price.");

/** @param {ModelSpan[]} requests */
export function drawPlots(requests) {
  /** @type {[Bar[], Bar[]]} */
  const [tokens, costs] = [[], []];
  let spent = 0;
  requests.forEach(({ id, usage, cost }, index) => {
    if (usage) {
      const { input, cached, output } = usage;
      const text = joined(`${exact(input)} in`, `${exact(cached)} cached`, `${exact(output)} out`);
      tokens.push({ id, number: index + 1, parts: [cached, Math.max(input - cached, 0), output], text });
    }
    if (cost !== null) {
      const text = joined(dollars(cost), `${dollars(spent + cost)} so far`);
      costs.push({ id, number: index + 1, parts: [spent, cost], text });
      spent += cost;
    }
  });
  tokenPlot.draw(tokens);
  costPlot.draw(costs);
}
