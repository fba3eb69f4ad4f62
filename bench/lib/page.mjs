// Keeps the latest figures of every row, and writes them into docs/performance.md with a chart.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { cpus, release, totalmem } from "node:os";
import { join } from "node:path";
import { BUILD, ROOT } from "./options.mjs";
import { resultOf, rounded, targetOf, verdictOf } from "./report.mjs";
import { peerProgram } from "./servers.mjs";

/** @typedef {import("./report.mjs").Row} Row */

const SAVED = join(BUILD, "bench.json");
const PAGE = join(ROOT, "docs/performance.md");
const CHART = join(ROOT, "docs/performance.svg");
const COLOURS = { Mayfly: "#0d9488", Valkey: "#6b7fd7", Redis: "#b0b6c2" };
const CHARTED = ["hash", "sorted", "queue", "log"];

/** @returns {Record<string, Row[]>} rows by group */
const saved = () => (existsSync(SAVED) ? JSON.parse(readFileSync(SAVED, "utf8")) : {});

/** @param {string} group @param {Row[]} rows @param {boolean} isWhole */
export function save(group, rows, isWhole) {
  const all = saved();
  const kept = isWhole ? [] : (all[group] ?? []);
  all[group] = [...new Map([...kept, ...rows].map((row) => [row.name, row])).values()];
  writeFileSync(SAVED, JSON.stringify(all));
}

/** @param {string[]} head @param {string[][]} lines */
const table = (head, lines) =>
  [head, head.map(() => "---"), ...lines].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

/** @param {Row} row */
function figureLine(row) {
  const [ours, ...others] = row.entries;
  return [
    row.name,
    row.unit,
    rounded(ours.figure),
    others.map(({ label, figure }) => `${label} ${rounded(figure)}`).join(", "),
    resultOf(row),
    `${targetOf(row)}${verdictOf(row) === "MISSED" ? ", **missed**" : ""}`,
  ];
}

/** @param {Row} row */
const timingLines = ({ name, entries }) =>
  entries.flatMap(({ label, timing }, index) => {
    if (!timing) return [];
    const { throughput, rate, p50, p99, p999 } = timing;
    return [[index ? "" : name, label, ...[throughput, rate, p50, p99, p999].map(rounded)]];
  });

function machine() {
  const peers = /** @type {const} */ (["Valkey", "Redis"]).map((kind) => {
    const version = execFileSync(peerProgram(kind, "server"), ["--version"], { encoding: "utf8" });
    return `${kind} ${/v=(\S+)/.exec(version)?.[1]}`;
  });
  const hardware = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `Measured on ${hardware}, Linux ${release()}, against ${peers.join(" and ")}.`;
}

/** Each row's bars are scaled to its slowest server. @param {Row[]} rows */
function chart(rows) {
  const [left, width, top, pitch] = [330, 380, 64, 52];
  const legend = Object.entries(COLOURS).map(
    ([label, colour], i) =>
      `<rect x="${left + i * 90}" y="36" width="12" height="12" fill="${colour}"/>` +
      `<text x="${left + i * 90 + 17}" y="47">${label}</text>`,
  );
  const groups = rows.flatMap((row, index) => {
    const y = top + index * pitch;
    const slowest = Math.max(...row.entries.map(({ figure }) => figure));
    const bars = row.entries.map(({ figure }, i) => {
      const end = Math.round((figure / slowest) * width);
      return (
        `<rect x="${left}" y="${y + i * 14}" width="${end}" height="12" fill="${Object.values(COLOURS)[i]}"/>` +
        `<text x="${left + end + 5}" y="${y + i * 14 + 10}" font-size="11">${rounded(figure)}</text>`
      );
    });
    return [
      `<text x="${left - 12}" y="${y + 25}" text-anchor="end">${row.name}</text>`,
      ...bars,
      `<text x="824" y="${y + 26}" text-anchor="end" font-size="16" font-weight="bold">${resultOf(row)}</text>`,
    ];
  });
  const title = "Server CPU an operation, in µs (shorter is better)";
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 840 ${top + rows.length * pitch}" font-family="sans-serif" font-size="13" fill="#1f2430">`,
    `<title>${title}</title>`,
    `<rect width="100%" height="100%" rx="8" fill="#fff"/>`,
    `<text x="${left}" y="24" font-size="15" font-weight="bold">${title}</text>`,
    ...legend,
    ...groups,
    "</svg>\n",
  ].join("\n");
}

/** @param {Record<string, {title: string}>} groups in the page's order */
export function writePage(groups) {
  const all = saved();
  const sections = Object.entries(groups).flatMap(([group, { title }]) => {
    if (!all[group]?.length) return [];
    const head = ["work", "unit", "Mayfly", "against", "result", "target"];
    return [`### ${title}`, table(head, all[group].map(figureLine))];
  });
  const timings = Object.keys(groups).flatMap((group) => (all[group] ?? []).flatMap(timingLines));
  const figures = [
    machine(),
    "![Server CPU an operation: Mayfly, Valkey and Redis](performance.svg)",
    ...sections,
    "### Throughput and latency",
    table(["work", "server", "most a second", "offered", "p50 µs", "p99 µs", "p99.9 µs"], timings),
  ].join("\n\n");

  const page = readFileSync(PAGE, "utf8").replace(
    /(<!-- figures -->)[\s\S]*(<!-- end of figures -->)/,
    (_, start, end) => `${start}\n${figures}\n${end}`,
  );
  writeFileSync(PAGE, page);
  const charted = CHARTED.flatMap((group) => all[group] ?? []);
  writeFileSync(
    CHART,
    chart(charted.filter(({ form, entries }) => form === "lead" && entries[0].timing)),
  );
}
