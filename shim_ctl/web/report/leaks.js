// What LeakChecker has found.
/** @import { Content, Report, Row, Section } from "./types.ts" */
import { tiles } from "report/charts.js";
import { element, note, titled } from "report/dom.js";
import { bytes, count, isRow, numberAt, rowsAt } from "report/format.js";
import { table } from "report/table.js";

const BYTES = { key: "bytes", bar: true, optional: true };

/** @type {[key: string, title: string, hint: string][]} */
const STATES = [
  ["released_twice", "Released twice", "Given back after it was already gone"],
  ["lost", "Lost", "No pointer leads to the block"],
  ["indirectly_lost", "Indirectly lost", "Only lost blocks point to it"],
  ["not_released", "Not released", "A handle that was still held at exit"],
  ["possibly_lost", "Possibly lost", "Only a pointer into its middle leads to it"],
  ["undetermined", "Undetermined", "Held by a process that could not be checked"],
  ["reachable", "Reachable", "Still pointed to at exit, and so no leak"],
  ["suppressed", "Suppressed", "Fits one of your suppressions"],
];

/** @param {unknown} path */
const fileName = (path) => String(path ?? "").replace(/.*\//, "");

/** @param {Row} frame */
const placeOf = (frame) => (frame.line ? `${fileName(frame.file)}:${frame.line}` : "");

/**
 * @param {Row} owner
 * @param {string} key
 */
function stack(owner, key) {
  const frames = rowsAt(owner, key);
  const used = frames.slice(
    0,
    frames.findIndex((each) => each.function === "main") + 1 || undefined,
  );
  const lines = used.map((each) => `${each.function}  ${placeOf(each) || fileName(each.module)}`);
  return lines.length > 0 && element("pre", { tabindex: "0" }, lines.join("\n"));
}

/** @param {Row} row */
const stacksOf = (row) => [
  Array.isArray(row.paths) && note(`Left open: ${row.paths.join(", ")}`),
  titled(
    `${row.acquired_by === undefined ? "From" : "Again by"} ${row.function}`,
    stack(row, "stack"),
  ),
  titled(`Acquired by ${row.acquired_by}`, stack(row, "acquiring_stack")),
];

/**
 * @param {Row} leaks
 * @param {string} key
 * @param {string[]} more columns
 */
function stackTable(leaks, key, more) {
  const rows = rowsAt(leaks, key).map((row) => ({
    ...row,
    name: row.name ?? row.function,
    at: placeOf(row),
    bytes: row.bytes || undefined,
    state: String(row.state).replaceAll("_", " "),
  }));
  const columns = [{ key: "name", title: "In" }, "at", ...more, "kind", "library", "count", BYTES];
  return table({ ...leaks, [key]: rows }, key, { label: "stacks", columns, details: stacksOf });
}

/**
 * @param {Row} leaks
 * @param {string} key
 */
const amounts = (leaks, key) =>
  table(leaks, key, { label: key, columns: ["name", "count", BYTES] });

/**
 * @param {Row} leaks
 * @returns {Content}
 */
function contentOf(leaks) {
  return [
    tiles([
      ["Leaks and second releases", count(numberAt(leaks, "count"))],
      ["Leaked memory", bytes(numberAt(leaks, "bytes"))],
      ["Suppressed", count(numberAt(leaks, "suppressed"))],
    ]),
    stackTable(leaks, "findings", ["state"]),
    titled(
      "By kind",
      table(leaks, "kinds", {
        label: "kinds",
        columns: [
          "kind",
          "acquired",
          { key: "peak", title: "Most held" },
          { key: "peak_bytes", title: "Peak", optional: true },
          ...STATES.map(([key, title, hint]) => ({ key, title, hint, optional: true })),
        ],
      }),
    ),
    titled("By library", amounts(leaks, "libraries")),
    titled("Suppressions", amounts(leaks, "suppressions")),
    titled("Held at the peak", stackTable(leaks, "at_peak", [])),
    titled("Reachable at exit", stackTable(leaks, "reachable", [])),
  ];
}

/**
 * @param {Report} report
 * @returns {Section}
 */
export const leaksSection = ({ leaks }) => ({
  id: "leaks",
  title: "Leaks",
  content: isRow(leaks) && contentOf(leaks),
});
