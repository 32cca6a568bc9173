// Headline figures, legends and stacked bars.
/** @import { Content } from "./types.ts" */
import { element } from "report/dom.js";
import { duration, percent } from "report/format.js";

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
