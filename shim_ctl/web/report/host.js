// The tables of the host's calls.
/** @import { Report, Row, Section } from "./types.ts" */
import { element, titled } from "report/dom.js";
import { rowsAt, show, titleOf, valueAt } from "report/format.js";
import { facts } from "report/generic.js";
import { Histograms, sizeHistograms } from "report/histograms.js";
import { table } from "report/table.js";

const TOTAL = { key: "total_ns", bar: true };
const SELF = { key: "self_ns", hint: "Without the recorded calls within it" };
const SPREAD = ["mean_ns", "p50_ns", "p99_ns", "max_ns"];
const ERRORS = { key: "errors", optional: true };

/** @param {Row} row */
const allTimes = (row) =>
  facts(
    ["min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns", "mean_ns", "deviation_ns"]
      .filter((key) => valueAt(row, key) !== undefined)
      .map((key) => [titleOf(key), show(key, row[key])]),
  );

/** @param {Row} row */
const functionsWithin = (row) =>
  table(row, "functions", {
    label: "functions",
    columns: ["name", "api", "calls", TOTAL],
    sortBy: "total_ns",
  });

/** @param {Report} report */
function functions(report) {
  const recorders = new Set(report.functions?.map((row) => row.recorder));
  const durations = new Histograms(report.functions ?? [], "histogram", "ns");
  return table(report, "functions", {
    label: "functions",
    columns: [
      "name",
      "api",
      ...(recorders.size > 1 ? ["recorder"] : []),
      "calls",
      TOTAL,
      SELF,
      ...SPREAD,
      { key: "bytes", optional: true },
      ERRORS,
      durations.column("Durations"),
    ],
    sortBy: "total_ns",
    details: (row) =>
      element(
        "div",
        { class: "beside" },
        durations.figure(row, "Calls by duration"),
        allTimes(row),
      ),
  });
}

/** @param {Report} report */
const callSites = (report) =>
  table(report, "call_sites", {
    label: "call sites",
    columns: ["name", "caller", "file", "line", "calls", TOTAL, ...SPREAD],
    sortBy: "total_ns",
  });

/** @param {Report} report */
function files({ io }) {
  const columns = ["calls", "bytes", TOTAL, "bytes_per_s", "mapped_bytes", ERRORS];
  const sizes = new Histograms(rowsAt(io, "files"), "sizes", "bytes");
  return [
    table(io, "directions", { label: "directions", columns: ["direction", ...columns] }),
    sizeHistograms(rowsAt(io, "directions"), "calls", (row) => `Calls by size: ${row.direction}`),
    titled(
      "By file",
      table(io, "files", {
        label: "rows",
        columns: ["file", "direction", ...columns, sizes.column("Sizes")],
        sortBy: "total_ns",
        details: (row) => sizes.figure(row, "Calls by size") || "No data moved.",
      }),
    ),
  ];
}

/**
 * @param {Report} report
 * @returns {Section[]}
 */
export const hostSections = (report) => [
  { id: "functions", title: "Functions", content: functions(report) },
  { id: "call-sites", title: "Call sites", content: callSites(report) },
  {
    id: "ranges",
    title: "Ranges",
    content: table(report, "ranges", {
      label: "ranges",
      columns: ["name", "calls", TOTAL, { key: "inside_ns", title: "In API calls" }, ...SPREAD],
      sortBy: "total_ns",
      details: (row) => element("div", { class: "beside" }, functionsWithin(row), allTimes(row)),
    }),
  },
  {
    id: "threads",
    title: "Threads",
    content: table(report, "threads", {
      label: "threads",
      columns: [
        "name",
        "rank",
        { key: "host", optional: true },
        "pid",
        "tid",
        "calls",
        { ...TOTAL, title: "In calls" },
      ],
      sortBy: "total_ns",
      details: functionsWithin,
    }),
  },
  { id: "files", title: "Files", content: files(report) },
];
