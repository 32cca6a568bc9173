// Small charts of plain elements.
/** @import { Content, Row } from "./types.ts" */
import { element } from "report/dom.js";
import { count, countOf, numberAt, percent, duration, show } from "report/format.js";

/** @typedef {{ label: string, ns: number, color: string }} Part */

/** @param {[label: string, value: Content, detail?: Content][]} figures without a value is left out */
export function tiles(figures) {
  const shown = figures.filter(([, value]) => value);
  return (
    shown.length > 0 &&
    element(
      "dl",
      { class: "tiles" },
      shown.map(([label, value, detail]) =>
        element(
          "div",
          {},
          element("dt", {}, label),
          element("dd", {}, value, detail && element("small", {}, " ", detail)),
        ),
      ),
    )
  );
}

/** @param {{ label: string, color: string, detail?: string }[]} entries */
export const legend = (entries) =>
  element(
    "ul",
    { class: "legend" },
    entries.map(({ label, color, detail }) =>
      element(
        "li",
        {},
        element("i", { style: `background: ${color}` }),
        label,
        detail && element("small", {}, " ", detail),
      ),
    ),
  );

/** @param {Part[]} parts */
const sumOf = (parts) => parts.reduce((sum, part) => sum + part.ns, 0);

/** @param {Part[]} parts */
export function stack(parts, wholeNs = sumOf(parts)) {
  const text = parts.map((part) => `${part.label}: ${duration(part.ns)}`).join(", ");
  return element(
    "div",
    { class: "stack", role: "img", "aria-label": text, title: text },
    parts.map(
      ({ ns, color }) =>
        ns > 0 && element("i", { style: `width: ${(100 * ns) / wholeNs}%; background: ${color}` }),
    ),
  );
}

/**
 * One time, split into its parts.
 * @param {Part[]} parts
 */
export function split(parts) {
  const shown = parts.filter((part) => part.ns > 0);
  const detail = (/** @type {Part} */ { ns }) => `${duration(ns)}, ${percent(ns / sumOf(shown))}`;
  return (
    shown.length > 0 &&
    element(
      "div",
      { class: "split" },
      stack(shown),
      legend(shown.map((part) => ({ ...part, detail: detail(part) }))),
    )
  );
}

/**
 * Buckets as columns on a logarithmic axis.
 * @param {Row[]} buckets
 * @param {"ns" | "bytes"} unit
 */
function columnsOf(buckets, unit) {
  const from = (/** @type {Row} */ bucket) => numberAt(bucket, `from_${unit}`);
  const to = (/** @type {Row} */ bucket) => numberAt(bucket, `to_${unit}`);
  const height = (/** @type {Row} */ bucket) =>
    numberAt(bucket, "calls") || numberAt(bucket, "copies");
  const place = (/** @type {number} */ amount) => Math.log2(Math.max(amount, 0.5));
  const left = Math.min(...buckets.map((bucket) => place(from(bucket))));
  const right = Math.max(...buckets.map((bucket) => place(to(bucket) + 1)));
  // A few buckets do not grow to fill the chart.
  const width = Math.max(right - left, 8);
  const most = Math.max(...buckets.map(height));
  return buckets.map((bucket) => {
    const start = (place(from(bucket)) - left) / width;
    const end = (place(to(bucket) + 1) - left) / width;
    const label = show(`from_${unit}`, from(bucket));
    return {
      start,
      label,
      calls: height(bucket),
      text: `${label} to ${show(`to_${unit}`, to(bucket))}: ${countOf(height(bucket), "call")}`,
      style:
        `left: ${100 * start}%; width: ${100 * (end - start)}%; ` +
        `height: ${height(bucket) ? `max(2px, ${(100 * height(bucket)) / most}%)` : 0}`,
    };
  });
}

/**
 * A histogram of the size of a word.
 * @param {Row[]} buckets
 * @param {"ns" | "bytes"} unit
 */
export const sparkline = (buckets, unit) =>
  element(
    "div",
    { class: "columns spark", "aria-hidden": "true" },
    columnsOf(buckets, unit).map(({ style, text }) => element("i", { style, title: text })),
  );

/**
 * @param {Row[]} buckets
 * @param {"ns" | "bytes"} unit
 * @param {string} caption
 */
export function histogram(buckets, unit, caption) {
  if (buckets.length === 0) return false;
  const columns = columnsOf(buckets, unit);
  const most = Math.max(...columns.map((column) => column.calls));
  let lastLabelled = -1;
  const labelled = columns.filter(({ start }) => {
    const hasRoom = start - lastLabelled >= 0.12;
    if (hasRoom) lastLabelled = start;
    return hasRoom;
  });
  const showsAll = columns.length <= 8 && most < 100_000;
  return element(
    "figure",
    { class: "histogram" },
    element("figcaption", {}, caption),
    element(
      "div",
      { class: "columns", role: "img", "aria-label": columns.map(({ text }) => text).join("; ") },
      columns.map(({ style, text, calls }) =>
        element(
          "i",
          { style, title: text },
          calls > 0 && (showsAll || calls === most) && element("b", {}, count(calls)),
        ),
      ),
    ),
    element(
      "div",
      { class: "axis", "aria-hidden": "true" },
      labelled.map(({ start, label }) =>
        element("span", { style: `left: ${100 * start}%` }, label),
      ),
    ),
  );
}
