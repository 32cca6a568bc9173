// Headline figures, legends and stacked bars.
/** @import { Block } from "./types.ts" */
import { nthColor } from "report/colors.js";
import { element } from "report/dom.js";
import { percent, show } from "report/format.js";
import { numberAt } from "report/layout.js";

/** @typedef {{ label: string, amount: number, text: string, color: string }} Part */

/** @param {[label: string, value: string | false][]} figures without a value is left out */
export function tiles(figures) {
  const shown = figures.filter(([, value]) => value);
  return (
    shown.length > 0 &&
    element(
      "dl",
      { class: "tiles" },
      shown.map(([label, value]) =>
        element("div", {}, element("dt", {}, label), element("dd", {}, value)),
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

/**
 * @param {unknown} owner
 * @param {Block[]} blocks
 * @returns {Part[]}
 */
export const partsOf = (owner, blocks) =>
  blocks.map((block, index) => {
    const amount = Math.max(numberAt(owner, block), 0);
    return { label: block.title, amount, text: show(amount, block.unit), color: nthColor(index) };
  });

/** @param {Part[]} parts */
export const sumOf = (parts) => parts.reduce((sum, part) => sum + part.amount, 0);

/** @param {Part[]} parts */
export function stack(parts, whole = sumOf(parts)) {
  const shown = parts.filter((part) => part.amount > 0);
  const text = shown.map((part) => `${part.label}: ${part.text}`).join(", ");
  return element(
    "div",
    { class: "stack", role: "img", "aria-label": text, title: text },
    shown.map(({ amount, color }) =>
      element("i", { style: `width: ${(100 * amount) / whole}%; background: ${color}` }),
    ),
  );
}

/**
 * One whole, split into its parts.
 * @param {Part[]} parts
 */
export function split(parts) {
  const entries = parts
    .filter((part) => part.amount > 0)
    .map((part) => ({ ...part, detail: `${part.text}, ${percent(part.amount / sumOf(parts))}` }));
  return entries.length > 0 && element("div", { class: "split" }, stack(parts), legend(entries));
}
