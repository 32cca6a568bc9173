// How far the run can be trusted, and what to fix first.
/** @import { Finding, Page, Section, Trust } from "./types.ts" */
import { tiles } from "report/charts.js";
import { element, note, simulatedBadge, titled } from "report/dom.js";
import { count, countOf, duration, numberAt, percent } from "report/format.js";
import { facts } from "report/generic.js";
import { table } from "report/table.js";

const MOST_LINES = 6;
const NOTABLE_OVERHEAD = 0.05;
const NOTABLE_OVERHEAD_NS = 20e6;

/** @type {[key: string, noun: string, rest: string][]} */
const LOSSES = [
  ["lost_events", "event", "happened but could not be recorded."],
  ["unfinished_calls", "call", "never returned."],
  ["unfinished_commands", "device command", "never completed."],
  ["failed_commands", "device command", "failed."],
  ["commands_without_times", "device command", "came without times."],
  ["commands_without_delays", "device command", "came without queueing times."],
  ["unseen_left_out", "more unseen thing", "did not fit into this page."],
  ["warnings_left_out", "more warning", "did not fit into this page."],
];

/**
 * @param {Page} page
 * @param {Trust} trust
 */
function caveatsOf({ report }, trust) {
  const caveats = LOSSES.filter(([key]) => numberAt(trust, key) > 0).map(
    ([key, noun, rest]) => `${countOf(numberAt(trust, key), noun)} ${rest}`,
  );
  if (trust.exit?.signal) caveats.unshift(`The program was killed by ${trust.exit.signal}.`);
  if (trust.exit?.status) caveats.unshift(`The program exited with status ${trust.exit.status}.`);
  for (const { what, why, remedy } of trust.unseen ?? []) {
    caveats.push(`Not seen: ${what}: ${why}. To see it, ${remedy}.`);
  }
  if (trust.calls === 0 && !trust.device_events && !trust.samples && !report.leaks) {
    caveats.push("No call was recorded.");
  }
  if (trust.filter) caveats.push(`Only a part of the run is shown: ${trust.filter}`);
  if (trust.simulated_events) {
    caveats.push("Device times are simulated: they come from a model, and not from hardware.");
  }
  if ((trust.clocks ?? 1) > 1 && trust.clock_error_ns === undefined) {
    caveats.push("The hosts' clocks are aligned only as well as their system time is.");
  }
  const overhead = overheadOf(trust, report.elapsed_ns);
  if (overhead >= NOTABLE_OVERHEAD && (trust.estimated_overhead_ns ?? 0) >= NOTABLE_OVERHEAD_NS) {
    caveats.push(`Profiling took about ${percent(overhead)} of the elapsed time.`);
  }
  const ofSections = [report.mpi, report.leaks].flatMap((part) => part?.warnings ?? []);
  return [...caveats, ...ofSections, ...trust.warnings];
}

/**
 * @param {Trust} trust
 * @param {number | undefined} elapsedNs
 */
const overheadOf = (trust, elapsedNs) =>
  elapsedNs ? (trust.estimated_overhead_ns ?? 0) / elapsedNs : 0;

/**
 * The first few, and the others on request.
 * @param {string[]} lines
 * @param {string} [style]
 */
function shortList(lines, style, most = MOST_LINES) {
  const list = (/** @type {string[]} */ some) =>
    element(
      "ul",
      { class: style },
      some.map((line) => element("li", {}, line)),
    );
  const others = lines.slice(most);
  return [
    lines.length > 0 && list(lines.slice(0, most)),
    others.length > 0 &&
      element("details", {}, element("summary", {}, `${count(others.length)} more`), list(others)),
  ];
}

/**
 * @param {Page} page
 * @returns {Section}
 */
export function trustSection(page) {
  const trust = page.report.trust ?? page.run;
  const elapsedNs = page.report.elapsed_ns;
  const caveats = caveatsOf(page, trust);
  const lossless = page.report.leaks ? "No event was lost" : "Nothing was lost";
  const clean = page.report.trust ? `${lossless} or left unfinished.` : `${lossless}.`;
  const { estimated_overhead_ns: overheadNs, clock_error_ns: errorNs, commands, apis } = trust;
  /** @type {Parameters<typeof facts>[0]} */
  const about = [];
  if (commands?.length) about.push(["Ran", shortList(commands, "commands", 1)]);
  if (apis?.length) about.push(["APIs", apis.join(", ")]);
  const content = [
    element(
      "div",
      { class: caveats.length > 0 ? "verdict careful" : "verdict" },
      element("strong", {}, caveats.length > 0 ? "Read with care" : clean),
      shortList(caveats),
    ),
    tiles([
      ["Elapsed", !!elapsedNs && duration(elapsedNs)],
      ["Calls", !!trust.calls && count(trust.calls)],
      ["Samples", !!trust.samples && count(trust.samples)],
      [
        "Device events",
        !!trust.device_events && count(trust.device_events),
        !!trust.simulated_events && simulatedBadge(),
      ],
      ["Processes", !!trust.processes && count(trust.processes)],
      ["Lost events", count(trust.lost_events)],
      ["Profiling took about", !!overheadNs && duration(overheadNs)],
      ["Clock error", (trust.clocks ?? 1) > 1 && errorNs !== undefined && duration(errorNs)],
    ]),
    facts(about),
    titled(
      "Unfinished calls",
      table(trust, "unfinished", {
        label: "calls",
        columns: ["name", "file", "rank", "pid", "tid", "start_ns", "open_ns"],
      }),
    ),
  ];
  return { id: "trust", title: "Trust", content };
}

/**
 * @param {Finding} finding
 * @param {number | undefined} elapsedNs
 */
const findingItem = (finding, elapsedNs) =>
  element(
    "li",
    {},
    element(
      "div",
      { class: "stake" },
      element("b", {}, duration(finding.stake_ns)),
      element("small", {}, "at stake"),
      !!elapsedNs && element("small", {}, `${percent(finding.stake_ns / elapsedNs)} of the run`),
    ),
    element(
      "div",
      {},
      element("h3", {}, finding.title, finding.simulated && [" ", simulatedBadge()]),
      shortList(finding.evidence),
      element("p", { class: "suggestion" }, finding.suggestion),
    ),
  );

/**
 * @param {Page} page
 * @returns {Section}
 */
export function findingsSection({ report: { advice, elapsed_ns: elapsedNs } }) {
  const content =
    advice &&
    (advice.length > 0
      ? element(
          "ol",
          { class: "findings" },
          advice.map((finding) => findingItem(finding, elapsedNs)),
        )
      : note("None of the known problems takes a notable part of this run."));
  return { id: "findings", title: "Findings", content };
}
