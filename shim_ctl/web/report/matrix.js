// Who sends how much to whom. Many ranks are drawn in blocks, which can be opened.
/** @import { Pair } from "./types.ts" */
import { button, element, fill, moveFocus, note } from "report/dom.js";
import { bytes, countOf } from "report/format.js";

const MOST_BLOCKS = 32;
const MOST_WITH_FIGURES = 8;

/** @typedef {{ from: number, to: number, size: number }} Square ranks from these two on */

/**
 * @param {Pair[]} pairs
 * @param {Square} square
 * @param {number} step ranks in a block
 */
function sumBlocks(pairs, { from, to, size }, step) {
  /** @type {Map<number, { bytes: number, messages: number }>} */
  const sums = new Map();
  for (const pair of pairs) {
    const [row, column] = [pair.from - from, pair.to - to];
    if (Math.min(row, column) < 0 || Math.max(row, column) >= size) continue;
    const place = Math.floor(row / step) * MOST_BLOCKS + Math.floor(column / step);
    const sum = sums.get(place) ?? { bytes: 0, messages: 0 };
    sums.set(place, { bytes: sum.bytes + pair.bytes, messages: sum.messages + pair.messages });
  }
  return sums;
}

class Matrix {
  grid = element("table", { "aria-label": "Bytes sent between ranks" });
  readout = element("p", { class: "readout", role: "status" });

  /**
   * @param {Pair[]} pairs
   * @param {number} rankCount
   * @param {Pair[]} overview
   */
  constructor(pairs, rankCount, overview) {
    this.overview = overview;
    this.pairs = pairs;
    this.whole = { from: 0, to: 0, size: rankCount };
    this.back = button("Show all ranks", () => this.open(this.whole));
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
    return element(
      "div",
      { class: "matrix" },
      this.grid,
      this.readout,
      note(`Rows send, and columns receive.${hint} `, this.back),
    );
  }

  /** @param {Square} square */
  open(square) {
    this.draw(square);
    moveFocus(this.grid, this.grid.querySelector("button") ?? undefined);
  }

  /** @param {Square} square */
  draw(square) {
    const step = Math.ceil(square.size / MOST_BLOCKS);
    const sums = sumBlocks(square === this.whole ? this.overview : this.pairs, square, step);
    const largest = Math.max(1, ...[...sums.values()].map((sum) => sum.bytes));
    const starts = (/** @type {number} */ first) =>
      Array.from({ length: Math.ceil(square.size / step) }, (_, at) => first + at * step).filter(
        (rank) => rank < this.whole.size,
      );
    const hasFigures = square.size <= MOST_WITH_FIGURES;
    const heading = (/** @type {number} */ rank, /** @type {number} */ index, scope = "col") =>
      element(
        "th",
        { scope },
        (square.size <= 16 || index % 4 === 0) && element("span", {}, `${rank}`),
      );
    const rows = starts(square.from).map((from, row) => {
      const cells = starts(square.to).map((to, column) => {
        const sum = sums.get(row * MOST_BLOCKS + column);
        const block = { from, to, size: step };
        return element("td", {}, sum && this.makeCell(block, sum, largest, hasFigures));
      });
      return element("tr", {}, heading(from, row, "row"), cells);
    });
    const headings = starts(square.to).map((rank, index) => heading(rank, index));
    fill(this.grid, element("tr", {}, element("th"), headings), rows);
    this.grid.className = hasFigures ? "with-figures" : "";
    this.grid.style.setProperty("--cell", `${Math.floor(448 / Math.max(headings.length, 12))}px`);
    this.grid.querySelector("button")?.setAttribute("tabindex", "0");
    this.readout.textContent = `The strongest colour is ${bytes(largest)}.`;
    this.back.hidden = square === this.whole;
  }

  /**
   * @param {Square} block
   * @param {{ bytes: number, messages: number }} sum
   * @param {number} largest
   * @param {boolean} hasFigure
   */
  makeCell(block, sum, largest, hasFigure) {
    const ranks = (/** @type {number} */ first) => {
      const last = Math.min(first + block.size, this.whole.size) - 1;
      return last > first ? `ranks ${first}–${last}` : `rank ${first}`;
    };
    const text =
      `From ${ranks(block.from)} to ${ranks(block.to)}: ` +
      `${bytes(sum.bytes)} in ${countOf(sum.messages, "message")}`;
    const describe = () => fill(this.readout, text);
    const strength = 0.15 + (0.85 * sum.bytes) / largest;
    const act = block.size > 1 ? () => this.open(block) : describe;
    const cell = button(hasFigure && bytes(sum.bytes), act, {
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
 * @param {Pair[]} pairs
 * @param {number} rankCount
 * @param {Pair[]} overview what to draw until a block is opened
 */
export const matrix = (pairs, rankCount, overview = pairs) =>
  new Matrix(pairs, rankCount, overview).make();
