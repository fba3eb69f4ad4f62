// The commands that no main target covers. Where the peers have no exact match, theirs does less.
import { fill } from "../lib/load.mjs";
import { LEVEL, race } from "../lib/measure.mjs";
import { wanted } from "../lib/options.mjs";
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
import { startAll } from "../lib/servers.mjs";
import { BRIEF } from "./inputs.mjs";

const KEY = "player:<item>";
const VALUES = sortedMap().values;

const SET_IF_SAME = script(`
  if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
  return redis.call('HSETEX', KEYS[1], 'EX', 3600, 'FIELDS', 1, ARGV[1], ARGV[3])`);
const AROUND = script(`
  local rank = redis.call('ZRANK', KEYS[1], ARGV[1])
  local keys = redis.call('ZRANGE', KEYS[1], math.max(rank - 5, 0), rank + 5)
  return {rank, keys, redis.call('HMGET', KEYS[2], unpack(keys))}`);

/** @param {string} text */
const orNil = (text) => ({ ...command(text), mayBeNil: true });

/** @param {string} name */
const countAbove = (name) =>
  simple(`SM.COUNT ${name} GT {"sortKey":<score>}`, `ZCOUNT ${name} (<score> +inf`);

const PIPELINED = {
  "hash map update": recipe(
    [[command(`HM.ITEM h ${KEY}`, 1)], [command(`HM.CAS h ${KEY} <@2> <value> TTL 3600`)]],
    [[command(`HGET h ${KEY}`, 1)], [command(`${SET_IF_SAME} 1 h ${KEY} <@> <value>`)]],
  ),
  "hash map increment": simple(`HM.INCR coins ${KEY} 5`, `HINCRBY coins ${KEY} 5`),
  "hash map touch": simple(`HM.TOUCH h ${KEY} 3600`, `HEXPIRE h 3600 FIELDS 1 ${KEY}`),
  "hash map size": simple("HM.SIZE h", "HLEN h"),
  "hash map remove and set": recipe(
    [[command(`HM.DEL h ${KEY}`), command(`HM.SET h ${KEY} <value> TTL 3600`)]],
    [[command(`HDEL h ${KEY}`), command(hashSetEx("h", KEY))]],
  ),
  "hash map set under a token": simple(
    `ONCE t<serial> HM.SET h ${KEY} <value> TTL 3600`,
    "SET t<serial> 1 NX EX 60",
    hashSetEx("h", KEY),
  ),
  "sorted map get": recipe(
    [[command(`SM.GET s ${KEY}`, 1)]],
    [[command(`HGET ${VALUES} ${KEY}`, 1), command(`ZSCORE s ${KEY}`)]],
  ),
  "sorted map increment": simple(
    `SM.INCR s ${KEY} 5 <value>`,
    `ZINCRBY s 5 ${KEY}`,
    hashSetEx(VALUES, KEY),
  ),
  "sorted map count": countAbove("s"),
  "sorted map around, 5 each way": simple(
    `SM.AROUND s ${KEY} ASC 5 5`,
    `${AROUND} 2 s ${VALUES} ${KEY}`,
  ),
  "sorted map set if higher": recipe(
    [[orNil(`SM.SET s ${KEY} <value> TTL 3600 SORTKEY <score> IF HIGHER`)]],
    [[command(`ZADD s GT <score> ${KEY}`)]],
  ),
  "queue peek at 10": recipe(
    [[command("Q.PEEK q 10", 10)]],
    [[command("XRANGE q - + COUNT 10", 10)]],
  ),
};

const PAGED = {
  "hash map list of 100": simple("HM.LIST h 100", "HSCAN h 0 COUNT 100"),
  "top 100": recipe(
    [[command("SM.SLICE s DESC 1 100", 100)]],
    [[command("ZRANGE s 0 99 REV")], [command(`HMGET ${VALUES} <@*>`, 100)]],
  ),
};

export async function commands() {
  const servers = await startAll();
  const { items } = BRIEF;
  await loadScripts(servers);
  await fill(servers, hashMap().set, { items });
  await fill(servers, sortedMap().set, { items });
  await fill(servers, streamQueue().add, { items });
  for (const [name, work] of Object.entries(PIPELINED)) {
    await race(name, servers, work, LEVEL, BRIEF);
  }
  for (const [name, work] of Object.entries(PAGED)) {
    await race(name, servers, work, LEVEL, { ...BRIEF, pipeline: 4 });
  }

  const names = ["set", "rank", "range of 100", "size", "count"].map(
    (work) => `4 shards against one: ${work}`,
  );
  if (!wanted(...names)) return;
  const { set, rank, range } = sortedMap("wide");
  await servers[0].call("MS.SHARD", "SM", "wide", 4);
  await fill(servers, set, { items });
  await race(names[0], servers, set, LEVEL, BRIEF);
  await race(names[1], servers, rank, LEVEL, BRIEF);
  await race(names[2], servers, range(100), LEVEL, { ...BRIEF, pipeline: 4 });
  await race(names[3], servers, simple("SM.SIZE wide", "ZCARD wide"), LEVEL, BRIEF);
  await race(names[4], servers, countAbove("wide"), LEVEL, BRIEF);
}
