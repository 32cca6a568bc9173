// A table that is a tree, as a flame graph with parents above their children.
/** @import { Block, Row } from "./types.ts" */
import { colorOf, nthColor } from "report/colors.js";
import { button, element, fill, moveFocus, note, searchBox } from "report/dom.js";
import { cellOf, isTextual, percent, show } from "report/format.js";
import { labelOf, numberAt, weightOf } from "report/layout.js";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {string} color
 * @property {number} weight
 * @property {number} depth
 * @property {Frame[]} children
 * @property {Frame} [parent]
 * @property {Row} [row]
 */

const ROW_HEIGHT = 21;
const NARROWEST = 0.001;

/**
 * Rows with the same qualifiers, such as a library, have the same hue.
 * @param {Row[]} rows
 * @param {Block} table
 * @param {Block} naming
 */
function treeOf(rows, table, naming) {
  const qualifiers = table.columns.filter((column) => column.qualifies && isTextual(column));
  /** @type {Map<string, number>} */
  const hues = new Map();
  /** @type {Frame} */
  const root = { name: "all", color: colorOf("range"), weight: 0, depth: 0, children: [] };
  /** @type {Frame[]} */
  const frames = [];
  for (const row of rows) {
    const parent = frames[Number(row.parent ?? -1)] ?? root;
    const [name, weight] = [cellOf(row, naming), numberAt(row, weightOf(table))];
    const group = qualifiers.map((column) => cellOf(row, column)).join("\n");
    const hue = hues.get(group) ?? hues.size;
    hues.set(group, hue);
    const color = nthColor(hue, name);
    const frame = { name, color, weight, depth: parent.depth + 1, children: [], parent, row };
    parent.children.push(frame);
    frames.push(frame);
  }
  // A caller that never returned, or that a filter dropped, weighs less than its callees.
  for (const frame of [...frames.reverse(), root]) {
    frame.children.sort((a, b) => b.weight - a.weight);
    frame.weight = Math.max(
      frame.weight,
      frame.children.reduce((sum, child) => sum + child.weight, 0),
    );
  }
  return root;
}

class FlameGraph {
  wanted = "";
  /** @type {Map<Frame, HTMLElement>} */
  boxes = new Map();
  graph = element("div", { class: "flame", role: "group" });
  readout = element("p", { class: "readout" });
  matches = element("span", { class: "note", role: "status" });

  /**
   * @param {Row[]} rows
   * @param {Block} table
   * @param {Block} weight
   * @param {boolean} isCut
   */
  constructor(rows, table, weight, isCut) {
    const naming = table.columns.find((column) => column.names) ?? table.columns[0];
    this.root = treeOf(rows, table, naming);
    this.unit = weight.unit;
    this.isCut = isCut;
    this.figures = table.columns.filter(
      (each) => each !== naming && each !== weight && !each.detail && each.columns.length === 0,
    );
    this.graph.ariaLabel = this.label = labelOf(table);
  }

  make() {
    const search = searchBox(`Search ${this.label}`, (wanted) => {
      this.wanted = wanted;
      this.markMatches();
    });
    const reset = button("Show all", () => this.zoom(this.root));
    this.zoom(this.root);
    return [
      element("div", { class: "tools" }, search, reset, this.matches),
      element("div", { class: "flame-frame" }, this.graph),
      this.readout,
    ];
  }

  /** @param {Frame} top */
  zoom(top) {
    this.boxes.clear();
    for (let above = top.parent; above; above = above.parent) {
      this.addBox(above, 0, 1).classList.add("above");
    }
    const addWithChildren = (/** @type {Frame} */ frame, /** @type {number} */ left) => {
      if (frame.weight < NARROWEST * top.weight) return;
      this.addBox(frame, left, frame.weight / top.weight);
      for (const child of frame.children) {
        addWithChildren(child, left);
        left += child.weight / top.weight;
      }
    };
    addWithChildren(top, 0);
    const depth = Math.max(...[...this.boxes.keys()].map((frame) => frame.depth));
    this.graph.style.height = `${(depth + 1) * ROW_HEIGHT}px`;
    fill(this.graph, [...this.boxes.values()]);
    this.boxes.get(top)?.setAttribute("tabindex", "0");
    this.describe(top);
    this.markMatches();
  }

  /**
   * @param {Frame} frame
   * @param {number} left
   * @param {number} width
   */
  addBox(frame, left, width) {
    const zoom = (/** @type {Frame} */ top) => {
      this.zoom(top);
      moveFocus(this.graph, this.boxes.get(top));
    };
    const box = button(width > 0.02 && frame.name, () => zoom(frame), {
      tabindex: "-1",
      "aria-label": frame.name,
      style:
        `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * ROW_HEIGHT}px; ` +
        `background-color: ${frame.color}`,
    });
    box.addEventListener("pointerenter", () => this.describe(frame));
    box.addEventListener("focus", () => this.describe(frame));
    box.addEventListener("keydown", (event) => {
      if (event.key === "Escape") zoom(this.root);
      if (!event.key.startsWith("Arrow") || event.altKey) return;
      event.preventDefault();
      const next = this.neighbour(frame, event.key);
      moveFocus(this.graph, next && this.boxes.get(next));
    });
    this.boxes.set(frame, box);
    return box;
  }

  /**
   * @param {Frame} frame
   * @param {string} key
   */
  neighbour(frame, key) {
    if (key === "ArrowUp") return frame.parent;
    if (key === "ArrowDown") return frame.children.find((child) => this.boxes.has(child));
    const row = [...this.boxes.keys()].filter((other) => other.depth === frame.depth);
    return row[row.indexOf(frame) + (key === "ArrowLeft" ? -1 : 1)];
  }

  /** @param {Frame} frame */
  describe({ name, weight, row }) {
    const figures = this.figures
      .filter((column) => row && cellOf(row, column))
      .map((column) => (isTextual(column) ? "" : `${column.title} `) + cellOf(row, column));
    const text = [this.shareOf(weight), ...figures].join(" · ");
    fill(this.readout, element("b", {}, name), element("span", {}, text));
  }

  /** @param {number} weight */
  shareOf(weight) {
    return `${show(weight, this.unit)}, ${percent(weight / this.root.weight)} of all`;
  }

  markMatches() {
    const isMatch = (/** @type {Frame} */ frame) =>
      !!frame.row && frame.name.toLowerCase().includes(this.wanted);
    /** @type {(frame: Frame) => number} */
    const matched = (frame) =>
      isMatch(frame)
        ? frame.weight
        : frame.children.reduce((sum, child) => sum + matched(child), 0);
    for (const [frame, box] of this.boxes) {
      box.classList.toggle("dimmed", !!this.wanted && !isMatch(frame));
    }
    const matches = this.isCut ? "Matches in this page" : "Matches";
    this.matches.textContent = this.wanted && `${matches}: ${this.shareOf(matched(this.root))}`;
  }
}

/**
 * False if the rows have no weight.
 * @param {Row[]} rows
 * @param {Block} table
 * @param {boolean} isCut
 */
export function flameGraph(rows, table, isCut) {
  const weight = weightOf(table);
  if (!weight || !rows.some((row) => numberAt(row, weight) > 0)) return false;
  return [
    new FlameGraph(rows, table, weight, isCut).make(),
    note(`Width: ${weight.title}. Click or press Enter to zoom; arrow keys move.`),
  ];
}
