// Figures as text, in the units of the terminal's summary.
/** @import { Row } from "./types.ts" */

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
export const bytes = (amount) => scaled(amount, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);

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

const IDENTIFIER = /(^|[_ .])([pt]?id|rank|from|to|stream|correlation|index|tag|line)$/i;
const SHARE = /(^|[_.])(share|balance|efficiency)$/;

/**
 * A value in the unit that its key names.
 * @param {string} key
 * @param {unknown} value
 * @returns {string}
 */
export function show(key, value) {
  if (typeof value === "string") return value;
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (value === undefined || value === null) return "";
  if (typeof value !== "number") return JSON.stringify(value);
  if (/[_ ]ns$/.test(key)) return duration(value);
  if (key.endsWith("bytes_per_s")) return `${bytes(value)}/s`;
  if (/(^|[_.])bytes$/.test(key)) return bytes(value);
  if (SHARE.test(key)) return percent(value);
  if (IDENTIFIER.test(key)) return String(value);
  if (key === "mean_depth") return value.toFixed(1);
  return Math.abs(value) < 1 ? String(Number(value.toPrecision(4))) : count(value);
}

/**
 * "host_wait_ns" is "Host wait".
 * @param {string} key
 */
export function titleOf(key) {
  const words = key
    .replace(/_ns$/, "")
    .replace(/bytes_per_s$/, "rate")
    .replace(/[_.]/g, " ")
    .replace(/\b(api|mpi|pid|tid)\b/g, (word) => word.toUpperCase());
  return /^p\d+$/.test(words) ? words : words.charAt(0).toUpperCase() + words.slice(1);
}

/**
 * @param {unknown} value
 * @returns {value is Row}
 */
export const isRow = (value) => typeof value === "object" && !!value && !Array.isArray(value);

/**
 * The member `key`, or else the one that a path such as "waits.total_ns" leads to.
 * @param {unknown} row
 * @param {string} key
 * @returns {unknown}
 */
export function valueAt(row, key) {
  if (!isRow(row)) return undefined;
  if (Object.hasOwn(row, key)) return row[key];
  const dot = key.indexOf(".");
  return dot < 0 ? undefined : valueAt(valueAt(row, key.slice(0, dot)), key.slice(dot + 1));
}

/**
 * Zero if there is none.
 * @param {unknown} row
 * @param {string} key
 */
export function numberAt(row, key) {
  const value = valueAt(row, key);
  return typeof value === "number" ? value : 0;
}

/**
 * @param {unknown} row
 * @param {string} key
 */
export function rowsAt(row, key) {
  const value = valueAt(row, key);
  return Array.isArray(value) ? value.filter(isRow) : [];
}
