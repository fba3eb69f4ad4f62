// The main work of each structure, with and without the log.
import { fill, VALUE } from "../lib/load.mjs";
import { addRow, CPU, cpuSeries, footprint, race, seriesOf, timed } from "../lib/measure.mjs";
import { BUILD, options, wanted } from "../lib/options.mjs";
import { hashMap, loadScripts, priorityQueue, sortedMap, streamQueue } from "../lib/recipes.mjs";
import { startAll, startDoNothing, stopAll, until } from "../lib/servers.mjs";

/** @typedef {import("../lib/servers.mjs").Server} Server */

const QUEUE_CYCLE = "queue: add 10, read 10, remove them";

export async function hash() {
  const servers = await startAll();
  const { get, set } = hashMap();
  const grow = () => fill(servers, set);
  await footprint("memory a hash map item", servers, options.items, grow, { most: 0.95 });
  await race("hash map get", servers, get, { least: 3 });
  await race("hash map set", servers, set, { least: 3 });
}

export async function sorted() {
  const servers = await startAll();
  const { set, rank, range } = sortedMap();
  const grow = () => fill(servers, set);
  await footprint("memory a sorted map item", servers, options.items, grow, { most: 0.8 });
  await race("sorted map set", servers, set, { least: 4 });
  await race("rank", servers, rank, { least: 2 });
  await race("range of 100", servers, range(100), { least: 5 }, { pipeline: 4 });
}

export async function queue() {
  const servers = await startAll();
  const stream = streamQueue();
  await stream.create(servers);
  await fill(servers, stream.add);
  await race(QUEUE_CYCLE, servers, stream.cycle, { least: 2 }, { pipeline: 4 });

  const name = "queue with priorities, against scripts";
  if (!wanted(name)) return;
  const { add, cycle } = priorityQueue();
  await loadScripts(servers);
  await fill(servers, add, { items: Math.floor(options.items / 10) });
  await race(name, servers, cycle, undefined, { pipeline: 4 });
}

export async function log() {
  const stream = streamQueue();
  for (const { name, least, add, write = add, pipeline = 32 } of [
    { name: "hash map set", least: 3, add: hashMap().set },
    { name: "sorted map set", least: 4, add: sortedMap().set },
    { name: QUEUE_CYCLE, least: 2, add: stream.add, write: stream.cycle, pipeline: 4 },
  ]) {
    if (!wanted(`${name}, log on`)) continue;
    const servers = await startAll({ logIn: BUILD });
    await stream.create(servers);
    await fill(servers, add);
    await race(`${name}, log on`, servers, write, { least }, { pipeline });
    await stopAll();
  }
}

export async function unpipelined() {
  const servers = await startAll();
  const { get, set } = hashMap();
  await fill(servers, set);
  for (const { name, recipe, reply } of [
    { name: "get, no pipeline", recipe: get, reply: `$${VALUE.length}\r\n${VALUE}\r\n` },
    { name: "set, no pipeline", recipe: set, reply: ":1\r\n" },
  ]) {
    if (!wanted(name)) continue;
    const contenders = [...servers, await startDoNothing(reply)].map((server) => ({
      server,
      job: { operations: [recipe(server)], pipeline: 1 },
    }));
    const series = await cpuSeries(contenders, true);
    addRow(name, CPU, series.slice(0, -1), "lead", { least: 1 });
    const pair = [{ ...series[0], timing: undefined }, ...series.slice(-1)];
    addRow(`${name}, against doing nothing`, CPU, pair, "cost", { most: 1.25 });
  }
}

/** Makes a peer replace its log by a snapshot, the form that it loads fastest. @param {Server} peer */
export async function rewriteLog(peer) {
  const isIdle = async () =>
    !/aof_rewrite_(in_progress|scheduled):1/.test(String(await peer.call("INFO", "persistence")));
  await until("the log is rewritten", isIdle);
  await peer.call("BGREWRITEAOF");
  await until("the log is rewritten", isIdle);
}

/** From the start of the process until it has every item. @param {Server} server @param {string[]} size */
async function restart(server, [name, ...rest]) {
  await server.stop("SIGTERM");
  return timed(async () => {
    await server.start();
    const answer = () => server.call(name, ...rest).catch(() => undefined);
    await until("it has its items", async () => (await answer()) === options.items);
  });
}

export async function start() {
  for (const { name, set, ours, theirs } of [
    { name: "hash map", set: hashMap().set, ours: ["HM.SIZE", "h"], theirs: ["HLEN", "h"] },
    { name: "sorted map", set: sortedMap().set, ours: ["SM.SIZE", "s"], theirs: ["ZCARD", "s"] },
  ]) {
    if (!wanted(`start with a full ${name}`)) continue;
    const servers = await startAll({ logIn: BUILD });
    await fill(servers, set);
    for (const peer of servers.slice(1)) await rewriteLog(peer);
    const series = await seriesOf(servers, (server) =>
      restart(server, server.kind === "Mayfly" ? ours : theirs),
    );
    addRow(`start with a full ${name}`, "ms", series, "lead", { least: 2 });
    await stopAll();
  }
}
