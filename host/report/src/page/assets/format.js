// Figures as people read them.

/** @import { ChangedFile } from "./trace" */

export const exact = new Intl.NumberFormat("en").format;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }).format;
export const moment = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" }).format;

/** @param {number} ms */
export function duration(ms) {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} amount */
export function dollars(amount) {
  return `$${amount.toFixed(amount > 0 && amount < 1 ? 4 : 2)}`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} name */
export function words(name) {
  return name.replaceAll("_", " ");
}

/** @param {(string | false | null)[]} parts */
export function joined(...parts) {
  return parts.filter(Boolean).join(" · ");
}

/** @param {ChangedFile[]} files */
export function changedLines(files) {
  const count = (/** @type {RegExp} */ start) =>
    files.reduce((sum, file) => sum + (file.diff?.match(start)?.length ?? 0), 0);
  return { added: count(/(^|\n)\+/g), removed: count(/(^|\n)-/g) };
}
