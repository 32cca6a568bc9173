// Figures as text, in the units of the terminal's summary.
/** @import { Block } from "./types.ts" */
import { note } from "report/dom.js";
import { at } from "report/layout.js";

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 3 });

/** @param {number} amount */
export const count = (amount) => grouped.format(amount);

/**
 * @param {number} amount
 * @param {string} singular
 */
export const countOf = (amount, singular, plural = `${singular}s`) =>
  `${count(amount)} ${amount === 1 ? singular : plural}`;

/**
 * Three significant digits in the largest unit that fits.
 * @param {number} amount
 * @param {number} step
 * @param {string[]} units
 */
function scaled(amount, step, units) {
  let unit = 0;
  let size = Math.abs(amount);
  for (; unit + 1 < units.length && size >= 999.5; ++unit) size /= step;
  const decimals = unit === 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
  return `${amount < 0 ? "−" : ""}${size.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number} ns */
export const duration = (ns) => scaled(ns, 1000, ["ns", "µs", "ms", "s"]);

/** @param {number} amount */
const bytes = (amount) => scaled(amount, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

/** @param {number} share */
export function percent(share) {
  if (!Number.isFinite(share)) return "–";
  if (share === 0) return "0%";
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${(100 * share).toFixed(share < 0.0995 || (share > 0.99 && share < 0.9995) ? 1 : 0)}%`;
}

/**
 * A moment, with enough digits to tell it from one that is `stepNs` away.
 * @param {number} ns
 * @param {number} stepNs
 * @param {number} largestNs chooses the unit
 */
export function moment(ns, stepNs, largestNs = ns) {
  const unit = Math.min(3, Math.floor(Math.log10(Math.max(1, Math.abs(largestNs))) / 3));
  const decimals = Math.max(0, 3 * unit - Math.floor(Math.log10(Math.max(1, stepNs))));
  return `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "µs", "ms", "s"][unit]}`;
}

/** @param {string} command */
export const withoutFolder = (command) => command.replace(/^\S*\//, "");

/** @type {Map<string, (amount: number) => string>} */
const AMOUNTS = new Map([
  ["count", count],
  ["bytes", bytes],
  ["ns", duration],
  ["bytes_per_s", (amount) => `${bytes(amount)}/s`],
  ["ratio", percent],
  ["number", (amount) => (Math.abs(amount) < 1 ? `${+amount.toPrecision(3)}` : count(amount))],
]);

/** @param {Block} block */
export const isAmount = ({ unit }) => AMOUNTS.has(unit);

/** @param {Block} block */
export const isTextual = ({ unit }) => ["text", "function", "kernel"].includes(unit);

/**
 * @param {unknown} value
 * @param {string} unit as in the layout
 */
export function show(value, unit) {
  if (value === undefined || value === null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "object") return JSON.stringify(value);
  const amount = Number(value);
  if (Number.isNaN(amount)) return String(value);
  if (unit === "moment_ns") return moment(amount, 1000, Math.max(amount, 1e6));
  return AMOUNTS.get(unit)?.(amount) ?? String(value);
}

/**
 * @param {unknown} row
 * @param {Block} column
 */
export function cellOf(row, { path, unit, unknown, optional }) {
  const value = at(row, path);
  if (value === undefined) return unknown ? "unknown" : "";
  return optional && !value ? "" : show(value, unit);
}

/**
 * A value that nothing describes, in the unit that ends its key.
 * @param {string} key
 * @param {unknown} value
 * @returns {[label: string, text: string]}
 */
export function labelled(key, value) {
  const unit = typeof value === "number" && /(?<=[_ ])ns$|(?<![a-z])bytes(_per_s)?$/.exec(key)?.[0];
  return [unit === "ns" ? key.slice(0, -3) : key, show(value, unit || "")];
}

/**
 * @param {number} amount
 * @param {string} noun
 */
export const leftOutNote = (amount, noun) =>
  amount > 0 && note(`Not in this page: ${countOf(amount, `more ${noun}`)}. See --json for all.`);
