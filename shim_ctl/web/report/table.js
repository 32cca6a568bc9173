// A table that can be sorted and filtered, and whose rows can be opened.
/** @import { Content, Row } from "./types.ts" */
import { button, element, fill, note, searchBox } from "report/dom.js";
import { count, countOf, numberAt, rowsAt, show, titleOf, valueAt } from "report/format.js";

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} [title]
 * @property {string} [hint]
 * @property {boolean} [bar] draws each value against the largest
 * @property {boolean} [optional] is left out if every value is zero
 * @property {(row: Row) => Content} [chart] takes the place of the value, and is not sorted by
 *
 * @typedef {object} TableOptions
 * @property {string} label names the rows, in the plural
 * @property {(string | Column)[]} columns those that no row has are left out
 * @property {string} [sortBy] largest first; without it, the rows keep their order
 * @property {(row: Row) => Content} [details]
 */

const FIRST_ROWS = 12;
const SPARE_ROWS = 4; // so few are not worth a button
const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

class Table {
  wanted = "";
  limit = FIRST_ROWS;
  descending = true;
  body = element("tbody");
  status = element("span", { class: "note", role: "status" });
  more = button("", () => this.showMore());

  /**
   * @param {Row[]} rows
   * @param {TableOptions} options
   */
  constructor(rows, { label, columns, sortBy, details }) {
    this.rows = rows;
    this.label = label;
    this.sortBy = sortBy;
    this.details = details;
    this.columns = columns
      .map((column) => (typeof column === "string" ? { key: column } : column))
      .filter(({ key, optional }) =>
        rows.some((row) => (optional ? valueAt(row, key) : valueAt(row, key) !== undefined)),
      )
      .map((column) => ({
        ...column,
        bar: column.bar && rows.length > 1,
        isNumber: !column.chart && rows.some((row) => typeof valueAt(row, column.key) === "number"),
        largest: Math.max(...rows.map((row) => numberAt(row, column.key))),
        heading: element("th", { scope: "col", title: column.hint }),
      }));
    for (const { heading, key, title = titleOf(key), chart, bar, isNumber } of this.columns) {
      heading.className = isNumber ? (bar ? "number bar" : "number") : "";
      fill(heading, chart ? title : button(title, () => this.sort(key, isNumber)));
    }
  }

  make() {
    const filter = searchBox(`Filter ${this.label}`, (wanted) => {
      this.wanted = wanted;
      this.draw();
    });
    const headings = this.columns.map((column) => column.heading);
    const head = element("thead", {}, element("tr", {}, headings));
    this.draw();
    return element(
      "div",
      { class: "table" },
      this.rows.length > FIRST_ROWS / 2 && element("div", { class: "tools" }, this.status, filter),
      element(
        "div",
        { class: "scrolls" },
        element("table", { "aria-label": this.label }, head, this.body),
      ),
      this.more,
    );
  }

  /**
   * @param {string} key
   * @param {boolean} isNumber
   */
  sort(key, isNumber) {
    this.descending = key === this.sortBy ? !this.descending : isNumber;
    this.sortBy = key;
    this.draw();
  }

  showMore() {
    const hasMore = this.limit + SPARE_ROWS < this.chosenRows().length;
    this.limit = hasMore ? this.limit + MORE_ROWS : FIRST_ROWS;
    this.draw();
  }

  chosenRows() {
    const textOf = (/** @type {Row} */ row, /** @type {string} */ key) =>
      show(key, valueAt(row, key));
    const rows = this.rows.filter(
      (row) =>
        !this.wanted ||
        this.columns.some(
          ({ key, chart }) => !chart && textOf(row, key).toLowerCase().includes(this.wanted),
        ),
    );
    const column = this.columns.find(({ key }) => key === this.sortBy);
    if (!column) return rows;
    const { key, isNumber } = column;
    return rows.sort(
      (a, b) =>
        (this.descending ? -1 : 1) *
        (isNumber
          ? numberAt(a, key) - numberAt(b, key)
          : collator.compare(textOf(a, key), textOf(b, key))),
    );
  }

  draw() {
    const rows = this.chosenRows();
    const shown = rows.length <= this.limit + SPARE_ROWS ? rows : rows.slice(0, this.limit);
    for (const { heading, key, chart } of this.columns) {
      const order = this.descending ? "descending" : "ascending";
      heading.ariaSort = key === this.sortBy && !chart ? order : null;
    }
    fill(
      this.body,
      shown.map((row) => this.makeRow(row)),
    );
    const part = shown.length < this.rows.length ? `${count(shown.length)} of ` : "";
    this.status.textContent = `${part}${count(this.rows.length)} ${this.label}`;
    this.more.hidden = rows.length <= FIRST_ROWS + SPARE_ROWS;
    this.more.textContent = shown.length < rows.length ? "Show more" : "Show fewer";
  }

  /** @param {Row} row */
  makeRow(row) {
    const line = element("tr");
    const cells = this.columns.map(({ key, chart, bar, isNumber, largest }, index) => {
      if (chart) return element("td", { class: "chart" }, chart(row));
      const value = valueAt(row, key);
      const text = show(key, value);
      const share = bar && largest > 0 ? numberAt(row, key) / largest : 0;
      return element(
        "td",
        {
          class: isNumber ? (bar ? "number bar" : "number") : text.length > 16 ? "long" : undefined,
          style: bar ? `--share: ${share}` : undefined,
          title: typeof value === "number" ? count(value) : text,
        },
        index === 0 && this.details ? this.makeOpener(text, row, line) : text,
      );
    });
    fill(line, cells);
    return line;
  }

  /**
   * @param {string} text
   * @param {Row} row
   * @param {HTMLElement} line
   */
  makeOpener(text, row, line) {
    const toggle = () => {
      const opens = opener.ariaExpanded !== "true";
      opener.ariaExpanded = String(opens);
      if (!opens) return line.nextElementSibling?.remove();
      const cell = element(
        "td",
        { colspan: String(this.columns.length) },
        text.length > 40 && element("p", { class: "whole-name" }, text),
        this.details?.(row),
      );
      line.after(element("tr", { class: "details" }, cell));
    };
    const opener = button(text, toggle, { class: "opener", "aria-expanded": "false" });
    return opener;
  }
}

/**
 * The table of the list `key` of `owner`; nothing if that is empty.
 * @param {unknown} owner
 * @param {string} key
 * @param {TableOptions} options
 * @returns {Content}
 */
export function table(owner, key, options) {
  const rows = rowsAt(owner, key);
  return rows.length > 0 && [new Table(rows, options).make(), leftOut(owner, key)];
}

/**
 * @param {unknown} owner
 * @param {string} key
 */
export function leftOut(owner, key) {
  const rows = numberAt(owner, `${key}_left_out`);
  return rows > 0 && note(`Not in this page: ${countOf(rows, "more row")}. See --json for all.`);
}
