// Stored text enters the page only through `el` and `fill`, as text nodes.

/** @typedef {Node | string | null | false} Child */

// Controls and format characters, but for a joiner that shapes a script or an emoji.
const UNSEEN = /(?![\n\t]|(?<=\P{ASCII})[\u200c-\u200d]\P{ASCII})[\p{Cc}\p{Cf}\u2028\u2029]/gu;

/**
 * Spells out what would hide or reorder text.
 * @param {string} text
 */
export function spelledOut(text) {
  return text.replace(UNSEEN, (letter) => (letter === "\r" ? "\\r" : `\\u{${letter.codePointAt(0)?.toString(16)}}`));
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, children) {
  if (element.firstChild) element.replaceChildren();
  for (const child of children) {
    if (child) element.append(typeof child === "string" ? spelledOut(child) : child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Child[]} children
 */
export function el(tag, className = "", ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  return children.length > 0 ? fill(element, children) : element;
}

/**
 * @param {() => void} act
 * @param {Child[]} children
 */
export function button(act, ...children) {
  return Object.assign(el("button", "", ...children), { onclick: act });
}

/**
 * Sets variables for the style sheet.
 * @param {HTMLElement} element
 * @param {Record<string, number>} variables
 */
export function sized(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, String(value));
  return element;
}

/**
 * Gives a list these items. Those that read as before stay, and so does the focus.
 * @param {Element} list
 * @param {Element[]} items
 */
export function refill(list, items) {
  const before = [...list.children];
  const focused = before.findIndex((item) => item.contains(document.activeElement));
  items.forEach((item, index) => {
    if (!before[index]) list.append(item);
    else if (!before[index].isEqualNode(item)) before[index].replaceWith(item);
  });
  before.slice(items.length).forEach((item) => item.remove());
  list.children[focused]?.querySelector("button")?.focus({ preventScroll: true });
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}
