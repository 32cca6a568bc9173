// How far the run can be trusted.
/** @import { Block, Content, Page, Row } from "./types.ts" */
import { element, shortList } from "report/dom.js";
import { countOf } from "report/format.js";
import { at, isRow, listOf, numberAt } from "report/layout.js";

/** @type {[key: string, noun: string, rest: string][]} */
const LOSSES = [
  ["lost_events", "event", "happened but could not be recorded"],
  ["unfinished_calls", "call", "never returned"],
  ["unseen_left_out", "more unseen thing", "did not fit into this page"],
  ["warnings_left_out", "more warning", "did not fit into this page"],
];

/**
 * @param {Row} trust
 * @param {Block[]} sections
 */
function caveatsOf(trust, sections) {
  const [signal, status] = ["signal", "status"].map((key) => at(trust, ["exit", key]));
  const stated = sections.flatMap(({ id, title, blocks }) =>
    blocks
      .filter((block) => block.caveat && !block.if_named)
      .map(({ text }) => (id === "trust" ? "" : `${title}: `) + text.trim()),
  );
  const filter = String(trust.filter ?? "");
  return [
    signal && `the program was killed by ${signal}`,
    status && `the program exited with status ${status}`,
    ...LOSSES.map(([key, noun, rest]) => {
      const amount = numberAt(trust, { path: [key] });
      return amount > 0 && `${countOf(amount, noun)} ${rest}`;
    }),
    filter && !stated.some((text) => text.includes(filter)) && `only what passes ${filter}`,
    ...listOf(trust.warnings),
    ...listOf(trust.unseen)
      .filter(isRow)
      .map(({ what, why, remedy }) => `unseen: ${what}: ${why}; to see it, ${remedy}`),
    ...stated,
  ]
    .filter(Boolean)
    .map(String);
}

/**
 * @param {Page["report"]} report
 * @param {Block[]} sections
 * @returns {Content}
 */
export function verdict({ trust }, sections) {
  const caveats = caveatsOf(isRow(trust) ? trust : {}, sections);
  const isClean = caveats.length === 0;
  return element(
    "div",
    { class: isClean ? "verdict" : "verdict careful" },
    element("strong", {}, isClean ? "No event was lost." : "Read with care"),
    shortList(caveats, { most: 8 }),
  );
}
