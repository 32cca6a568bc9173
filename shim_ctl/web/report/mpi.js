// Each MPI job: its balance, ranks, waits and traffic.
/** @import { Job, Page, Pair, Row, Section } from "./types.ts" */
import { legend, split, stack, tiles } from "report/charts.js";
import { colorOf } from "report/colors.js";
import { element, note, titled } from "report/dom.js";
import { count, duration, numberAt, show } from "report/format.js";
import { matrix } from "report/matrix.js";
import { table } from "report/table.js";

const MOST_JOBS = 20;

/** @param {Row} rank */
function partsOf(rank) {
  const inMpi = numberAt(rank, "mpi_ns");
  const waiting = Math.min(inMpi, numberAt(rank, "waits.total_ns"));
  return [
    { label: "Outside MPI", ns: numberAt(rank, "outside_ns"), color: colorOf("compute") },
    { label: "In MPI", ns: inMpi - waiting, color: colorOf("communication") },
    { label: "Waiting in MPI", ns: waiting, color: colorOf("sync") },
  ];
}

/** @param {Job} job */
function ranks(job) {
  const longest = Math.max(
    ...job.ranks.map((rank) => rank.mpi_ns + numberAt(rank, "outside_ns")),
    1,
  );
  return [
    legend(partsOf({})),
    table(job, "ranks", {
      label: "ranks",
      columns: [
        "rank",
        "host",
        "elapsed_ns",
        { key: "outside_ns", title: "Outside MPI" },
        { key: "mpi_ns", title: "In MPI" },
        { key: "waits.total_ns", title: "Waiting" },
        { key: "caused_waits.total_ns", title: "Waited for", hint: "By the other ranks" },
        "unfinished_call",
        "last_call",
        { key: "mpi_ns", title: "Time", chart: (rank) => stack(partsOf(rank), longest) },
      ],
      sortBy: job.ranks.length > 12 ? "outside_ns" : undefined,
    }),
  ];
}

/** @param {Job} job */
const waits = ({ waits }) =>
  split(
    /** @type {const} */ ([
      ["Barrier or N × N", "all_to_all_ns", "sync"],
      ["Late sender", "late_sender_ns", "copy"],
      ["Late receiver", "late_receiver_ns", "io"],
      ["Late broadcast", "late_broadcast_ns", "communication"],
      ["Early reduce", "early_reduce_ns", "range"],
    ]).map(([label, key, kind]) => ({ label, ns: numberAt(waits, key), color: colorOf(kind) })),
  );

/**
 * @param {Job} job
 * @param {Pair[] | undefined} blocks
 */
function traffic({ pairs = [], pair_count: pairCount = 0, rank_count: rankCount }, blocks) {
  const isCut = pairs.length < pairCount;
  const cutParts = blocks ? "The table and an opened block have" : "The table and the matrix have";
  const columns = ["from", "to", "messages", { key: "bytes", bar: true }];
  return [
    pairs.length > 0 &&
      element(
        "div",
        { class: "beside" },
        matrix(pairs, rankCount, isCut ? blocks : undefined),
        table({ pairs }, "pairs", { label: "pairs", columns, sortBy: "bytes" }),
      ),
    isCut &&
      note(`${cutParts} only the heaviest ${count(pairs.length)} of ${count(pairCount)} pairs.`),
  ];
}

/**
 * @param {Job} job
 * @param {Pair[] | undefined} blocks
 */
const jobContent = (job, blocks) => [
  element("p", { class: "whole-name" }, job.command),
  tiles([
    ["Ranks", count(job.rank_count)],
    ["Elapsed", show("elapsed_ns", job.elapsed_ns)],
    ["Load balance", show("load_balance", job.load_balance)],
    ["Communication efficiency", show("efficiency", job.communication_efficiency)],
    [
      "Straggler",
      job.straggler && `rank ${job.straggler.rank}`,
      job.straggler && `the others lost ${duration(job.straggler.lost_ns)}`,
    ],
  ]),
  titled("Ranks", ranks(job)),
  titled("What the ranks waited for", waits(job)),
  titled(
    "Time on a rank, by function",
    table(job, "functions", {
      label: "functions",
      columns: [
        "name",
        "calls",
        "min_ns",
        { key: "min_rank", title: "On rank" },
        { key: "mean_ns", bar: true },
        "max_ns",
        { key: "max_rank", title: "On rank" },
        { key: "waits.total_ns", title: "Waiting, all ranks" },
      ],
      sortBy: "mean_ns",
    }),
  ),
  titled("Bytes sent between ranks", traffic(job, blocks)),
];

/**
 * @param {Page} page
 * @returns {Section[]}
 */
export function mpiSections({ report: { mpi }, rank_blocks: blocks }) {
  const jobs = mpi?.jobs ?? [];
  const longest = [...jobs]
    .sort((a, b) => numberAt(b, "elapsed_ns") - numberAt(a, "elapsed_ns"))
    .slice(0, MOST_JOBS);
  const columns = ["command", "rank_count", "elapsed_ns", "load_balance", "straggler.rank"];
  return [
    {
      id: "jobs",
      title: "MPI jobs",
      content: jobs.length > 1 && table(mpi, "jobs", { label: "jobs", columns }),
    },
    ...jobs.map((job, index) => ({
      id: `mpi-${index + 1}`,
      title: jobs.length > 1 ? `MPI job ${index + 1}` : "MPI",
      content: longest.includes(job) && jobContent(job, blocks),
    })),
  ];
}
