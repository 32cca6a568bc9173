// Why a device was not faster: idle time, launches, copies and the critical path.
/** @import { Row } from "./types.ts" */
import { split, stack, tiles } from "report/charts.js";
import { colorOf, IDLE_COLOR } from "report/colors.js";
import { note, titled } from "report/dom.js";
import { count, duration, numberAt, rowsAt, show, valueAt } from "report/format.js";
import { sizeHistograms } from "report/histograms.js";
import { table } from "report/table.js";

/** @typedef {[key: string, label: string, color: string][]} Causes */

/** @type {Causes} */
const IDLE_CAUSES = [
  ["host_wait_ns", "Waiting for the host", colorOf("unknown")],
  ["kernel_wait_ns", "Between kernels", colorOf("io")],
  ["other_ns", "Other waits", colorOf("sync")],
  ["unknown_ns", "Unknown", IDLE_COLOR],
];

/** @type {Causes} */
const PATH_CAUSES = [
  ["host_ns", "Host", colorOf("unknown")],
  ["launch_delay_ns", "Launch delay", colorOf("sync")],
  ["compute_ns", "Compute", colorOf("compute")],
  ["copy_ns", "Copies", colorOf("copy")],
  ["communication_ns", "Communication", colorOf("communication")],
  ["other_work_ns", "Other work", colorOf("range")],
  ["kernel_wait_ns", "Between kernels", colorOf("io")],
  ["unknown_ns", "Unknown", IDLE_COLOR],
  ["unobserved_ns", "Between trace windows", "var(--line)"],
];

/**
 * @param {unknown} row
 * @param {Causes} causes
 */
const partsOf = (row, causes) =>
  causes.map(([key, label, color]) => ({ label, color, ns: numberAt(row, key) }));

/**
 * The columns that tell these rows' streams apart.
 * @param {Row[]} rows
 */
const streamColumns = (rows) => [
  "stream",
  ...["device", "rank", "pid"].filter((key) => rows.some((row) => row[key] !== rows[0][key])),
];

/** @param {unknown} gaps */
export function idle(gaps) {
  const streams = rowsAt(gaps, "streams");
  const most = Math.max(1, ...streams.map((stream) => numberAt(stream, "idle_ns")));
  return (
    numberAt(gaps, "idle_ns") > 0 && [
      note("The gaps within each stream, added up."),
      split(partsOf(gaps, IDLE_CAUSES)),
      table(gaps, "streams", {
        label: "streams",
        columns: [
          ...streamColumns(streams),
          "gaps",
          "idle_ns",
          ...IDLE_CAUSES.map(([key, title]) => ({ key, title, optional: true })),
          {
            key: "idle_ns",
            title: "Causes",
            chart: (row) => stack(partsOf(row, IDLE_CAUSES), most),
          },
        ],
        sortBy: "idle_ns",
      }),
      titled(
        "The longest gaps",
        table(gaps, "longest", {
          label: "gaps",
          columns: [
            ...streamColumns(rowsAt(gaps, "longest")),
            "start_ns",
            { key: "length_ns", bar: true },
            "cause",
            { key: "next", title: "Next command" },
            { key: "caller", title: "Called from", optional: true },
            { key: "range", optional: true },
          ],
          sortBy: "length_ns",
        }),
      ),
    ]
  );
}

/** @param {unknown} device */
export function launches(device) {
  const all = valueAt(device, "launches");
  const figure = (/** @type {string} */ key) => show(key, valueAt(all, key));
  return [
    numberAt(all, "launches") > 0 && [
      tiles([
        ["Launches", figure("launches")],
        ["Without a known call", numberAt(all, "without_call") > 0 && figure("without_call")],
        ["Median delay", figure("delay.p50_ns")],
        ["Delays over 100 µs", figure("long_delays")],
        ["Calls over 50 µs", figure("slow_calls")],
        ["Kernels shorter than their call", figure("short_kernels")],
      ]),
      table(all, "streams", {
        label: "streams",
        columns: [
          ...streamColumns(rowsAt(all, "streams")),
          { key: "launches", bar: true },
          "delay.p50_ns",
          "delay.p99_ns",
          "delay.max_ns",
          "short_kernels",
          "mean_depth",
          "max_depth",
        ],
        sortBy: "launches",
      }),
      note(
        "A delay lasts from a call's end to its work's start. In a deep queue a long one is healthy.",
      ),
    ],
    titled(
      "Calls that wait for a device",
      table(device, "syncs", {
        label: "functions",
        columns: ["name", "api", "calls", { key: "total_ns", bar: true }, "max_ns"],
        sortBy: "total_ns",
      }),
    ),
  ];
}

/** @param {unknown} device */
export function copies(device) {
  const captionOf = (/** @type {Row} */ row) =>
    `Copies by size: ${row.direction}${row.pageable ? ", pageable" : ""}`;
  return [
    table(device, "copies", {
      label: "directions",
      columns: [
        "direction",
        { key: "pageable", optional: true },
        "copies",
        "blocking",
        "bytes",
        { key: "active_ns", bar: true },
        "bytes_per_s",
      ],
      sortBy: "active_ns",
    }),
    sizeHistograms(rowsAt(device, "copies"), "copies", captionOf),
  ];
}

/** @param {unknown} path */
export function criticalPath(path) {
  const number = (/** @type {string} */ key) => numberAt(path, key);
  return (
    number("length_ns") > 0 && [
      tiles([
        ["Length", duration(number("length_ns"))],
        ["From", duration(number("start_ns"))],
        ["To", duration(number("end_ns"))],
        ["Blocking calls on it", count(number("sync_edges"))],
        ["Steps inferred from times", count(number("inferred_edges"))],
      ]),
      split(partsOf(path, PATH_CAUSES)),
      table(path, "names", {
        label: "rows",
        columns: ["name", "cause", "count", { key: "time_ns", bar: true }],
        sortBy: "time_ns",
      }),
    ]
  );
}
