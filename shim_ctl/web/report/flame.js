// The call paths as a flame graph, with callers above their callees.
/** @import { CallPath, Report, Section } from "./types.ts" */
import { colorOf, isRangeApi } from "report/colors.js";
import { button, element, fill, moveFocus, note, searchBox } from "report/dom.js";
import { countOf, duration, percent, titleOf } from "report/format.js";
import { leftOut } from "report/table.js";

/**
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} ns
 * @property {number} depth
 * @property {Frame[]} children
 * @property {Frame} [parent]
 * @property {CallPath} [path]
 */

const ROW_HEIGHT = 21;
const NARROWEST = 0.001;

/**
 * @param {CallPath[]} paths
 * @param {string} rootName
 */
function treeOf(paths, rootName) {
  /** @type {Frame} */
  const root = { name: rootName, ns: 0, depth: 0, children: [] };
  /** @type {Frame[]} */
  const frames = [];
  for (const path of paths) {
    const parent = frames[path.parent ?? -1] ?? root;
    const { name, total_ns: ns } = path;
    const frame = { name, ns, depth: parent.depth + 1, children: [], parent, path };
    parent.children.push(frame);
    frames.push(frame);
  }
  // A caller that never returned, or that a filter dropped, has less time than its callees.
  for (const frame of [...frames.reverse(), root]) {
    frame.children.sort((a, b) => b.ns - a.ns);
    frame.ns = Math.max(
      frame.ns,
      frame.children.reduce((sum, child) => sum + child.ns, 0),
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
   * @param {Frame} root
   * @param {string} label
   */
  constructor(root, label) {
    this.root = root;
    this.label = label;
    this.graph.ariaLabel = titleOf(label);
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
      if (frame.ns < NARROWEST * top.ns) return;
      this.addBox(frame, left, frame.ns / top.ns);
      for (const child of frame.children) {
        addWithChildren(child, left);
        left += child.ns / top.ns;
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
    const isRange = !frame.path || isRangeApi(frame.path.api ?? "");
    const zoom = (/** @type {Frame} */ top) => {
      this.zoom(top);
      moveFocus(this.graph, this.boxes.get(top));
    };
    const box = button(width > 0.02 && frame.name, () => zoom(frame), {
      tabindex: "-1",
      "aria-label": frame.name,
      style:
        `left: ${100 * left}%; width: ${100 * width}%; top: ${frame.depth * ROW_HEIGHT}px; ` +
        `background-color: ${colorOf(isRange ? "range" : "", frame.name)}`,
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
  describe({ name, ns, path }) {
    const figures = [`${duration(ns)}, ${percent(ns / this.root.ns)} of all`];
    if (path) figures.push(`self ${duration(path.self_ns)}`);
    if (path?.api) figures.push(countOf(path.calls ?? 0, "call"), path.api);
    if (path?.module) figures.push(path.module);
    fill(this.readout, element("b", {}, name), element("span", {}, figures.join(" · ")));
  }

  markMatches() {
    const isMatch = (/** @type {Frame} */ frame) =>
      !!frame.path && frame.name.toLowerCase().includes(this.wanted);
    /** @type {(frame: Frame) => number} */
    const matchedNs = (frame) =>
      isMatch(frame) ? frame.ns : frame.children.reduce((sum, child) => sum + matchedNs(child), 0);
    for (const [frame, box] of this.boxes) {
      box.classList.toggle("dimmed", !!this.wanted && !isMatch(frame));
    }
    const ns = matchedNs(this.root);
    this.matches.textContent =
      this.wanted && `Matches take ${duration(ns)}, ${percent(ns / this.root.ns)} of all`;
  }
}

/**
 * False if the paths have no time.
 * @param {CallPath[]} paths
 * @param {string} rootName
 * @param {string} label
 */
export function flameGraph(paths, rootName, label) {
  const root = treeOf(paths, rootName);
  return (
    root.ns > 0 && [
      new FlameGraph(root, label).make(),
      note("Width is time, summed over threads. Click or press Enter to zoom; arrow keys move."),
    ]
  );
}

/**
 * @param {Report} report
 * @returns {Section}
 */
export function flameSection(report) {
  const graph = flameGraph(report.paths ?? [], "All recorded calls", "call paths");
  const content = graph && [
    graph,
    leftOut(report, "paths"),
    !!report.calls_without_path &&
      note(`Not shown: ${countOf(report.calls_without_path, "call")} without a known path.`),
  ];
  return { id: "flame", title: "Flame graph", content };
}
