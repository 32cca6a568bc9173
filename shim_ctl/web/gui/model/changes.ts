// The models are plain objects. Each calls `changed` when it has, and the page is drawn again.
let listener = () => {};

export const changed = () => listener();

export function onChange(redraw: () => void) {
  listener = redraw;
}
