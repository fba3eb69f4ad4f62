// Inputs unlike the ones that the main targets use.
import { cpuTime, fill, load, VALUE } from "../lib/load.mjs";
import { addRow, alternate, CPU, cpuSeries, LEVEL, race } from "../lib/measure.mjs";
import { options, wanted } from "../lib/options.mjs";
import {
  command,
  hashMap,
  hashSetEx,
  loadScripts,
  recipe,
  script,
  simple,
  sortedMap,
  streamQueue,
} from "../lib/recipes.mjs";
import { startAll, until } from "../lib/servers.mjs";

/**
 * @typedef {import("../lib/servers.mjs").Server} Server
 * @typedef {import("../lib/load.mjs").Recipe} Recipe
 * @typedef {import("../lib/load.mjs").Job} Job
 */

/** A tenth of the items and short windows, since there are many such rows. */
export const BRIEF = { items: Math.floor(options.items / 10), seconds: options.seconds / 2 };

/**
 * Fills the servers by `set`, then races each of `rows`.
 * @param {Server[]} servers @param {string} input @param {Recipe} set
 * @param {Record<string, Recipe>} rows @param {Partial<Job>} [data]
 */
async function raceOn(servers, input, set, rows, data = {}) {
  if (!wanted(...Object.keys(rows).map((work) => `${input}: ${work}`))) return;
  const job = { ...BRIEF, ...data };
  await fill(servers, set, { ...job, seconds: 600 });
  for (const [work, recipe] of Object.entries(rows)) {
    const pipeline = work.startsWith("range") ? 4 : (data.pipeline ?? 32);
    await race(`${input}: ${work}`, servers, recipe, LEVEL, { ...job, pipeline });
  }
}

/** @param {Server[]} servers @param {string} input @param {ReturnType<typeof hashMap>} map @param {Partial<Job>} [data] */
const raceHashMap = (servers, input, { get, set }, data) =>
  raceOn(servers, input, set, { "hash map get": get, "hash map set": set }, data);

/** An inventory of small objects, as games store, padded to exactly 32 KB. */
function largeValue() {
  const slots = `{"slots":[${Array(480).fill(VALUE).join()}],"note":"`;
  return `${slots.padEnd(32_766, "x")}"}`;
}

/** Each write makes a new item, and the CPU counts until all have expired. @param {Server[]} servers */
async function shortDeadlines(servers) {
  const name = "TTL of a second: hash map set and expiry";
  if (!wanted(name)) return;
  const key = "player:<item>";
  const set = simple(`HM.SET brief ${key} <value> TTL 1`, hashSetEx("brief", key, "EX 1"));
  const count = BRIEF.items;
  const [rounds] = await alternate([servers], async () => {
    const before = servers.map(cpuTime);
    for (const server of servers) {
      await load(server, { operations: [set(server)], order: "in turn", count });
    }
    await new Promise((resolve) => setTimeout(resolve, 1500));
    for (const server of servers) {
      const size = server.kind === "Mayfly" ? "HM.SIZE" : "EXISTS";
      await until("all have expired", async () => (await server.call(size, "brief")) === 0);
    }
    return servers.map((server, i) => (cpuTime(server) - before[i]) / count);
  });
  const series = servers.map(({ kind }, i) => ({
    label: kind,
    rounds: rounds.map((all) => all[i]),
  }));
  addRow(name, CPU, series, "lead", LEVEL);
}

export async function inputs() {
  const servers = await startAll();
  await shortDeadlines(servers);

  await raceHashMap(servers, "10 items", hashMap("ten"), { items: 10 });
  const ten = sortedMap("top");
  const tenRows = { "sorted map set": ten.set, "range of 10": ten.range(10) };
  await raceOn(servers, "10 items", ten.set, tenRows, { items: 10 });
  await raceHashMap(servers, "one hot key", hashMap("hot", "player:0000001"));
  await raceHashMap(servers, "2-byte values", hashMap("tiny"), { value: "42" });
  const large = { value: largeValue(), items: Math.ceil(BRIEF.items / 50), pipeline: 4 };
  await raceHashMap(servers, "32 KB of small objects", hashMap("large"), large);
  const text = { ...large, value: JSON.stringify("".padEnd(32_766, "eJzLSM3JyVcozy/KSQEAGgQEXQ")) };
  await raceHashMap(servers, "32 KB strings", hashMap("large"), text);
  const cyrillic = { ...large, value: JSON.stringify("привет ".repeat(2520)) };
  await raceHashMap(servers, "32 KB of Cyrillic text", hashMap("large"), cyrillic);

  const input = "128-character keys with one prefix";
  const key = `${"season/2/region/eu/".repeat(7).slice(0, 121)}<item>`;
  await raceHashMap(servers, input, hashMap("long", key));
  // Equal sort keys leave the order to the keys.
  const { set, rank } = sortedMap("long-sorted", key, "0");
  await raceOn(servers, input, set, { "sorted map set": set, rank });
}

/** A structure for each player or guild, so that none stays in the cache. */
export async function manyStructures() {
  const servers = await startAll();
  const three = { items: 3 * BRIEF.items };
  const list = (/** @type {string} */ name, /** @type {number} */ items) =>
    recipe([[command(`HM.LIST ${name} 100`, items)]], [[command(`HGETALL ${name}`, items)]]);

  const bag = "bag:<third>";
  const hash = hashMap(bag);
  const onHashMaps = { ...hash, list: list(bag, 3), size: simple(`HM.SIZE ${bag}`, `HLEN ${bag}`) };
  await raceOn(servers, "hash maps of 3 items", hash.set, onHashMaps, three);

  const slots = Array.from({ length: 100 }, (_, slot) => hashMap("chest:<item>", `${slot}`).set);
  /** @type {Recipe} */
  const fillChest = (server) => [slots.flatMap((set) => set(server)[0])];
  const chests = { items: Math.floor(BRIEF.items / 20), pipeline: 4 };
  const onChests = { list: list("chest:<item>", 100) };
  await raceOn(servers, "hash maps of 100 items", fillChest, onChests, chests);

  const match = "match:<item>";
  const setAndClear = recipe(
    [[command(`HM.SET ${match} k <value> TTL 3600`), command(`HM.CLEAR ${match}`)]],
    [[command(hashSetEx(match, "k")), command(`DEL ${match}`)]],
  );
  await race("hash maps of 1 item: set and clear", servers, setAndClear, LEVEL, BRIEF);

  const guild = "guild:<third>";
  const { set, rank, values } = sortedMap(guild);
  const range = recipe(
    [[command(`SM.RANGE ${guild} DESC 10`, 3)]],
    [[command(`ZRANGE ${guild} 0 9 REV`), command(`HGETALL ${values}`, 3)]],
  );
  await raceOn(servers, "sorted maps of 3 items", set, { set, rank, range }, three);
}

// A member is the sort key, key and value together, and a hash finds a key's member.
const SET_BY_STRING = script(`
  local old = redis.call('HGET', KEYS[2], ARGV[1])
  if old then redis.call('ZREM', KEYS[1], old) end
  redis.call('ZADD', KEYS[1], 0, ARGV[2])
  return redis.call('HSETEX', KEYS[2], 'EX', 3600, 'FIELDS', 1, ARGV[1], ARGV[2])`);

export async function sortKeys() {
  const servers = await startAll();
  await loadScripts(servers);

  const key = "player:<item>";
  const set = simple(
    `SM.SET names ${key} <value> TTL 3600 SORTKEY "name<score>"`,
    `${SET_BY_STRING} 2 names members ${key} name<score>:${key}:<value>`,
  );
  const range = recipe(
    [[command('SM.RANGE names ASC 100 GT {"sortKey":"name<from>"}', 100)]],
    [[command("ZRANGE names (name<from> + BYLEX LIMIT 0 100", 100)]],
  );
  await raceOn(servers, "string sort keys", set, { set, "range of 100": range });

  for (const [input, sortKey] of [
    ["equal", "7"],
    ["rising", "<serial>"],
  ]) {
    const { set, rank } = sortedMap(input, key, sortKey);
    await raceOn(servers, `${input} sort keys`, set, { set, rank });
  }
}

export async function mixed() {
  const servers = await startAll();
  const [profiles, scores, lobby] = [hashMap(), sortedMap(), streamQueue()];
  await fill(servers, profiles.set, { items: BRIEF.items });
  await fill(servers, scores.set, { items: BRIEF.items });
  await lobby.create(servers);

  const key = "player:<item>";
  /** @type {[number, Recipe][]} */
  const shares = [
    [40, profiles.get],
    [15, profiles.set],
    [15, simple(`HM.SET online ${key} <value> TTL 2`, hashSetEx("online", key, "EX 2"))],
    [5, simple(`HM.INCR coins ${key} 5`, `HINCRBY coins ${key} 5`)],
    [12, scores.set],
    [7, scores.rank],
    [5, scores.range(10)],
    [1, lobby.cycle],
  ];
  for (const pipeline of [32, 1]) {
    const name = `a game's mix, pipeline ${pipeline}`;
    if (!wanted(name)) continue;
    const contenders = servers.map((server) => {
      const operations = shares.flatMap(([share, recipe]) => Array(share).fill(recipe(server)));
      const order = /** @type {const} */ ("skewed");
      return { server, job: { operations, order, pipeline, items: BRIEF.items } };
    });
    addRow(name, CPU, await cpuSeries(contenders, true), "lead", LEVEL);
  }
}
