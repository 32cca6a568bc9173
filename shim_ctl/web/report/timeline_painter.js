// Draws the part of the timeline that is in view.
/** @import { Density } from "./types.ts" */
/** @import { Arrow, Group, Lane, Slice } from "./timeline_model.js" */
/** @import { TimelineView } from "./timeline_view.js" */
import { moment } from "report/format.js";
import {
  DENSITY_HEIGHT,
  GROUP_HEIGHT,
  LANE_PADDING,
  ROW_HEIGHT,
  rowHeightOf,
  valueOf,
} from "report/timeline_model.js";
import { RULER_HEIGHT } from "report/timeline_view.js";

const TEXT_ON_SLICES = "#10151c";
const LETTER_WIDTH = 6.5;

/**
 * From 0 to 1.
 * @param {Density} density
 * @param {number} bin
 */
const levelOf = ({ levels }, bin) => (levels.charCodeAt(bin) - "a".charCodeAt(0)) / 25 || 0;

export class Painter {
  /** @param {TimelineView} view */
  constructor(view) {
    this.view = view;
    this.pen = /** @type {CanvasRenderingContext2D} */ (view.canvas.getContext("2d"));
    this.style = getComputedStyle(view.scroller);
    this.height = view.scroller.clientHeight;
    /** Turns a height in the model into one on the canvas. */
    this.shift = RULER_HEIGHT - view.scroller.scrollTop;
  }

  paint() {
    const { view, pen } = this;
    view.measure();
    view.canvas.width = view.width * devicePixelRatio;
    view.canvas.height = this.height * devicePixelRatio;
    view.canvas.style.cssText = `width: ${view.width}px; height: ${this.height}px`;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.textBaseline = "middle";
    for (const time of this.ticks().times) this.box("--line", view.xOf(time), 0, 1, this.height);
    for (const group of view.model.groups) {
      if (this.isInView(group.top, GROUP_HEIGHT)) this.paintGroup(group);
      for (const lane of group.folded ? [] : group.lanes) {
        if (this.isInView(lane.top, lane.height)) this.paintLane(lane);
      }
    }
    if (view.selected) this.paintSelection(view.selected);
    this.paintRuler();
  }

  /**
   * @param {number} top
   * @param {number} height
   */
  isInView(top, height) {
    return top + this.shift < this.height && top + height + this.shift > 0;
  }

  /** @param {string} color or the name of a CSS variable */
  use(color) {
    const value = color.startsWith("--") ? this.style.getPropertyValue(color) : color;
    this.pen.fillStyle = this.pen.strokeStyle = value;
  }

  /** @type {(color: string, x: number, y: number, width: number, height: number) => void} */
  box(color, x, y, width, height) {
    this.use(color);
    this.pen.fillRect(Math.round(x), y, width, height);
  }

  /** @type {(color: string, text: string, x: number, y: number, room: number) => void} */
  write(color, text, x, y, room) {
    let shown = text.slice(0, Math.ceil(room / 4));
    for (let width; shown && (width = this.pen.measureText(shown).width) > room;) {
      const letters = Math.floor((shown.length * room) / width) - 1;
      shown = letters > 1 ? `${text.slice(0, letters)}…` : "";
    }
    this.use(color);
    this.pen.fillText(shown, x, y);
  }

  /** @param {number} weight */
  setFont(weight) {
    this.pen.font = `${weight} 11px ${this.style.fontFamily}`;
  }

  ticks() {
    const { from, to, nsPerPixel } = this.view;
    const least = Math.max(1, 110 * nsPerPixel);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(from / step);
    const length = Math.floor(to / step) - first + 1;
    return { step, times: Array.from({ length }, (_, index) => (first + index) * step) };
  }

  paintRuler() {
    const { view } = this;
    const { step, times } = this.ticks();
    this.box("--card", 0, 0, view.width, RULER_HEIGHT);
    this.box("--line-strong", 0, RULER_HEIGHT - 1, view.width, 1);
    this.setFont(400);
    for (const time of times) {
      const [x, label] = [view.xOf(time), moment(time, step, view.to)];
      this.box("--line-strong", x, 6, 1, RULER_HEIGHT - 6);
      if (x + LETTER_WIDTH * label.length < view.width)
        this.write("--muted", label, x + 5, 13, 200);
    }
  }

  /** @param {Group} group */
  paintGroup({ name, top, folded, lanes }) {
    const y = top + this.shift;
    const label = lanes.some((lane) => lane.simulated) ? `${name} · simulated` : name;
    this.box("--page", 0, y, this.view.width, GROUP_HEIGHT);
    this.setFont(600);
    this.write("--muted", folded ? "▸" : "▾", 8, y + GROUP_HEIGHT / 2, 20);
    this.write("--text", label, 22, y + GROUP_HEIGHT / 2 + 1, this.view.width - 30);
  }

  /** @param {Lane} lane */
  paintLane(lane) {
    const { view } = this;
    const y = lane.top + this.shift;
    this.setFont(400);
    lane.rows.forEach((row, index) => {
      const top = lane.top + LANE_PADDING + index * rowHeightOf(lane);
      if (lane.counter) this.paintCounter(row, top + this.shift, lane.counter);
      else if (this.isInView(top, ROW_HEIGHT)) this.paintRow(row, top + this.shift);
    });
    if (lane.rest) this.paintDensity(lane.rest, y + lane.height - LANE_PADDING);
    this.box("--card", 0, y, view.labelWidth, lane.height);
    this.box("--line", view.labelWidth - 1, y, 1, lane.height);
    this.box("--line", 0, y + lane.height - 1, view.width, 1);
    const labelY = Math.min(Math.max(y, RULER_HEIGHT) + 11, y + lane.height - 8);
    this.write("--text", lane.name, 22, labelY, view.labelWidth - 28);
  }

  /**
   * Where a slice is on the canvas; at least one pixel wide.
   * @param {Slice} slice
   */
  extentOf({ start, end }) {
    const { view } = this;
    const left = Math.max(view.labelWidth, Math.min(Math.round(view.xOf(start)), view.width - 1));
    return { left, width: Math.max(1, Math.min(Math.round(view.xOf(end)), view.width) - left) };
  }

  /**
   * @param {Slice[]} row
   * @param {number} y
   */
  paintRow(row, y) {
    const { view, pen } = this;
    let paintedTo = 0;
    for (const slice of row) {
      if (slice.start > view.to) break;
      if (slice.end < view.from) continue;
      const { left, width } = this.extentOf(slice);
      const isMatch = view.matches?.has(slice.name);
      if (width === 1 && left + 1 === paintedTo && !isMatch && !slice.unfinished) continue;
      paintedTo = left + width;
      pen.globalAlpha = isMatch === false ? 0.2 : 1;
      if (slice.type === "instant") {
        this.write("--muted", "◆", left - 4, y + ROW_HEIGHT / 2, 20);
        continue;
      }
      this.box(slice.color, left, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
      if (slice.unfinished) this.write("--careful", "▶", left + width, y + ROW_HEIGHT / 2, 20);
      if (width > 26) {
        const label = slice.unfinished ? `${slice.name} (unfinished)` : slice.name;
        this.write(TEXT_ON_SLICES, label, left + 3, y + ROW_HEIGHT / 2, width - 7);
      }
    }
    pen.globalAlpha = 1;
  }

  /**
   * A value lasts until the next.
   * @param {Slice[]} row
   * @param {number} y
   * @param {{ low: number, high: number }} range
   */
  paintCounter(row, y, { low, high }) {
    const { view } = this;
    const yOf = (/** @type {number} */ value) =>
      y + (2 * ROW_HEIGHT - 2) * (1 - (value - low) / (high - low || 1));
    this.pen.globalAlpha = 0.55;
    row.forEach((slice, index) => {
      const end = row[index + 1]?.start ?? view.last;
      if (slice.start > view.to || end < view.from) return;
      const { left, width } = this.extentOf({ ...slice, end });
      const [top, zero] = [yOf(valueOf(slice)), yOf(0)];
      this.box(slice.color, left, Math.min(top, zero), width, Math.abs(zero - top) + 1);
    });
    this.pen.globalAlpha = 1;
  }

  /**
   * @param {Density} density
   * @param {number} bottom
   */
  paintDensity(density, bottom) {
    const { view, pen } = this;
    const binAt = (/** @type {number} */ x) =>
      Math.floor((view.timeAt(x) - density.start_ns) / density.bin_ns);
    this.use("--density");
    for (let x = view.labelWidth; x < view.width; ++x) {
      const [first, last] = [binAt(x), Math.max(binAt(x), binAt(x + 1) - 1)];
      const end = Math.min(last + 1, density.levels.length);
      let sum = 0;
      for (let bin = Math.max(first, 0); bin < end; ++bin) sum += levelOf(density, bin);
      const height = Math.ceil(1 + ((DENSITY_HEIGHT - 3) * sum) / (last - first + 1));
      if (sum > 0) pen.fillRect(x, bottom - height, 1, height);
    }
  }

  /** @param {Slice} slice */
  paintSelection(slice) {
    const { view, pen } = this;
    pen.save();
    pen.beginPath();
    pen.rect(view.labelWidth, 0, view.width, this.height);
    pen.clip();
    this.use("--text");
    pen.lineWidth = 1.5;
    for (const each of [slice, ...slice.arrows.flatMap(({ from, to }) => [from, to])]) {
      if (each.end < view.from || each.start > view.to || each.lane.group.folded) continue;
      const { left, width } = this.extentOf(each);
      const height = rowHeightOf(each.lane) - 1;
      pen.setLineDash(each === slice ? [] : [2, 2]);
      pen.strokeRect(left, view.model.topOf(each) + this.shift, width, height);
    }
    pen.setLineDash([]);
    for (const arrow of slice.arrows) this.paintArrow(arrow);
    pen.restore();
  }

  /** @param {Arrow} arrow */
  paintArrow({ from, to }) {
    const { view, pen } = this;
    const xOf = (/** @type {number} */ time) => Math.max(-1e5, Math.min(view.xOf(time), 1e5));
    const yOf = (/** @type {Slice} */ slice) =>
      view.model.topOf(slice) + this.shift + ROW_HEIGHT / 2;
    const leaves = Math.max(from.start, Math.min(from.end, to.start));
    const [x1, y1] = [xOf(leaves), yOf(from)];
    const [x2, y2] = [xOf(Math.min(Math.max(to.start, leaves), to.end)), yOf(to)];
    const angle = Math.atan2(y2 - y1, x2 - x1);
    pen.beginPath();
    pen.moveTo(x1, y1);
    pen.lineTo(x2, y2);
    pen.stroke();
    pen.beginPath();
    pen.moveTo(x2, y2);
    for (const turn of [-0.4, 0.4]) {
      pen.lineTo(x2 - 9 * Math.cos(angle + turn), y2 - 9 * Math.sin(angle + turn));
    }
    pen.fill();
  }
}
