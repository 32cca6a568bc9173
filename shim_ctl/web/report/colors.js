// The hues of all charts. Dark text can be read on each of these colours.

/** @type {Map<string, [hue: number, saturation: number]>} */
const KINDS = new Map([
  ["unknown", [214, 70]],
  ["copy", [40, 88]],
  ["sync", [4, 76]],
  ["compute", [150, 46]],
  ["communication", [268, 62]],
  ["io", [188, 56]],
  ["range", [222, 14]],
]);
const PALETTE = [...KINDS.values(), [322, 56], [84, 50], [22, 40]];

/**
 * The names of one hue differ a little.
 * @param {number[]} tone
 * @param {string} name
 */
function shade([hue, saturation], name) {
  if (!name) return `hsl(${hue} ${saturation}% 66%)`;
  let hash = 0;
  for (const letter of name) hash = (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0;
  return `hsl(${hue + (hash % 21) - 10} ${saturation}% ${64 + ((hash >>> 5) % 17)}%)`;
}

/** @param {string} kind of an event */
export const colorOf = (kind, name = "") => shade(KINDS.get(kind) ?? PALETTE[0], name);

/** @param {number} index among the things that a chart tells apart */
export const nthColor = (index, name = "") => shade(PALETTE[index % PALETTE.length], name);
