// What the timeline shows: the stretch of time, the scroll position and the selection.
/** @import { Slice, TimelineModel } from "./timeline_model.js" */
import { element } from "report/dom.js";

export const RULER_HEIGHT = 24;
const SHORTEST_NS = 20;

export class TimelineView {
  /** @type {Slice | undefined} */
  selected;
  /** @type {Set<string> | undefined} the names that a search has found */
  matches;
  canvas = element("canvas");
  spacer = element("div", {}, this.canvas);
  scroller = element(
    "div",
    {
      class: "timeline",
      tabindex: "0",
      role: "application",
      "aria-label": "Timeline",
      "aria-describedby": "timeline-keys",
    },
    this.spacer,
  );

  /**
   * @param {TimelineModel} model
   * @param {() => void} changed
   */
  constructor(model, changed) {
    this.model = model;
    this.changed = changed;
    this.first = this.from = model.data.start_ns;
    this.last = this.to = Math.max(model.data.end_ns, this.first + SHORTEST_NS);
    this.fitHeight();
  }

  width = 1;
  labelWidth = 0;

  measure() {
    this.width = this.scroller.clientWidth;
    this.labelWidth = Math.min(170, Math.round(this.width / 4));
  }

  get nsPerPixel() {
    return (this.to - this.from) / (this.width - this.labelWidth);
  }

  /** @param {number} time */
  xOf(time) {
    return this.labelWidth + (time - this.from) / this.nsPerPixel;
  }

  /** @param {number} x */
  timeAt(x) {
    return this.from + (x - this.labelWidth) * this.nsPerPixel;
  }

  fitHeight() {
    this.model.layOut();
    this.spacer.style.height = `${RULER_HEIGHT + this.model.height}px`;
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  show(from, length) {
    length = Math.min(Math.max(length, SHORTEST_NS), this.last - this.first);
    this.from = Math.min(Math.max(from, this.first), this.last - length);
    this.to = this.from + length;
    this.changed();
  }

  showAll() {
    this.show(this.first, Infinity);
  }

  /** @param {number} share of the width */
  pan(share) {
    this.show(this.from + share * (this.to - this.from), this.to - this.from);
  }

  /**
   * @param {number} factor above 1 to see more
   * @param {number} fixed the time that stays in its place
   */
  zoom(factor, fixed = this.focusTime()) {
    factor = Math.max(factor, SHORTEST_NS / (this.to - this.from));
    this.show(fixed - (fixed - this.from) * factor, (this.to - this.from) * factor);
  }

  /** The middle of what can be seen of the selection, or else of the view. */
  focusTime() {
    const from = Math.max(this.from, this.selected?.start ?? this.from);
    const to = Math.min(this.to, this.selected?.end ?? this.to);
    return from <= to ? (from + to) / 2 : (this.from + this.to) / 2;
  }

  /** @param {Slice} slice */
  zoomTo({ start, end }) {
    const length = end > start ? 1.5 * (end - start) : (this.to - this.from) / 10;
    this.show((start + end - length) / 2, length);
  }

  /** @param {Slice | undefined} slice */
  select(slice) {
    this.selected = slice;
    this.changed();
  }

  /**
   * Selects it, and brings it into view.
   * @param {Slice} slice
   */
  reveal(slice) {
    slice.lane.group.folded = false;
    this.fitHeight();
    const length = this.to - this.from;
    if (slice.end < this.from || slice.start > this.to) this.show(slice.start - length / 2, length);
    const top = this.model.topOf(slice);
    const room = this.scroller.clientHeight - RULER_HEIGHT;
    const { scrollTop } = this.scroller;
    if (top < scrollTop || top + RULER_HEIGHT > scrollTop + room) {
      this.scroller.scrollTop = top - room / 2;
    }
    this.select(slice);
  }
}
