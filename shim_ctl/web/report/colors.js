// One hue for each kind of work, in every chart. Dark text can be read on all of these colours.

/** @type {Map<string, [hue: number, saturation: number]>} */
const KINDS = new Map([
  ["compute", [150, 46]],
  ["copy", [40, 88]],
  ["communication", [268, 62]],
  ["sync", [4, 76]],
  ["io", [188, 56]],
  ["range", [222, 14]],
]);

/**
 * The names of one kind differ a little.
 * @param {string} kind
 * @param {string} name
 */
export function colorOf(kind, name = "") {
  const [hue, saturation] = KINDS.get(kind) ?? [214, 70];
  if (!name) return `hsl(${hue} ${saturation}% 66%)`;
  let hash = 0;
  for (const letter of name) hash = (Math.imul(hash, 31) + letter.charCodeAt(0)) >>> 0;
  return `hsl(${hue + (hash % 21) - 10} ${saturation}% ${64 + ((hash >>> 5) % 17)}%)`;
}

export const IDLE_COLOR = "var(--line-strong)";

/**
 * Whether the API's functions are ranges that the program has named.
 * @param {string} [api]
 */
export const isRangeApi = (api = "") => ["user", "kokkos", "nvtx"].includes(api);
