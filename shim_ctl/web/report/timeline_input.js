// The timeline's mouse and keys.
/** @import { Lane, Slice } from "./timeline_model.js" */
/** @import { TimelineView } from "./timeline_view.js" */
import { nearest } from "report/timeline_model.js";
import { RULER_HEIGHT } from "report/timeline_view.js";

/** @typedef {(event?: PointerEvent, slice?: Slice, lane?: Lane) => void} Hover */

const REACH_PIXELS = 4;

/**
 * @param {TimelineView} view
 * @param {MouseEvent} event
 */
function targetOf(view, { offsetX: x, offsetY: y }) {
  if (y < RULER_HEIGHT) return {};
  const { group, lane, row } = view.model.at(y - RULER_HEIGHT + view.scroller.scrollTop);
  const found = row && x >= view.labelWidth ? nearest(row, view.timeAt(x)) : undefined;
  const isNear = found && (lane?.counter || found.distance <= REACH_PIXELS * view.nsPerPixel);
  const isOnLane = !row || x < view.labelWidth;
  return { group, lane: isOnLane ? lane : undefined, slice: isNear ? found.slice : undefined };
}

/**
 * @param {TimelineView} view
 * @param {Hover} hover
 */
export function listenToMouse(view, hover) {
  const { canvas, scroller } = view;
  /** @type {{ x: number, y: number, from: number, top: number, moved: boolean } | undefined} */
  let drag;
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const { clientX: x, clientY: y } = event;
    drag = { x, y, from: view.from, top: scroller.scrollTop, moved: false };
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (!drag) {
      const { group, lane, slice } = targetOf(view, event);
      canvas.style.cursor = group || slice ? "pointer" : "";
      return hover(event, slice, lane);
    }
    const [right, down] = [event.clientX - drag.x, event.clientY - drag.y];
    drag.moved ||= Math.hypot(right, down) > REACH_PIXELS;
    if (!drag.moved) return;
    hover();
    scroller.scrollTop = drag.top - down;
    view.show(drag.from - right * view.nsPerPixel, view.to - view.from);
  });
  canvas.addEventListener("pointerup", (event) => {
    const isClick = drag && !drag.moved;
    drag = undefined;
    if (!isClick) return;
    const { group, slice } = targetOf(view, event);
    if (group) group.folded = !group.folded;
    view.fitHeight();
    view.select(group ? view.selected : slice);
  });
  canvas.addEventListener("pointercancel", () => (drag = undefined));
  canvas.addEventListener("pointerleave", () => hover());
  canvas.addEventListener("dblclick", (event) => {
    const { slice } = targetOf(view, event);
    if (slice) view.zoomTo(slice);
  });
  // Until the timeline has been clicked, the wheel scrolls past it.
  const turn = (/** @type {WheelEvent} */ event) => {
    const isWanted = event.ctrlKey || document.activeElement === scroller;
    if (!isWanted || event.offsetX < view.labelWidth) return;
    event.preventDefault();
    hover();
    const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const { deltaX, deltaY } = event;
    if (Math.abs(deltaX) > Math.abs(deltaY)) view.pan((deltaX * pixels) / view.width);
    else view.zoom(1.003 ** (deltaY * pixels), view.timeAt(event.offsetX));
  };
  canvas.addEventListener("wheel", turn, { passive: false });
}

/**
 * Selects a neighbour. Without a selection, it begins in the middle of the first row.
 * @param {TimelineView} view
 * @param {number} right
 * @param {number} down
 */
function step(view, right, down) {
  const { selected } = view;
  const rows = view.model.rows();
  const own = selected?.lane.rows[selected.row];
  const row = own ? rows[rows.indexOf(own) + down] : rows[0];
  if (!row) return;
  const next =
    selected && right ? row[row.indexOf(selected) + right] : nearest(row, view.focusTime()).slice;
  if (next) view.reveal(next);
}

/** @param {TimelineView} view */
export function listenToKeys(view) {
  /** @type {[string[], () => void][]} */
  const actions = [
    [["w", "+", "="], () => view.zoom(1 / 1.5)],
    [["s", "-"], () => view.zoom(1.5)],
    [["a"], () => view.pan(-0.15)],
    [["d"], () => view.pan(0.15)],
    [["0"], () => view.showAll()],
    [["f", "enter"], () => view.selected && view.zoomTo(view.selected)],
    [["escape"], () => view.select(undefined)],
    [["arrowleft"], () => step(view, -1, 0)],
    [["arrowright"], () => step(view, 1, 0)],
    [["arrowup"], () => step(view, 0, -1)],
    [["arrowdown"], () => step(view, 0, 1)],
  ];
  view.scroller.addEventListener("keydown", (event) => {
    const action = actions.find(([keys]) => keys.includes(event.key.toLowerCase()));
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action[1]();
  });
}
