// Where the sampled CPU time went.
/** @import { Report, Row, Samples, Section } from "./types.ts" */
import { tiles } from "report/charts.js";
import { note, titled } from "report/dom.js";
import { flameGraph } from "report/flame.js";
import { bytes, count, duration, numberAt, percent, rowsAt, titleOf } from "report/format.js";
import { leftOut, table } from "report/table.js";

const TIMES = [
  { key: "cpu_ns", title: "CPU", bar: true },
  { key: "cpu_share", title: "Share" },
  { key: "spin_ns", title: "Spinning", optional: true },
  { key: "kernel_ns", optional: true },
];

/**
 * @param {Row} counter
 * @returns {[string, string | false]}
 */
function counterTile(counter) {
  if (counter.peak_bytes !== undefined)
    return ["Peak memory", bytes(numberAt(counter, "peak_bytes"))];
  const title =
    titleOf(String(counter.name).replace("-", " ")) + (counter.scaled ? " (scaled)" : "");
  return [title, counter.count !== undefined && count(numberAt(counter, "count"))];
}

/** @param {Samples} samples */
function overview(samples) {
  const shareOf = (/** @type {string} */ key) => percent(numberAt(samples, key) / samples.cpu_ns);
  const counters = rowsAt(samples, "counters");
  const missing = counters.filter((counter) => counter.missing);
  const causes = [...new Set(missing.map((counter) => counter.cause))];
  const namesOf = (/** @type {unknown} */ cause) =>
    missing.flatMap((counter) => (counter.cause === cause ? [counter.name] : [])).join(", ");
  return [
    tiles([
      ["CPU time", duration(samples.cpu_ns)],
      ["Effective", shareOf("effective_ns")],
      ["Spinning", shareOf("spin_ns")],
      ["Profiling", !!samples.profiling_ns && shareOf("profiling_ns")],
      ["In the kernel", !!samples.kernel_ns && shareOf("kernel_ns")],
      ["Not sampled", samples.unsampled_ns > samples.cpu_ns / 10 && duration(samples.unsampled_ns)],
      ["Sampled at", `${count(Math.round(samples.rate_hz))} Hz`],
    ]),
    tiles(counters.map(counterTile)),
    !!samples.clock_cause &&
      note(`Sampled by CPU timers, as the perf clock is ${samples.clock_cause}.`),
    causes.map((cause) => note(`Missing counters: ${namesOf(cause)} (${cause}).`)),
    samples.unread_modules?.map((path) => note(`No loops in ${path}: it has changed or gone.`)),
  ];
}

/**
 * @param {Samples} samples
 * @param {string} key
 * @param {Parameters<typeof table>[2]["columns"]} names
 * @param {Parameters<typeof table>[2]["columns"]} more
 */
const timesTable = (samples, key, names, more = []) =>
  table(samples, key, {
    label: `sampled ${key}`,
    columns: [...names, ...TIMES, ...more],
    sortBy: "cpu_ns",
  });

/**
 * @param {Report} report
 * @returns {Section[]}
 */
export function sampleSections({ samples }) {
  if (!samples) return [];
  const graph = flameGraph(samples.paths, "All samples", "sampled stacks");
  const line = { key: "name", title: "Line" };
  const hotspots = [
    overview(samples),
    titled(
      "By function",
      timesTable(
        samples,
        "functions",
        ["name", "module", "under", "loop"],
        [{ key: "total_ns", hint: "With its callees" }],
      ),
    ),
    titled("By line", timesTable(samples, "lines", [line, "function"])),
    titled(
      "Loops",
      timesTable(
        samples,
        "loops",
        [line, "function", "kind"],
        ["instructions", { key: "vector_bits", optional: true }],
      ),
    ),
    titled("Within API calls", timesTable(samples, "calls", ["name", "api"])),
    rowsAt(samples, "threads").length > 1 &&
      titled("By thread", timesTable(samples, "threads", ["name", "rank", "pid", "tid"])),
  ];
  return [
    { id: "hotspots", title: "Hotspots", content: hotspots },
    {
      id: "cpu-flame",
      title: "CPU flame graph",
      content: graph && [graph, leftOut(samples, "paths")],
    },
  ];
}
