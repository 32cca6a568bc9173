// What to fix first.
/** @import { Block, Row } from "./types.ts" */
import { element, note, shortList, simulatedBadge } from "report/dom.js";
import { duration, leftOutNote, percent } from "report/format.js";
import { leftOutOf, listOf, rowsOf } from "report/layout.js";

/**
 * @param {Row} finding
 * @param {number} elapsedNs
 */
function item({ title, stake_ns: stake, simulated, evidence, suggestion }, elapsedNs) {
  const stakeNs = Number(stake) || 0;
  return element(
    "li",
    {},
    element(
      "div",
      { class: "stake" },
      element("b", {}, duration(stakeNs)),
      element("small", {}, "at stake"),
      elapsedNs > 0 && element("small", {}, `${percent(stakeNs / elapsedNs)} of the run`),
    ),
    element(
      "div",
      {},
      element("h3", {}, String(title ?? ""), !!simulated && [" ", simulatedBadge()]),
      shortList(listOf(evidence).map(String)),
      !!suggestion && element("p", { class: "suggestion" }, String(suggestion)),
    ),
  );
}

/**
 * @param {Row} report
 * @param {Block} block
 */
export function findings(report, block) {
  const items = rowsOf(report, block).map((row) => item(row, Number(report.elapsed_ns)));
  return items.length > 0
    ? [
        element("ol", { class: "findings" }, items),
        leftOutNote(leftOutOf(report, block.path), "finding"),
      ]
    : note("No advice on speed: nothing that Shim looks for costs this run a notable time.");
}
