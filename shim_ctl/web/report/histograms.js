// The histograms of a table's rows. They share a logarithmic axis, so that they can be compared.
/** @import { Row } from "./types.ts" */
import { element } from "report/dom.js";
import { count, numberAt, rowsAt, show } from "report/format.js";

const FEWEST_OCTAVES = 10;
const MOST_TICKS = 6;

/** @param {number} amount */
const octaveOf = (amount) => Math.log2(Math.max(amount, 0.5));

export class Histograms {
  /**
   * @param {Row[]} rows
   * @param {string} key of each row's buckets
   * @param {"ns" | "bytes"} unit
   * @param {string} counted the key of a bucket's height
   */
  constructor(rows, key, unit, counted = "calls") {
    this.key = key;
    this.unit = unit;
    this.counted = counted;
    let [low, high] = [Infinity, -Infinity];
    for (const { from, to } of rows.flatMap((row) => this.bucketsOf(row))) {
      [low, high] = [Math.min(low, octaveOf(from)), Math.max(high, octaveOf(to))];
    }
    this.octaves = Math.max(high - low, FEWEST_OCTAVES);
    this.low = Math.max(Math.min(low, 0), Math.floor(low - (this.octaves - (high - low)) / 2));
    this.octaves = Math.max(this.octaves, high - this.low);
  }

  /** @param {Row} row */
  bucketsOf(row) {
    return rowsAt(row, this.key).map((bucket) => ({
      from: numberAt(bucket, `from_${this.unit}`),
      to: numberAt(bucket, `to_${this.unit}`),
      height: numberAt(bucket, this.counted),
    }));
  }

  /** @param {number} amount */
  percentOf(amount) {
    return (100 * (octaveOf(amount) - this.low)) / this.octaves;
  }

  /** @param {number} amount */
  label(amount) {
    return show(`_${this.unit}`, amount).replace(/\.0+ /, " ");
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
          title: `${this.label(from)} to under ${this.label(to)}: ${count(height)}`,
          style: `left: ${left}%; width: ${right - left}%; height: ${(100 * height) / most}%`,
        },
        isLarge && (hasRoom || bucket === tallest) && element("b", {}, count(height)),
      );
    });
    const description = columns.map((column) => column.title).join("; ");
    const attributes = isLarge
      ? { class: "columns", role: "img", "aria-label": description }
      : { class: "columns spark", "aria-hidden": "true" };
    return element("div", attributes, columns);
  }

  ticks() {
    const base = this.unit === "ns" ? 10 : 2;
    const stride = Math.ceil(this.octaves / Math.log2(base) / MOST_TICKS);
    return Array.from({ length: 64 }, (_, index) => base ** (index * stride))
      .filter((amount) => this.percentOf(amount) >= 0 && this.percentOf(amount) < 90)
      .map((amount) =>
        element("span", { style: `left: ${this.percentOf(amount)}%` }, this.label(amount)),
      );
  }

  /**
   * A table's column of small ones.
   * @param {string} title
   */
  column(title) {
    return { key: this.key, title, chart: (/** @type {Row} */ row) => this.columns(row, false) };
  }

  /**
   * Nothing if the row has no buckets.
   * @param {Row} row
   * @param {string} caption
   */
  figure(row, caption) {
    return (
      this.bucketsOf(row).length > 0 &&
      element(
        "figure",
        { class: "histogram" },
        element("figcaption", {}, caption),
        this.columns(row, true),
        element("div", { class: "axis", "aria-hidden": "true" }, this.ticks()),
      )
    );
  }
}

/**
 * A histogram of sizes for each row that has them.
 * @param {Row[]} rows
 * @param {string} counted
 * @param {(row: Row) => string} captionOf
 */
export function sizeHistograms(rows, counted, captionOf) {
  const histograms = new Histograms(rows, "sizes", "bytes", counted);
  const figures = rows.map((row) => histograms.figure(row, captionOf(row))).filter(Boolean);
  return figures.length > 0 && element("div", { class: "histograms" }, figures);
}
