// The timeline's section: its tools, the canvas, and the details of the selected event.
/** @import { Content, TimelineData } from "./types.ts" */
/** @import { Lane, Slice } from "./timeline_model.js" */
import { legend } from "report/charts.js";
import { colorOf } from "report/colors.js";
import { button, element, facts, fill, note, searchBox, simulatedBadge } from "report/dom.js";
import { count, countOf, duration, labelled, moment } from "report/format.js";
import { listenToKeys, listenToMouse } from "report/timeline_input.js";
import { TimelineModel, valueOf } from "report/timeline_model.js";
import { Painter } from "report/timeline_painter.js";
import { TimelineView } from "report/timeline_view.js";

const MOST_LINKS = 12;
const KIND_LABELS = new Map([
  ["range", "Named range"],
  ["compute", "Compute"],
  ["copy", "Copy"],
  ["communication", "Communication"],
  ["sync", "Wait"],
  ["io", "I/O"],
  ["unknown", "Other"],
]);

/** @param {TimelineData} data */
function callout(data) {
  const { events, total_events: total, events_without_lane: withoutLane } = data;
  const longestNs = data.longest_left_out_ns;
  const inDensity = data.lanes.reduce((sum, { rest }) => sum + (rest?.events ?? 0), 0);
  const thinned = total - events.length - withoutLane - inDensity;
  const sentences = [
    `This page has ${count(events.length)} of ${count(total)} events.`,
    inDensity > 0 &&
      `Grey bars show how busy each lane is with ${count(inDensity)} shorter ones, ` +
        (longestNs > 0
          ? `of up to ${duration(longestNs)} each.`
          : "which took no measurable time."),
    thinned > 0 &&
      `Counters keep their highs and lows, and lack ${countOf(thinned, "value")} between.`,
    withoutLane > 0 &&
      `${count(withoutLane)} are on lanes past the first ${count(data.lanes.length)}, ` +
        "and are not drawn; --rank and --thread choose lanes.",
    "For detail, zoom in and make a report with the --from and --to shown above the lanes.",
  ];
  return (
    events.length < total && element("p", { class: "callout" }, sentences.filter(Boolean).join(" "))
  );
}

/** @param {Slice} slice */
function figureOf(slice) {
  if (slice.type === "counter") return count(valueOf(slice));
  if (slice.type === "instant") return "instant";
  return duration(slice.end - slice.start) + (slice.unfinished ? ", unfinished" : "");
}

class Timeline {
  isPaintDue = false;
  /** @type {Slice | undefined} */
  described;
  stretch = element("code", { class: "stretch", title: "The flags for the stretch in view" });
  matchCount = element("span", { class: "note", role: "status" });
  details = element("div", { class: "selection", role: "status" });
  tooltip = element("div", { class: "tooltip", hidden: "" });

  /** @param {TimelineData} data */
  constructor(data) {
    this.model = new TimelineModel(data);
    this.view = new TimelineView(this.model, () => this.update());
  }

  make() {
    const { view, model } = this;
    listenToMouse(view, (event, slice, lane) => this.hover(event, slice, lane));
    listenToKeys(view);
    view.scroller.addEventListener("scroll", () => this.update());
    addEventListener("themechange", () => this.update());
    new ResizeObserver(() => new Painter(view).paint()).observe(view.scroller);
    this.update();
    const kinds = new Set(model.slices.map((slice) => slice.kind));
    const entries = [...KIND_LABELS]
      .filter(([kind]) => kinds.has(kind))
      .map(([kind, label]) => ({ label, color: colorOf(kind) }));
    if (model.data.lanes.some((lane) => lane.rest)) {
      entries.push({ label: "Shorter events", color: "var(--density)" });
    }
    return [
      callout(model.data),
      element(
        "div",
        { class: "tools" },
        this.makeSearch(),
        button("+", () => view.zoom(1 / 2), { "aria-label": "Zoom in" }),
        button("−", () => view.zoom(2), { "aria-label": "Zoom out" }),
        button("Show all", () => view.showAll()),
        model.groups.length > 1 && this.makeFolder(),
        this.matchCount,
        this.stretch,
      ),
      view.scroller,
      this.tooltip,
      this.details,
      legend(entries),
      element(
        "div",
        { id: "timeline-keys" },
        note(
          "Click the timeline, then the wheel or W and S zoom, and dragging or A and D pan. " +
            "Arrow keys select, F or a double click fits the selection, and 0 shows all.",
        ),
      ),
    ];
  }

  makeFolder() {
    const folder = button("Fold all", () => {
      const folds = folder.textContent === "Fold all";
      for (const group of this.model.groups) group.folded = folds;
      folder.textContent = folds ? "Unfold all" : "Fold all";
      this.view.fitHeight();
      this.update();
    });
    return folder;
  }

  makeSearch() {
    const { view, model } = this;
    /** @type {Slice[]} */
    let found = [];
    const box = searchBox("Search events", (wanted) => {
      const names = [...new Set(model.slices.map((slice) => slice.name))];
      const matches = new Set(names.filter((name) => name.toLowerCase().includes(wanted)));
      view.matches = wanted ? matches : undefined;
      found = wanted ? model.slices.filter((slice) => matches.has(slice.name)) : [];
      const where = model.slices.length < model.data.total_events ? " in this page" : "";
      this.matchCount.textContent = wanted && countOf(found.length, "match", "matches") + where;
      this.update();
    });
    box.title = "Enter goes to the next longest";
    box.addEventListener("keydown", ({ key }) => {
      if (key !== "Enter" || found.length === 0) return;
      const next = found[(found.findIndex((slice) => slice === view.selected) + 1) % found.length];
      view.reveal(next);
      if (next.end - next.start < 4 * view.nsPerPixel) view.zoomTo(next);
    });
    return box;
  }

  update() {
    const { from, to, selected } = this.view;
    const flag = (/** @type {number} */ time) =>
      moment(time, (to - from) / 1000, to)
        .replace("µ", "u")
        .replace(" ", "");
    this.stretch.textContent = `--from ${flag(from)} --to ${flag(to)}`;
    if (selected !== this.described) fill(this.details, selected && this.describe(selected));
    this.described = selected;
    if (this.isPaintDue) return;
    this.isPaintDue = true;
    requestAnimationFrame(() => {
      this.isPaintDue = false;
      new Painter(this.view).paint();
    });
  }

  /** @param {Slice} slice */
  describe(slice) {
    const { lane, start, end, self, type, api, arrows } = slice;
    /** @type {[string, Content][]} */
    const entries = [["Start", moment(start, 1)]];
    if (type !== "counter") entries.push(["Duration", figureOf(slice)]);
    if (type === "call" && self !== end - start) entries.push(["Self", duration(self)]);
    if (type === "call") entries.push(["API", api]);
    entries.push(["Lane", `${lane.name} of ${lane.group.name}`]);
    entries.push(...this.model.attributesOf(slice).map((pair) => labelled(...pair)));
    if (slice.looseEnd)
      entries.push([`${slice.looseEnd} from`, "an event that is not in this page"]);
    for (const { from, to, name } of arrows.slice(0, MOST_LINKS)) {
      const other = from === slice ? to : from;
      const follow = () => {
        this.view.scroller.focus({ preventScroll: true });
        this.view.reveal(other);
      };
      entries.push([
        `${name} ${from === slice ? "to" : "from"}`,
        button(other.name, follow, { class: "link" }),
      ]);
    }
    return [
      element("p", { class: "whole-name" }, slice.name, lane.simulated && [" ", simulatedBadge()]),
      facts(entries),
    ];
  }

  /**
   * @param {PointerEvent} [event]
   * @param {Slice} [slice]
   * @param {Lane} [lane]
   */
  hover(event, slice, lane) {
    const { tooltip } = this;
    tooltip.hidden = !slice && !lane;
    if (!event) return;
    if (slice) {
      const figure = figureOf(slice) + (slice.lane.simulated ? " (simulated)" : "");
      fill(tooltip, element("b", {}, figure), " ", slice.name.slice(0, 200));
    } else if (lane) {
      const rest = lane.rest && `: ${countOf(lane.rest.events, "shorter event")} in the grey bars`;
      fill(tooltip, element("b", {}, lane.name), rest);
    }
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 24)}px`;
    tooltip.style.top = `${event.clientY + 16}px`;
  }
}

/** @param {TimelineData | null} [data] */
export const timeline = (data) => data && new Timeline(data).make();
