// Draws what a plugin has stated: a section's notes, figures and tables.
/** @import { Block, Content, Row } from "./types.ts" */
/** @import { Column } from "./table.js" */
import { legend, partsOf, split, stack, sumOf, tiles } from "report/charts.js";
import { element, facts, nodesOf, note, simulatedBadge, titled } from "report/dom.js";
import { findings } from "report/findings.js";
import { flameGraph } from "report/flame.js";
import { cellOf, isAmount, isTextual, leftOutNote, show } from "report/format.js";
import { Histograms } from "report/histograms.js";
import { at, labelOf, leftOutOf, numberAt, rowsOf, weightOf } from "report/layout.js";
import { matrix } from "report/matrix.js";
import { table } from "report/table.js";

/** @param {Block} column */
const isTable = (column) => column.columns.length > 0 || column.type === "table";

/**
 * @param {Block} column
 * @returns {Column}
 */
const columnOf = (column) => ({
  title: column.title,
  bar: column.weighs,
  text: (row) => cellOf(row, column),
  value: (row) => at(row, column.path),
  isNumber: !isTextual(column) && column.unit !== "boolean",
});

/** The columns of a table, dealt out to its lines and to the rows that they open. */
class Columns {
  /**
   * @param {Row[]} rows
   * @param {Block} block
   */
  constructor(rows, { columns }) {
    const cells = columns.filter((each) => !isTable(each) && !each.paragraph && !each.simulated);
    const varies = (/** @type {Block} */ { path }) =>
      rows.some((row) => at(row, path) !== at(rows[0], path));
    const filled = cells.filter((column) => rows.some((row) => cellOf(row, column)));
    this.rows = rows;
    this.shown = filled.filter((each) => !each.detail && (!each.if_varied || varies(each)));
    this.details = filled.filter((column) => column.detail);
    this.parts = cells.filter((column) => column.part);
    this.mark = columns.find((column) => column.simulated && !isTable(column));
    this.paragraph = columns.findLast((column) => column.paragraph);
    this.inner = columns.filter((column) => isTable(column) && !column.histogram);
    this.histograms = columns
      .filter((column) => column.histogram)
      .map((column) => new Histograms(rows, column))
      .filter((histograms) => histograms.hasBins);
    if (this.shown.length === 0) [this.shown, this.details] = [filled, []];
    if (this.shown.length === 0 && this.paragraph) this.shown = [this.paragraph];
    this.longest = Math.max(...rows.map((row) => sumOf(partsOf(row, this.parts))));
  }

  /**
   * @param {boolean} isSimulated whether the section's heading says so
   * @returns {Column[]}
   */
  inLine(isSimulated) {
    const { mark, parts, longest } = this;
    const isMarked = (/** @type {Row} */ row) => !!mark && !!at(row, mark.path);
    const charts = this.histograms.map((histograms) => histograms.column());
    if (longest > 0)
      charts.push({ title: "", chart: (row) => stack(partsOf(row, parts), longest) });
    if (this.rows.some(isMarked) && !(isSimulated && this.rows.every(isMarked))) {
      charts.push({ title: "", chart: (row) => isMarked(row) && simulatedBadge() });
    }
    return [...this.shown.map(columnOf), ...charts];
  }

  legend() {
    const used = (/** @type {unknown} */ _, /** @type {number} */ index) =>
      this.rows.some((row) => numberAt(row, this.parts[index]) > 0);
    return this.longest > 0 && legend(partsOf({}, this.parts).filter(used));
  }

  get opens() {
    return this.details.length + this.inner.length + this.histograms.length > 0 || !!this.paragraph;
  }

  /**
   * @param {Row} row
   * @param {boolean} isSimulated
   * @returns {Content}
   */
  opened(row, isSimulated) {
    const paragraph = this.paragraph && cellOf(row, this.paragraph);
    return [
      paragraph && element("pre", {}, paragraph),
      element(
        "div",
        { class: "beside" },
        this.inner.map((inner) => {
          const content = nodesOf(tableBlock(row, inner, isSimulated));
          return content.length > 0 && element("div", {}, content);
        }),
        this.histograms.map((histograms) => histograms.figure(row)),
        facts(this.details.map((column) => [column.title, cellOf(row, column)])),
      ),
    ];
  }
}

/**
 * All that a row says, opened or not.
 * @param {Row} row
 * @param {Block} block
 * @returns {string}
 */
const wordsOf = (row, block) =>
  block.columns
    .filter((column) => !column.histogram && !(column.detail && isAmount(column)))
    .flatMap((column) =>
      isTable(column)
        ? rowsOf(row, column).map((inner) => wordsOf(inner, column))
        : cellOf(row, column),
    )
    .join("\n");

/**
 * @param {Row} owner
 * @param {Block} block
 * @param {boolean} isSimulated
 * @returns {Content}
 */
function tableBlock(owner, block, isSimulated) {
  const rows = rowsOf(owner, block);
  if (rows.length === 0) return false;
  if (block.histogram) return new Histograms([owner], block).figure(owner);
  const leftOut = leftOutOf(owner, block.path);
  const flame = block.tree && flameGraph(rows, block, leftOut > 0);
  if (flame) return [titled(block.title, flame), leftOutNote(leftOut, "row")];
  const columns = new Columns(rows, block);
  const weight = weightOf(block);
  const grid = block.matrix && matrix(rows, block);
  const lines = table(rows, {
    label: labelOf(block),
    title: grid ? "" : block.title,
    columns: columns.inLine(isSimulated),
    weigh: weight && block.ordered ? (row) => numberAt(row, weight) : undefined,
    words: (row) => wordsOf(row, block),
    details: columns.opens ? (row) => columns.opened(row, isSimulated) : undefined,
    legend: columns.legend(),
    leftOut,
  });
  return grid ? titled(block.title, element("div", { class: "beside" }, grid, lines)) : lines;
}

/**
 * @param {Row} report
 * @param {Block[]} values
 */
const figures = (report, values) =>
  tiles(
    values
      .filter(({ part, if_varied: ifVaried }) => !part && !ifVaried)
      .map((block) => {
        const value = at(report, block.path);
        const text = value === undefined ? "unknown" : show(value, block.unit);
        return [block.title, !(block.optional && !value) && text];
      }),
  );

/**
 * Values with only notes between them share their tiles, and lines in a row share a box.
 * @param {Block[]} blocks
 */
function runsOf(blocks) {
  /** @type {Block[][]} */
  const runs = [];
  for (const block of blocks) {
    const run = runs.findLast(([first]) => block.type !== "value" || first.type !== "note");
    if (run?.[0].type === block.type && ["value", "line"].includes(block.type)) run.push(block);
    else runs.push([block]);
  }
  return runs;
}

/**
 * Caveats are left to the verdict.
 * @param {Row} report
 * @param {Block} section
 * @returns {Content}
 */
export function sectionContent(report, section) {
  const blocks = section.blocks.filter((block) => !block.if_named && !block.caveat);
  const parts = blocks.filter((block) => block.part && block.type === "value");
  return runsOf(blocks).map((run) => {
    const [block] = run;
    switch (block.type) {
      case "line": {
        const lines = run
          .map(({ text }) => text)
          .join("\n")
          .replace(/^\n+|\n+$/g, "");
        return lines && element("pre", { class: "lines" }, lines);
      }
      case "note":
        return block.text.trim() && element("p", { class: "sentence" }, block.text.trim());
      case "value":
        return [figures(report, run), run.includes(parts[0]) && split(partsOf(report, parts))];
      case "findings":
        return findings(report, block);
      case "table":
        return tableBlock(report, block, !!section.simulated);
      default:
        return note(`Not shown: a block of the unknown type '${block.type}'.`);
    }
  });
}
