// The rows of a run, and how they read.

/**
 * @typedef {{least?: number, most?: number}} Target
 * @typedef {{throughput: number, rate: number, p50: number, p99: number, p999: number}} Timing
 *
 * @typedef {object} Row
 * @property {string} name
 * @property {string} unit
 * @property {"lead" | "cost" | "figure"} form the result is the best other figure over Mayfly's,
 *   the inverse of that, or Mayfly's own figure
 * @property {number} [result] absent if there was nothing to compare with
 * @property {Target} [target]
 * @property {{label: string, figure: number, timing?: Timing}[]} entries Mayfly's first
 */

/** @type {Row[]} */
export const rows = [];

/** Three significant digits. @param {number} figure */
export const rounded = (figure) => figure.toLocaleString("en-US", { maximumSignificantDigits: 3 });

/** @param {Row} row @param {number} figure */
const inUnitOfResult = ({ form, unit }, figure) =>
  form === "figure" ? `${rounded(figure)} ${unit}` : `${rounded(figure)}×`;

/** @param {Row} row */
export const resultOf = (row) => (row.result === undefined ? "" : inUnitOfResult(row, row.result));

/** @param {Row} row */
export function targetOf(row) {
  const { least, most } = row.target ?? {};
  if (least !== undefined) return `≥ ${inUnitOfResult(row, least)}`;
  return most === undefined ? "" : `≤ ${inUnitOfResult(row, most)}`;
}

/** @param {Row} row */
export function verdictOf({ result, target }) {
  if (result === undefined || !target) return "";
  return result >= (target.least ?? 0) && result <= (target.most ?? Infinity) ? "met" : "MISSED";
}

/** @param {Row} row */
export function headline(row) {
  const target = row.target ? `target ${targetOf(row)}` : "";
  return `${row.name.padEnd(58)} ${resultOf(row).padStart(9)}  ${target.padEnd(16)} ${verdictOf(row)}`;
}

/** @param {Row} row */
export function record(row) {
  rows.push(row);
  const figures = row.entries.map(({ label, figure }) => `${label} ${rounded(figure)}`);
  console.log(`${headline(row)}\n    ${row.unit}: ${figures.join(", ")}`);
  for (const { label, timing } of row.entries) {
    if (!timing) continue;
    const percentiles = [timing.p50, timing.p99, timing.p999].map(rounded).join(" / ");
    console.log(
      `    ${label}: up to ${rounded(timing.throughput)}/s; ` +
        `at ${rounded(timing.rate)}/s p50 / p99 / p99.9 ${percentiles} µs`,
    );
  }
}
