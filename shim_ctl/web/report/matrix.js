// A table whose first two columns place each row in a grid. A large one has blocks that open.
/** @import { Block, Row } from "./types.ts" */
import { button, element, fill, moveFocus, note } from "report/dom.js";
import { isAmount, show } from "report/format.js";
import { labelOf, numberAt, weightOf } from "report/layout.js";

const MOST_BLOCKS = 32;
const MOST_WITH_FIGURES = 8;

/** @typedef {{ top: number, left: number, size: number }} Square */

class Matrix {
  readout = element("p", { class: "readout", role: "status" });

  /**
   * @param {Row[]} rows
   * @param {Block} table
   * @param {Block} weight
   */
  constructor(rows, table, weight) {
    const [down, across, ...others] = table.columns;
    this.axes = [down.title, across.title];
    this.figures = [weight, ...others.filter((column) => column !== weight && isAmount(column))];
    this.cells = rows.map((row) => ({
      top: numberAt(row, down),
      left: numberAt(row, across),
      amounts: this.figures.map((column) => numberAt(row, column)),
    }));
    const last = this.cells.reduce((most, { top, left }) => Math.max(most, top, left), 0);
    this.whole = { top: 0, left: 0, size: last + 1 };
    this.grid = element("table", { "aria-label": `${labelOf(table)}, as a matrix` });
    this.back = button("Show all", () => this.open(this.whole));
  }

  make() {
    this.grid.addEventListener("keydown", (event) => {
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      const cells = [...this.grid.querySelectorAll("button")];
      const step = event.key === "ArrowLeft" || event.key === "ArrowUp" ? -1 : 1;
      moveFocus(this.grid, cells[cells.findIndex((cell) => cell === event.target) + step]);
    });
    this.draw(this.whole);
    const hint = this.whole.size > MOST_BLOCKS ? " Click a block to open it." : "";
    const axes = note(`Rows: ${this.axes[0]}. Columns: ${this.axes[1]}.${hint} `, this.back);
    return element("div", { class: "matrix" }, this.grid, this.readout, axes);
  }

  /** @param {Square} square */
  open(square) {
    this.draw(square);
    moveFocus(this.grid, this.grid.querySelector("button") ?? undefined);
  }

  /**
   * A block has the sum of its cells, or of rates and shares the largest.
   * @param {Square} square
   * @param {number} step
   */
  sumBlocks({ top, left, size }, step) {
    const adds = this.figures.map(({ unit }) => !["ratio", "bytes_per_s"].includes(unit));
    /** @type {Map<number, number[]>} */
    const sums = new Map();
    for (const cell of this.cells) {
      const [row, column] = [cell.top - top, cell.left - left];
      if (Math.min(row, column) < 0 || Math.max(row, column) >= size) continue;
      const place = Math.floor(row / step) * MOST_BLOCKS + Math.floor(column / step);
      const join = (/** @type {number} */ sum, /** @type {number} */ at) =>
        adds[at] ? sum + cell.amounts[at] : Math.max(sum, cell.amounts[at]);
      sums.set(place, sums.get(place)?.map(join) ?? cell.amounts);
    }
    return sums;
  }

  /** @param {Square} square */
  draw(square) {
    const step = Math.ceil(square.size / MOST_BLOCKS);
    const sums = this.sumBlocks(square, step);
    const largest = Math.max(0, ...[...sums.values()].map(([weight]) => weight));
    const starts = (/** @type {number} */ first) =>
      Array.from({ length: Math.ceil(square.size / step) }, (_, at) => first + at * step).filter(
        (start) => start < this.whole.size,
      );
    const hasFigures = square.size <= MOST_WITH_FIGURES;
    const heading = (/** @type {number} */ start, /** @type {number} */ index, scope = "col") =>
      element(
        "th",
        { scope },
        (square.size <= 16 || index % 4 === 0) && element("span", {}, `${start}`),
      );
    const rows = starts(square.top).map((top, row) => {
      const cells = starts(square.left).map((left, column) => {
        const sum = sums.get(row * MOST_BLOCKS + column);
        const block = { top, left, size: step };
        return element("td", {}, sum && this.makeCell(block, sum, largest, hasFigures));
      });
      return element("tr", {}, heading(top, row, "row"), cells);
    });
    const headings = starts(square.left).map((start, index) => heading(start, index));
    fill(this.grid, element("tr", {}, element("th"), headings), rows);
    this.grid.className = hasFigures ? "with-figures" : "";
    this.grid.style.setProperty("--cell", `${Math.floor(448 / Math.max(headings.length, 12))}px`);
    this.grid.querySelector("button")?.setAttribute("tabindex", "0");
    this.readout.textContent = `The strongest colour is ${show(largest, this.figures[0].unit)}.`;
    this.back.hidden = square === this.whole;
  }

  /**
   * @param {Square} block
   * @param {number[]} sum
   * @param {number} largest
   * @param {boolean} hasFigure
   */
  makeCell(block, sum, largest, hasFigure) {
    const place = [block.top, block.left].map((first, axis) => {
      const last = Math.min(first + block.size, this.whole.size) - 1;
      return `${this.axes[axis]} ${first}${last > first ? `–${last}` : ""}`;
    });
    const amounts = this.figures.map(({ unit }, at) => show(sum[at], unit));
    const figures = this.figures.map(({ title }, at) => `${title} ${amounts[at]}`);
    const text = `${place.join(", ")}: ${figures.join(", ")}`;
    const describe = () => fill(this.readout, text);
    const strength = 0.15 + (0.85 * sum[0]) / (largest || 1);
    const act = block.size > 1 ? () => this.open(block) : describe;
    const cell = button(hasFigure && amounts[0], act, {
      tabindex: "-1",
      "aria-label": text,
      class: strength > 0.7 ? "strong" : undefined,
      style: `--strength: ${100 * strength}%`,
    });
    cell.addEventListener("pointerenter", describe);
    cell.addEventListener("focus", describe);
    return cell;
  }
}

/**
 * False if the table has no figure to draw.
 * @param {Row[]} rows
 * @param {Block} table
 */
export function matrix(rows, table) {
  const weight = weightOf(table) ?? table.columns[2];
  return table.columns.length > 2 && new Matrix(rows, table, weight).make();
}
