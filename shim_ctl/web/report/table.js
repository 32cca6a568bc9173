// A table that can be sorted and filtered, and whose rows can be opened.
/** @import { Content, Row } from "./types.ts" */
import { button, element, fill, searchBox } from "report/dom.js";
import { count, leftOutNote } from "report/format.js";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => string} [text]
 * @property {(row: Row) => unknown} [value]
 * @property {boolean} [isNumber]
 * @property {boolean} [bar] draws each value against the largest
 * @property {(row: Row) => Content} [chart] takes the place of the text, and is not sorted by
 *
 * @typedef {object} TableOptions
 * @property {string} label
 * @property {string} [title]
 * @property {Column[]} columns
 * @property {(row: Row) => string} words what the filter searches
 * @property {(row: Row) => number} [weigh] until it is sorted, the heaviest rows are shown in order
 * @property {(row: Row) => Content} [details]
 * @property {Content} [legend]
 * @property {number} leftOut
 */

const FIRST_ROWS = 12;
const SPARE_ROWS = 4; // so few are not worth a button
const MORE_ROWS = 200;
const collator = new Intl.Collator("en", { numeric: true });

/** @type {(column: Column, row: Row) => number} unknown is less than zero */
const numberOf = (column, row) => Number(column.value?.(row) ?? -Number.MAX_VALUE) || 0;

/** @param {Column} column */
const styleOf = ({ isNumber, bar }) => (isNumber ? (bar ? "number bar" : "number") : undefined);

class Table {
  wanted = "";
  limit = FIRST_ROWS;
  descending = true;
  /** @type {Column | undefined} */
  sortBy;
  /** @type {Map<Row, HTMLElement>} */
  opened = new Map();
  body = element("tbody");
  status = element("span", { class: "note", role: "status" });
  more = button("", () => this.showMore());

  /**
   * @param {Row[]} rows
   * @param {TableOptions} options
   */
  constructor(rows, options) {
    this.rows = rows;
    this.options = options;
    this.columns = options.columns.map((given) => {
      const largest = Math.max(...rows.map((row) => numberOf(given, row)));
      const column = { ...given, largest, bar: given.bar && rows.length > 1 && largest > 0 };
      const heading = element("th", { scope: "col", class: styleOf(column) });
      return { ...column, heading };
    });
    for (const column of this.columns) {
      const { heading, title, chart } = column;
      fill(heading, chart ? title : button(title, () => this.sort(column)));
    }
    const isFalling = (/** @type {Column} */ column) =>
      rows.every((row, at) => !at || numberOf(column, row) <= numberOf(column, rows[at - 1]));
    this.sortBy = this.columns.find((column) => column.bar && isFalling(column));
  }

  make() {
    const { label, title, legend, leftOut } = this.options;
    const filter = searchBox(`Filter ${label}`, (wanted) => {
      this.wanted = wanted;
      this.draw();
    });
    filter.placeholder = "Filter";
    const isLong = this.rows.length > FIRST_ROWS / 2;
    const headings = this.columns.map((column) => column.heading);
    const head = element("thead", {}, element("tr", {}, headings));
    const tools = [title && element("h3", {}, title), legend, isLong && [this.status, filter]];
    this.draw();
    return element(
      "div",
      { class: title || legend ? "table" : "table plain" },
      tools.some(Boolean) && element("div", { class: "tools" }, tools),
      element(
        "div",
        { class: "scrolls" },
        element("table", { "aria-label": label }, head, this.body),
      ),
      this.more,
      leftOutNote(leftOut, "row"),
    );
  }

  /** @param {Column} column */
  sort(column) {
    this.descending = column === this.sortBy ? !this.descending : !!column.isNumber;
    this.sortBy = column;
    this.draw();
  }

  showMore() {
    const hasMore = this.limit + SPARE_ROWS < this.chosenRows().length;
    this.limit = hasMore ? this.limit + MORE_ROWS : FIRST_ROWS;
    this.draw();
  }

  chosenRows() {
    const { wanted, sortBy: column, options } = this;
    const rows = this.rows.filter(
      (row) => !wanted || options.words(row).toLowerCase().includes(wanted),
    );
    if (!column?.text) return rows;
    const { text, isNumber } = column;
    return rows.sort(
      (a, b) =>
        (this.descending ? -1 : 1) *
        (isNumber ? numberOf(column, a) - numberOf(column, b) : collator.compare(text(a), text(b))),
    );
  }

  draw() {
    const rows = this.chosenRows();
    const isCut = rows.length > this.limit + SPARE_ROWS;
    const weigh = isCut && !this.sortBy && this.options.weigh;
    const ranked = weigh ? [...rows].sort((a, b) => weigh(b) - weigh(a)) : rows;
    const shown = new Set(isCut ? ranked.slice(0, this.limit) : rows);
    for (const column of this.columns) {
      const order = this.descending ? "descending" : "ascending";
      column.heading.ariaSort = column === this.sortBy ? order : null;
    }
    fill(
      this.body,
      rows.map((row) => shown.has(row) && [this.makeRow(row), this.opened.get(row)]),
    );
    this.status.textContent =
      (weigh ? "the heaviest " : "") +
      (shown.size < this.rows.length ? `${count(shown.size)} of ` : "") +
      `${count(this.rows.length)} rows${this.options.leftOut ? " in this page" : ""}`;
    this.more.hidden = rows.length <= FIRST_ROWS + SPARE_ROWS;
    this.more.textContent = isCut ? "Show more" : "Show fewer";
  }

  /** @param {Row} row */
  makeRow(row) {
    const line = element("tr");
    const cells = this.columns.map((column, index) => {
      if (column.chart) return element("td", { class: "chart" }, column.chart(row));
      const [value, text] = [column.value?.(row), column.text?.(row) ?? ""];
      const share = Math.max(numberOf(column, row), 0) / column.largest;
      return element(
        "td",
        {
          class: styleOf(column) ?? (text.length > 16 ? "long" : undefined),
          style: column.bar ? `--share: ${share}` : undefined,
          title: typeof value === "number" ? count(value) : text,
        },
        index === 0 && this.options.details ? this.makeOpener(text, row, line) : text,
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
      this.opened.get(row)?.remove();
      opener.ariaExpanded = String(!this.opened.delete(row));
      if (opener.ariaExpanded === "false") return;
      const content = element(
        "div",
        {},
        text.length > 40 && element("p", { class: "whole-name" }, text),
        this.options.details?.(row),
      );
      const cell = element("td", { colspan: String(this.columns.length) }, content);
      const details = element("tr", { class: "details" }, cell);
      this.opened.set(row, details);
      line.after(details);
    };
    const opener = button(text, toggle, {
      class: "opener",
      "aria-expanded": String(this.opened.has(row)),
      "aria-label": text ? undefined : "Details",
    });
    return opener;
  }
}

/**
 * @param {Row[]} rows
 * @param {TableOptions} options
 */
export const table = (rows, options) =>
  options.columns.length > 0 && new Table(rows, options).make();
