// OpenMP's regions and constructs, and the waits for locks.
/** @import { Report, Row, Section } from "./types.ts" */
import { split, stack, tiles } from "report/charts.js";
import { colorOf } from "report/colors.js";
import { note, titled } from "report/dom.js";
import { count, duration, numberAt, percent } from "report/format.js";
import { table } from "report/table.js";

const FUNCTION = { key: "function", title: "In", optional: true };
const TOTAL = { key: "total_ns", bar: true };
const BALANCE = [
  { key: "barrier_wait_ns", hint: "Of all threads", optional: true },
  { key: "imbalance_ns", hint: "What even shares of the work would save", optional: true },
];

/** @param {Row} row */
const partsOf = (row) =>
  /** @type {const} */ ([
    ["Work", "work_ns", "compute"],
    ["At barriers", "barrier_wait_ns", "sync"],
    ["Waiting for tasks", "task_wait_ns", "communication"],
    ["Waiting for locks", "lock_wait_ns", "io"],
    ["Starting", "startup_ns", "copy"],
  ]).map(([label, key, kind]) => ({ label, ns: numberAt(row, key), color: colorOf(kind) }));

/** @param {Row} openmp */
function summary(openmp) {
  const processes = numberAt(openmp, "processes");
  const mean = (/** @type {string} */ key) => duration(numberAt(openmp, key) / processes);
  const detail = processes > 1 && `mean of ${count(processes)} processes`;
  return (
    processes > 0 &&
    tiles([
      ["Threads", count(numberAt(openmp, "threads"))],
      ["In parallel regions", mean("total_ns"), detail],
      ["Efficiency", percent(numberAt(openmp, "efficiency"))],
      ["Imbalance", mean("imbalance_ns"), detail],
    ])
  );
}

/** @param {Row} openmp */
const openMpContent = (openmp) => [
  summary(openmp),
  numberAt(openmp, "processes") > 1 && note("The figures below are sums over the processes."),
  titled("The threads' time", split(partsOf(openmp))),
  titled(
    "Parallel regions",
    table(openmp, "regions", {
      label: "regions",
      columns: [
        "name",
        FUNCTION,
        "runs",
        "threads",
        TOTAL,
        ...BALANCE,
        "efficiency",
        { key: "work_ns", title: "Threads' time", chart: (row) => stack(partsOf(row)) },
      ],
      sortBy: "total_ns",
    }),
  ),
  titled(
    "Loops, tasks and other constructs",
    table(openmp, "constructs", {
      label: "constructs",
      columns: ["name", FUNCTION, "calls", { ...TOTAL, hint: "Of all threads" }, ...BALANCE],
      sortBy: "total_ns",
    }),
  ),
];

/**
 * @param {Report} report
 * @returns {Section[]}
 */
export const openMpSections = (report) => [
  { id: "openmp", title: "OpenMP", content: report.openmp && openMpContent(report.openmp) },
  {
    id: "locks",
    title: "Locks",
    content: table(report, "locks", {
      label: "waits",
      columns: [
        "name",
        FUNCTION,
        "waits",
        "threads",
        TOTAL,
        "max_ns",
        { key: "unfinished", optional: true },
      ],
    }),
  },
];
