// Any JSON, such as a third-party plugin's: objects as lists of facts, and lists of them as tables.
/** @import { Content, Row } from "./types.ts" */
import { element, titled } from "report/dom.js";
import { isRow, show, valueAt } from "report/format.js";
import { table } from "report/table.js";

const MOST_COLUMNS = 60;

/** @param {unknown} value */
const isNested = (value) => typeof value === "object" && value !== null;

/** @param {[label: string, value: Content][]} entries */
export const facts = (entries) =>
  entries.length > 0 &&
  element(
    "dl",
    { class: "facts" },
    entries.map(([label, value]) =>
      element("div", {}, element("dt", {}, label), element("dd", {}, value)),
    ),
  );

/**
 * Keys are shown as they are, since they may be a user's names.
 * @param {Row} owner
 * @param {string} key of a list of objects
 * @param {Row[]} rows
 */
function anyTable(owner, key, rows) {
  const keys = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const plain = keys.filter((name) => !rows.some((row) => isNested(valueAt(row, name))));
  const columns = plain.slice(0, MOST_COLUMNS);
  return table(owner, key, {
    label: "rows",
    columns: columns.map((name) => ({ key: name, title: name })),
    details: columns.length < keys.length ? (row) => anyObject(row, columns) : undefined,
  });
}

/**
 * @param {Row} owner
 * @param {string} key
 * @returns {Content}
 */
export function anyValue(owner, key) {
  const value = valueAt(owner, key);
  if (isRow(value)) return anyObject(value);
  if (!Array.isArray(value)) return element("p", {}, show(key, value));
  if (value.every(isRow) && value.every((row) => !Object.values(row).every(isNested))) {
    return anyTable(owner, key, value);
  }
  const items = value.map((item) => (isRow(item) ? anyObject(item) : show(key, item)));
  return element(
    "ul",
    {},
    items.map((item) => element("li", {}, item)),
  );
}

/**
 * @param {Row} object
 * @param {string[]} shownElsewhere
 * @returns {Content}
 */
export function anyObject(object, shownElsewhere = []) {
  const members = Object.entries(object).filter(([key]) => !shownElsewhere.includes(key));
  return [
    facts(
      members
        .filter(([, value]) => !isNested(value))
        .map(([key, value]) => [key, show(key, value)]),
    ),
    members.map(([key, value]) => isNested(value) && titled(key, anyValue(object, key))),
  ];
}
