// Reading a report's layout. A saved one may have been edited, so nothing relies on its shape.
/** @import { Block, Row } from "./types.ts" */

/**
 * @param {unknown} value
 * @returns {value is Row}
 */
export const isRow = (value) => typeof value === "object" && !!value && !Array.isArray(value);

/**
 * @param {unknown} value
 * @returns {unknown[]}
 */
export const listOf = (value) => (Array.isArray(value) ? value : []);

/**
 * What a path of keys and indexes leads to.
 * @param {unknown} value
 * @param {string[]} path
 */
export function at(value, path) {
  for (const step of path) {
    if (typeof value !== "object" || !value || !Object.hasOwn(value, step)) return undefined;
    value = /** @type {Row} */ (value)[step] ?? undefined;
  }
  return value;
}

/**
 * Zero if there is none. An integer that JavaScript would round comes as text.
 * @param {unknown} row
 * @param {{ path: Block["path"] }} [block]
 */
export const numberAt = (row, block) => (block && Number(at(row, block.path))) || 0;

/**
 * @param {unknown} owner
 * @param {Block} table
 * @returns {Row[]}
 */
export const rowsOf = (owner, table) =>
  listOf(at(owner, table.path)).map((row) => (isRow(row) ? row : {}));

/**
 * How many more a list had.
 * @param {unknown} owner
 * @param {Block["path"]} path
 */
export const leftOutOf = (owner, path) =>
  numberAt(owner, { path: [...path.slice(0, -1), `${path.at(-1)}_left_out`] });

/**
 * Sections, blocks or columns, each with every member that `Block` promises.
 * @param {unknown} list
 * @returns {Block[]}
 */
export const blocksOf = (list) =>
  listOf(list)
    .filter(isRow)
    .map((block) => ({
      ...block,
      id: String(block.id ?? ""),
      type: String(block.type ?? ""),
      title: String(block.title ?? block.id ?? ""),
      text: String(block.text ?? ""),
      unit: String(block.unit ?? ""),
      path: listOf(block.path).map(String),
      blocks: blocksOf(block.blocks),
      columns: blocksOf(block.columns),
    }));

/** @param {Block} table */
export const weightOf = (table) => table.columns.find((column) => column.weighs);

/** @param {Block} table */
export const labelOf = (table) => table.title || String(table.path.at(-1)).replaceAll("_", " ");
