// The device analyses.
/** @import { Device, Report, Section } from "./types.ts" */
import { split, tiles } from "report/charts.js";
import { colorOf, IDLE_COLOR } from "report/colors.js";
import { note, titled } from "report/dom.js";
import { countOf, duration, numberAt, percent, rowsAt, titleOf } from "report/format.js";
import { copies, criticalPath, idle, launches } from "report/device_causes.js";
import { anyObject } from "report/generic.js";
import { table } from "report/table.js";

/**
 * @param {string} kinds those that ran at once, such as "compute+copy"
 * @param {number} ns
 */
function partOf(kinds, ns) {
  const stripes = kinds
    .split("+")
    .map((kind, index) => `${colorOf(kind)} ${4 * index}px ${4 * index + 4}px`);
  const color = `repeating-linear-gradient(120deg, ${stripes.join(", ")})`;
  return { label: titleOf(kinds.replaceAll("+", " and ")), ns, color };
}

/** @param {Device} device */
function overview(device) {
  const ns = (/** @type {string} */ key) => numberAt(device, `${key}_ns`);
  const observed = ns("span") - ns("unobserved");
  const cutRuns = numberAt(device, "pipeline.cut_runs");
  const hidden = (/** @type {string} */ key) =>
    ns(key) > 0 && `${percent(ns(`${key}_overlap`) / ns(key))} during compute`;
  return [
    tiles([
      ["First to last work", duration(ns("span"))],
      ["After the warm-up", cutRuns > 0 && duration(ns("pipeline.end_to_end"))],
      ["Between trace windows", ns("unobserved") > 0 && duration(ns("unobserved"))],
      ["Busy", duration(ns("busy")), percent(ns("busy") / observed)],
      ["Copies", ns("copy") > 0 && duration(ns("copy")), hidden("copy")],
      [
        "Communication",
        ns("communication") > 0 && duration(ns("communication")),
        hidden("communication"),
      ],
    ]),
    split([
      ...rowsAt(device, "kinds").map((kind) =>
        partOf(String(kind.name), numberAt(kind, "time_ns")),
      ),
      { label: "Idle", ns: ns("idle") - ns("unobserved"), color: IDLE_COLOR },
    ]),
    titled(
      "Devices",
      table(device, "devices", {
        label: "devices",
        columns: [
          "name",
          { key: "model", optional: true },
          "pid",
          { key: "simulated", optional: true },
          "events",
          "span_ns",
          { key: "busy_ns", bar: true },
          "compute_ns",
          "copy_ns",
          { key: "communication_ns", optional: true },
        ],
        details: (row) =>
          table(row, "units", {
            label: "units",
            columns: ["name", "engines", "events", { key: "active_ns", bar: true }],
          }),
      }),
    ),
    titled(
      "Operations",
      table(device, "operations", {
        label: "operations",
        columns: [
          "name",
          "unit",
          "runs",
          { key: "active_ns", bar: true },
          "min_ns",
          "mean_ns",
          "p99_ns",
          "max_ns",
          { key: "queued.mean_ns", title: "Queued", hint: "Mean, until it was submitted" },
          { key: "submitted.mean_ns", title: "Submitted", hint: "Mean, until it started" },
        ],
        sortBy: "active_ns",
      }),
    ),
    cutRuns > 0 && note(`Without ${countOf(cutRuns, "run")} of the warm-up.`),
    titled(
      "Kernels that ran at once",
      table(device.pipeline, "overlaps", {
        label: "pairs",
        columns: ["first", "second", { key: "overlap_ns", bar: true }],
        sortBy: "overlap_ns",
      }),
    ),
  ];
}

/** @param {Device} device */
const ranges = (device) =>
  table(device, "ranges", {
    label: "ranges",
    columns: [
      "name",
      "runs",
      "launches",
      { key: "active_ns", bar: true },
      "mean_ns",
      "p50_ns",
      "max_ns",
    ],
    sortBy: "active_ns",
  });

/** @param {Report} report */
function nodes(report) {
  const keys = ["Node Name", "Op Type", "Unit", "Device", "Start time of node", "Duration (us)"];
  const shown = [...keys, "Active (us)", "Parallel Engines"];
  return table(report, "nodes", {
    label: "nodes",
    columns: shown.map((key) => ({ key, bar: key === "Active (us)" })),
    sortBy: "Active (us)",
    details: (row) => anyObject(row, shown),
  });
}

/**
 * @param {Report} report
 * @returns {Section[]}
 */
export function deviceSections(report) {
  const { device } = report;
  const simulated = device ? device.simulated : (report.trust?.simulated_events ?? 0) > 0;
  return [
    { id: "device", title: "Device", content: device && "span_ns" in device && overview(device) },
    { id: "idle", title: "Idle causes", content: idle(device?.idle) },
    { id: "launches", title: "Launches", content: launches(device) },
    { id: "copies", title: "Copies", content: copies(device) },
    { id: "critical-path", title: "Critical path", content: criticalPath(device?.critical_path) },
    { id: "device-ranges", title: "Device by range", content: device && ranges(device) },
    { id: "nodes", title: "Graph nodes", content: nodes(report) },
  ].map((section) => ({ ...section, simulated }));
}
