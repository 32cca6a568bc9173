// The histograms of a table's rows. They share a logarithmic axis, so that they can be compared.
/** @import { Block, Row } from "./types.ts" */
/** @import { Column } from "./table.js" */
import { element } from "report/dom.js";
import { count, show } from "report/format.js";
import { labelOf, numberAt, rowsOf } from "report/layout.js";

const FEWEST_OCTAVES = 10;
const MOST_TICKS = 6;

/** @param {number} amount */
const octaveOf = (amount) => Math.log2(Math.max(amount, 0.5));

export class Histograms {
  /**
   * @param {Row[]} rows
   * @param {Block} table of each row's bins
   */
  constructor(rows, table) {
    this.table = table;
    this.unit = table.columns[0]?.unit ?? "";
    let [low, high] = [Infinity, -Infinity];
    for (const { from, to } of rows.flatMap((row) => this.bucketsOf(row))) {
      [low, high] = [Math.min(low, octaveOf(from)), Math.max(high, octaveOf(to))];
    }
    this.hasBins = low <= high;
    this.octaves = Math.max(high - low, FEWEST_OCTAVES);
    this.low = Math.max(Math.min(low, 0), Math.floor(low - (this.octaves - (high - low)) / 2));
    this.octaves = Math.max(this.octaves, high - this.low);
  }

  /** @param {Row} row */
  bucketsOf(row) {
    return rowsOf(row, this.table).map((bucket) => {
      const [from = 0, to = 0, height = 0] = this.table.columns.map((each) =>
        numberAt(bucket, each),
      );
      return { from, to, height };
    });
  }

  /** @param {number} amount */
  percentOf(amount) {
    return (100 * (octaveOf(amount) - this.low)) / this.octaves;
  }

  /** @param {number} amount */
  label(amount) {
    return show(amount, this.unit).replace(/\.0+ /, " ");
  }

  /**
   * @param {Row} row
   * @param {boolean} isLarge
   */
  columns(row, isLarge) {
    const buckets = this.bucketsOf(row);
    const most = Math.max(...buckets.map(({ height }) => height));
    const tallest = buckets.find(({ height }) => height === most);
    const columns = buckets.map((bucket) => {
      const { from, to, height } = bucket;
      const [left, right] = [this.percentOf(from), this.percentOf(to)];
      const hasRoom = right - left > 2.2 * count(most).length;
      return element(
        "i",
        {
          title: `${this.label(from)} to under ${this.label(to)}: ${show(height, this.table.columns[2]?.unit)}`,
          style: `left: ${left}%; width: ${right - left}%; height: ${(100 * height) / most}%`,
        },
        isLarge &&
          (hasRoom || bucket === tallest) &&
          element("b", {}, show(height, this.table.columns[2]?.unit)),
      );
    });
    const description = columns.map((column) => column.title).join("; ");
    const attributes = isLarge
      ? { class: "columns", role: "img", "aria-label": description }
      : { class: "columns spark", "aria-hidden": "true" };
    return element("div", attributes, columns);
  }

  ticks() {
    const base = this.unit.startsWith("bytes") ? 2 : 10;
    const stride = Math.ceil(this.octaves / Math.log2(base) / MOST_TICKS);
    return Array.from({ length: 64 }, (_, index) => base ** (index * stride))
      .filter((amount) => this.percentOf(amount) >= 0 && this.percentOf(amount) < 90)
      .map((amount) =>
        element("span", { style: `left: ${this.percentOf(amount)}%` }, this.label(amount)),
      );
  }

  /**
   * A table's column of small ones.
   * @returns {Column}
   */
  column() {
    return { title: labelOf(this.table), chart: (row) => this.columns(row, false) };
  }

  /**
   * Nothing if the row has no buckets.
   * @param {Row} row
   */
  figure(row) {
    return (
      this.bucketsOf(row).length > 0 &&
      element(
        "figure",
        { class: "histogram" },
        element("figcaption", {}, labelOf(this.table)),
        this.columns(row, true),
        element("div", { class: "axis", "aria-hidden": "true" }, this.ticks()),
      )
    );
  }
}
