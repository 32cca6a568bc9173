// The timeline's events, unpacked and dealt into groups, lanes and rows.
/** @import { Density, PackedEvent, TimelineData } from "./types.ts" */
import { colorOf } from "report/colors.js";
import { withoutFolder } from "report/format.js";

/**
 * @typedef {object} Slice an event
 * @property {string} name
 * @property {string} api
 * @property {string} type
 * @property {string} kind
 * @property {string} color
 * @property {boolean} unfinished
 * @property {number} start
 * @property {number} end
 * @property {number} self
 * @property {number} depth
 * @property {Lane} lane
 * @property {number} row
 * @property {PackedEvent} packed
 * @property {Arrow[]} arrows
 * @property {string} [looseEnd] the name of an arrow from an event that is not in the page
 *
 * @typedef {{ from: Slice, to: Slice, name: string }} Arrow
 *
 * @typedef {object} Lane
 * @property {string} name
 * @property {number} order
 * @property {boolean} simulated
 * @property {Group} group
 * @property {Slice[][]} rows each in order of start
 * @property {Density} [rest]
 * @property {{ low: number, high: number }} [counter]
 * @property {number} top
 * @property {number} height
 *
 * @typedef {TimelineData["groups"][0] & GroupLayout} Group
 * @typedef {{ name: string, lanes: Lane[], folded: boolean, top: number }} GroupLayout
 */

export const GROUP_HEIGHT = 24;
export const ROW_HEIGHT = 17;
export const DENSITY_HEIGHT = 13;
export const LANE_PADDING = 2;
const MOST_SPAN_ROWS = 32;
const MOST_LANES_ABOVE_HOST = 16;

/** @param {Slice} slice of a counter */
export const valueOf = (slice) => Number(slice.packed[6]);

/** @param {Lane} lane */
export const rowHeightOf = (lane) => (lane.counter ? 2 * ROW_HEIGHT : ROW_HEIGHT);

/**
 * Calls go by their depth. Below them, each other event takes the first row that is free.
 * @param {Lane} lane
 * @param {Slice[]} slices
 */
function dealIntoRows(lane, slices) {
  slices.sort((a, b) => a.start - b.start || b.end - a.end);
  const calls = slices.filter((slice) => slice.type === "call");
  const depths = [...new Set(calls.map((slice) => slice.depth))].sort((a, b) => a - b);
  /** @type {number[]} */
  const takenUntil = [];
  for (const slice of slices) {
    if (slice.type === "call") {
      slice.row = depths.indexOf(slice.depth);
    } else {
      let free = takenUntil.findIndex((end) => end <= slice.start);
      if (free < 0) free = Math.min(takenUntil.length, MOST_SPAN_ROWS - 1);
      takenUntil[free] = Math.max(slice.end, takenUntil[free] ?? 0);
      slice.row = depths.length + free;
    }
    (lane.rows[slice.row] ??= []).push(slice);
    if (slice.type === "counter") {
      const { low, high } = lane.counter ?? { low: 0, high: 0 };
      lane.counter = { low: Math.min(low, valueOf(slice)), high: Math.max(high, valueOf(slice)) };
    }
  }
  lane.height =
    lane.rows.length * rowHeightOf(lane) + (lane.rest ? DENSITY_HEIGHT : 0) + 2 * LANE_PADDING;
}

/** @param {TimelineData["groups"][0]} group */
function nameOf({ pid, rank, host, command, device, model }) {
  const inBrackets = (/** @type {(string | undefined)[]} */ ...parts) =>
    `(${parts.filter(Boolean).join(", ")})`;
  if (device !== undefined) {
    return `${device} ${inBrackets(model, rank < 0 ? `pid ${pid}` : `rank ${rank}`)}`;
  }
  const program = withoutFolder(command).replace(/^(.{80}).+/su, "$1…");
  return rank < 0
    ? `${program} (pid ${pid})`
    : `Rank ${rank}: ${program} ${inBrackets(host, `pid ${pid}`)}`;
}

/**
 * A process's deep calls would push its devices out of view, and so would many engines the process.
 * @param {Group} group
 */
const placeInProcess = ({ device, lanes }) =>
  device === undefined ? 0 : lanes.length <= MOST_LANES_ABOVE_HOST ? -1 : 1;

/**
 * Ranks come first.
 * @param {Group} a
 * @param {Group} b
 */
const compareGroups = (a, b) =>
  Number(a.rank < 0) - Number(b.rank < 0) ||
  a.rank - b.rank ||
  a.process - b.process ||
  placeInProcess(a) - placeInProcess(b) ||
  a.name.localeCompare(b.name, "en", { numeric: true });

export class TimelineModel {
  height = 0;

  /** @param {TimelineData} data */
  constructor(data) {
    this.data = data;
    /** @type {Group[]} */
    this.groups = data.groups.map((group) => ({
      ...group,
      name: nameOf(group),
      lanes: [],
      folded: false,
      top: 0,
    }));
    const lanes = data.lanes.map(({ name, tid, order, group, simulated = false, rest }) => {
      const label = tid && !name.includes(String(tid)) ? `${name} ${tid}` : name;
      const place = { group: this.groups[group], rows: [], top: 0, height: 0 };
      /** @type {Lane} */
      const lane = { name: label, order, simulated, rest, ...place };
      lane.group.lanes.push(lane);
      return lane;
    });
    /** The longest first. */
    this.slices = this.unpack(lanes);
    for (const [from, to, name] of data.arrows) {
      if (from === null) {
        this.slices[to].looseEnd = data.texts[name];
        continue;
      }
      const arrow = { from: this.slices[from], to: this.slices[to], name: data.texts[name] };
      arrow.from.arrows.push(arrow);
      if (from !== to) arrow.to.arrows.push(arrow);
    }
    const slicesByLane = new Map(lanes.map((lane) => [lane, /** @type {Slice[]} */ ([])]));
    for (const slice of this.slices) slicesByLane.get(slice.lane)?.push(slice);
    for (const [lane, slices] of slicesByLane) dealIntoRows(lane, slices);
    for (const group of this.groups) group.lanes.sort((a, b) => a.order - b.order);
    this.groups.sort(compareGroups);
    this.layOut();
  }

  /**
   * @param {Lane[]} lanes
   * @returns {Slice[]}
   */
  unpack(lanes) {
    const { texts, shapes, events } = this.data;
    const looks = shapes.map((shape) => {
      const [name, api, type, kind] = shape.slice(0, 4).map((index) => texts[Number(index)]);
      return { name, api, type, kind, color: colorOf(kind, name), unfinished: shape[4] };
    });
    return events.map((packed) => {
      const [laneIndex, shape, start, length, self, depth] = packed;
      const [lane, end] = [lanes[laneIndex], start + length];
      return { lane, start, end, self, depth, packed, row: 0, arrows: [], ...looks[shape] };
    });
  }

  /**
   * @param {Slice} slice
   * @returns {[string, unknown][]}
   */
  attributesOf({ packed: [, shape, , , , , ...values] }) {
    const { texts, shapes } = this.data;
    const [, , , , , numberKeys, textKeys] = shapes[shape];
    return [...numberKeys, ...textKeys].map((key, index) => [
      texts[key],
      index < numberKeys.length ? values[index] : texts[Number(values[index])],
    ]);
  }

  layOut() {
    this.height = 0;
    for (const group of this.groups) {
      group.top = this.height;
      this.height += GROUP_HEIGHT;
      for (const lane of group.folded ? [] : group.lanes) {
        lane.top = this.height;
        this.height += lane.height;
      }
    }
  }

  /** @param {Slice} slice */
  topOf({ lane, row }) {
    return lane.group.folded ? lane.group.top : lane.top + LANE_PADDING + row * rowHeightOf(lane);
  }

  /** The rows that are not folded away, from the top. */
  rows() {
    return this.groups.flatMap((group) =>
      group.folded ? [] : group.lanes.flatMap((lane) => lane.rows),
    );
  }

  /**
   * What is drawn at a height: a group's heading, or a lane and perhaps one of its rows.
   * @param {number} y
   * @returns {{ group?: Group, lane?: Lane, row?: Slice[] }}
   */
  at(y) {
    const group = this.groups.findLast(({ top }) => top <= y);
    if (!group || y >= this.height) return {};
    if (y < group.top + GROUP_HEIGHT) return { group };
    const lane = group.lanes.findLast(({ top }) => top <= y);
    if (!lane) return {};
    const row = Math.floor(Math.max(0, y - lane.top - LANE_PADDING) / rowHeightOf(lane));
    return { lane, row: lane.rows[row] };
  }
}

/**
 * @param {Slice[]} row
 * @param {number} time
 */
export function nearest(row, time) {
  const distance = (/** @type {Slice} */ { start, end }) => Math.max(start - time, time - end, 0);
  const slice = row.reduce((best, other) => (distance(other) <= distance(best) ? other : best));
  return { slice, distance: distance(slice) };
}
