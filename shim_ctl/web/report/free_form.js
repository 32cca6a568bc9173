// Results that no layout describes: objects as lists of facts, and lists of them as tables.
/** @import { Content, Row } from "./types.ts" */
import { element, facts, titled } from "report/dom.js";
import { labelled } from "report/format.js";
import { at, isRow, leftOutOf } from "report/layout.js";
import { table } from "report/table.js";

const MOST_COLUMNS = 60;

/** @param {unknown} value */
const isNested = (value) => typeof value === "object" && value !== null;

/**
 * @param {Row[]} rows
 * @param {number} leftOut
 */
function anyTable(rows, leftOut) {
  const keys = [...new Set(rows.flatMap((row) => Object.keys(row)))];
  const plain = keys.filter((key) => !rows.some((row) => isNested(at(row, [key]))));
  const shown = plain.slice(0, MOST_COLUMNS);
  return table(rows, {
    label: "rows",
    columns: shown.map((key) => {
      const number = rows.map((row) => at(row, [key])).find((each) => typeof each === "number");
      return {
        title: labelled(key, number)[0],
        isNumber: number !== undefined,
        value: (row) => at(row, [key]),
        text: (row) => labelled(key, at(row, [key]))[1],
      };
    }),
    words: (row) => JSON.stringify(Object.values(row)),
    details: shown.length < keys.length ? (row) => anyObject(row, shown) : undefined,
    leftOut,
  });
}

/**
 * @param {Row} owner
 * @param {string} key of an object or a list
 * @returns {Content}
 */
function nested(owner, key) {
  const value = owner[key];
  if (!Array.isArray(value)) return isRow(value) && anyObject(value);
  if (value.length === 0) return false;
  if (value.every(isRow) && value.every((row) => !Object.values(row).every(isNested))) {
    return anyTable(value, leftOutOf(owner, [key]));
  }
  const items = value.map((item) => (isRow(item) ? anyObject(item) : labelled(key, item)[1]));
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
    facts(members.filter(([, value]) => !isNested(value)).map((member) => labelled(...member))),
    members.map(([key, value]) => isNested(value) && titled(key, nested(object, key))),
  ];
}
