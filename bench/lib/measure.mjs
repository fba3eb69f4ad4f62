// Rounds that alternate between contenders, and the rows that come of them.
import { once } from "node:events";
import { load, profiledLoad } from "./load.mjs";
import { options, wanted } from "./options.mjs";
import { record } from "./report.mjs";

/**
 * @typedef {import("./servers.mjs").Server} Server
 * @typedef {import("./load.mjs").Job} Job
 * @typedef {import("./load.mjs").Outcome} Outcome
 * @typedef {import("./report.mjs").Target} Target
 * @typedef {import("./report.mjs").Timing} Timing
 *
 * @typedef {object} Contender
 * @property {string} [label] by default the server's kind
 * @property {Server} server
 * @property {Job} job
 * @property {number} [per] how many commands one operation stands for
 *
 * @typedef {{label: string, rounds: number[], timing?: Timing}} Series lower is better
 */

export const CPU = "µs CPU";

/** A shared machine changes pace from one second to the next, so these rounds are short and many. */
export const CPU_ROUNDS = 2 * options.rounds + 1;

/** "No peer is ahead by more than noise." */
export const LEVEL = { least: 0.9 };

/** @param {number[]} figures */
export function median(figures) {
  const sorted = [...figures].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/**
 * Each round takes every contender in turn, and starts with another.
 * @template C, F
 * @param {C[]} contenders @param {(contender: C) => F | Promise<F>} measure
 * @returns {Promise<F[][]>} the rounds of each contender
 */
export async function alternate(contenders, measure, rounds = options.rounds) {
  /** @type {F[][]} */
  const figures = contenders.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < contenders.length; turn++) {
      const index = (round + turn) % contenders.length;
      figures[index].push(await measure(contenders[index]));
    }
  }
  return figures;
}

/**
 * @param {Server[]} servers @param {(server: Server) => number | Promise<number>} measure
 * @returns {Promise<Series[]>}
 */
export async function seriesOf(servers, measure, count = options.rounds) {
  const rounds = await alternate(servers, measure, count);
  return servers.map((server, index) => ({ label: server.kind, rounds: rounds[index] }));
}

/** @param {Outcome} outcome */
const throughput = ({ operations, elapsed }) => (operations / elapsed) * 1e6;

/**
 * Server CPU an operation under full load. With `latency`, also percentiles at one offered rate:
 * half of what the slowest contender reached.
 * @param {Contender[]} contenders @returns {Promise<Series[]>}
 */
export async function cpuSeries(contenders, latency = false) {
  if (options.pause) {
    console.error(`Mayfly is pid ${contenders[0].server.pids[0]}. Press Enter to measure.`);
    await once(process.stdin.resume(), "data");
    process.stdin.pause();
  }
  const full = await alternate(
    contenders,
    ({ server, job }) => profiledLoad(server, job),
    CPU_ROUNDS,
  );
  const reached = contenders.map(({ per = 1 }, i) => median(full[i].map(throughput)) * per);
  const rate = Number((Math.min(...reached) / 2).toPrecision(2));
  const paced =
    latency &&
    !options.profile &&
    (await alternate(contenders, ({ server, job, per = 1 }) =>
      load(server, { ...job, rate: rate / per, settle: false }),
    ));

  return contenders.map(({ label, server, per = 1 }, i) => ({
    label: label ?? server.kind,
    rounds: full[i].map(({ cpu, operations }) => cpu / operations / per),
    timing: paced
      ? {
          throughput: reached[i],
          rate,
          p50: median(paced[i].map(({ p50 }) => p50)),
          p99: median(paced[i].map(({ p99 }) => p99)),
          p999: median(paced[i].map(({ p999 }) => p999)),
        }
      : undefined,
  }));
}

/**
 * @param {string} name @param {string} unit @param {Series[]} series Mayfly's first
 * @param {"lead" | "cost" | "figure"} form @param {Target} [target]
 */
export function addRow(name, unit, series, form, target) {
  const [ours, ...others] = series;
  const [best] = others.sort((a, b) => median(a.rounds) - median(b.rounds));
  const cost = best && median(ours.rounds.map((figure, round) => figure / best.rounds[round]));
  record({
    name,
    unit,
    form,
    target,
    result: form === "figure" ? median(ours.rounds) : cost && (form === "lead" ? 1 / cost : cost),
    entries: series.map(({ label, rounds, timing }) => ({ label, figure: median(rounds), timing })),
  });
}

/**
 * How many times less CPU Mayfly takes than the better peer.
 * @param {string} name @param {Server[]} servers
 * @param {import("./load.mjs").Recipe} recipe @param {Target} [target] @param {Partial<Job>} [job]
 */
export async function race(name, servers, recipe, target, job = {}) {
  if (!wanted(name)) return;
  const contenders = servers.map((server) => ({
    server,
    job: { operations: [recipe(server)], ...job },
  }));
  addRow(name, CPU, await cpuSeries(contenders, target !== LEVEL), "lead", target);
}

/**
 * The first contender's CPU as a multiple of the second's.
 * @param {string} name @param {Contender[]} pair @param {Target} [target]
 */
export async function overhead(name, pair, target, latency = false) {
  if (wanted(name)) addRow(name, CPU, await cpuSeries(pair, latency), "cost", target);
}

/**
 * What `grow` adds to each server's resident memory, as a multiple of the better peer's.
 * @param {string} name @param {Server[]} servers @param {number} count what to divide it by
 * @param {() => Promise<void>} grow @param {Target} [target]
 */
export async function footprint(name, servers, count, grow, target) {
  const before = servers.map((server) => server.residentBytes());
  await grow();
  const series = servers.map((server, i) => ({
    label: server.kind,
    rounds: [(server.residentBytes() - before[i]) / count],
  }));
  if (wanted(name)) addRow(name, "bytes", series, "cost", target);
}

/** Wall time in ms. @param {() => unknown} work */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
