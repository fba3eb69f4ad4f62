// Each job in Mayfly's commands, and by the best recipe for its peers.
import { createHash } from "node:crypto";
import { VALUE } from "./load.mjs";

/**
 * @typedef {import("./load.mjs").Request} Request
 * @typedef {import("./load.mjs").Operation} Operation
 * @typedef {import("./load.mjs").Recipe} Recipe
 * @typedef {import("./servers.mjs").Server} Server
 */

/** @param {string} text @param {number} [values] stored values that the reply must hold */
export const command = (text, values) => ({
  words: text.split(" "),
  ...(values !== undefined && { expect: "<value>", times: values }),
});

/** @param {Operation} mayfly @param {Operation} peer @returns {Recipe} */
export const recipe = (mayfly, peer) => (server) => (server.kind === "Mayfly" ? mayfly : peer);

/** One step on both sides. @param {string} mayfly @param {...string} peer */
export const simple = (mayfly, ...peer) =>
  recipe([[command(mayfly)]], [peer.map((text) => command(text))]);

/** @type {string[]} */
const scripts = [];

/** @param {string} source @returns {string} the words that call it */
export function script(source) {
  scripts.push(source);
  return `EVALSHA ${createHash("sha1").update(source).digest("hex")}`;
}

/** @param {Server[]} servers */
export async function loadScripts(servers) {
  for (const peer of servers.filter((server) => server.kind !== "Mayfly")) {
    for (const source of scripts) await peer.call("SCRIPT", "LOAD", source);
  }
}

/** @param {string} name @param {string} key */
export const hashSetEx = (name, key, expiry = "EX 3600") =>
  `HSETEX ${name} ${expiry} FIELDS 1 ${key} <value>`;

export function hashMap(name = "h", key = "player:<item>") {
  return {
    get: recipe([[command(`HM.GET ${name} ${key}`, 1)]], [[command(`HGET ${name} ${key}`, 1)]]),
    set: simple(`HM.SET ${name} ${key} <value> TTL 3600`, hashSetEx(name, key)),
  };
}

/** The peers keep the order in a sorted set, and values and deadlines in a hash beside it. */
export function sortedMap(name = "s", key = "player:<item>", sortKey = "<score>") {
  const values = `{${name}}v`;
  return {
    values,
    set: simple(
      `SM.SET ${name} ${key} <value> TTL 3600 SORTKEY ${sortKey}`,
      `ZADD ${name} ${sortKey} ${key}`,
      hashSetEx(values, key),
    ),
    rank: simple(`SM.RANK ${name} ${key} ASC`, `ZRANK ${name} ${key}`),
    /** @param {number} count */
    range: (count) =>
      recipe(
        [[command(`SM.RANGE ${name} ASC ${count} GT {"sortKey":<from>}`, count)]],
        [
          [command(`ZRANGE ${name} (<from> +inf BYSCORE LIMIT 0 ${count}`)],
          [command(`HMGET ${values} <@*>`, count)],
        ],
      ),
  };
}

/** @param {Request} request @returns {Request[]} */
const tenTimes = (request) => Array(10).fill(request);

/** @param {string} name @param {string} options */
function mayflyQueue(name, options = "") {
  const add = command(`Q.ADD ${name} <value> TTL 3600${options}`);
  const cycle = [
    [...tenTimes(add), command(`Q.READ ${name} 10`, 10)],
    [answering(`Q.REMOVE ${name} <@0>`, 10)],
  ];
  return { add, cycle };
}

/** @param {string} text @param {number} integer what the reply must be */
const answering = (text, integer) => ({ ...command(text), expect: `:${integer}\r`, times: 1 });

/** The peers use a stream, which has no priorities and no deadlines. */
export function streamQueue(name = "q") {
  const mayfly = mayflyQueue(name);
  const add = command(`XADD ${name} * v <value>`);
  const ids = "<@0.1.*.0>";
  const addAndRead = [
    ...tenTimes(add),
    command(`XREADGROUP GROUP g c COUNT 10 STREAMS ${name} >`, 10),
  ];
  return {
    /** @param {Server[]} servers */
    async create(servers) {
      for (const peer of servers.filter((server) => server.kind !== "Mayfly")) {
        await peer.call("XGROUP", "CREATE", name, "g", "0", "MKSTREAM");
      }
    },
    add: recipe([[mayfly.add]], [[add]]),
    /** @type {Recipe} */
    cycle: (server) => {
      if (server.kind === "Mayfly") return mayfly.cycle;
      const remove =
        server.kind === "Redis"
          ? [{ ...command(`XACKDEL ${name} g IDS 10 ${ids}`), expect: ":1\r", times: 10 }]
          : [answering(`XACK ${name} g ${ids}`, 10), answering(`XDEL ${name} ${ids}`, 10)];
      return [addAndRead, remove];
    },
  };
}

// KEYS: the visible ids by priority, the hidden ones by time of return, and the values.
const ADD = script(`
  local id = string.format('%016d', redis.call('INCR', KEYS[4]))
  redis.call('ZADD', KEYS[1], ARGV[2], id)
  return redis.call('HSETEX', KEYS[3], 'EX', 3600, 'FIELDS', 1, id, ARGV[1])`);
const READ = script(`
  local now = tonumber(redis.call('TIME')[1])
  for _, id in ipairs(redis.call('ZRANGE', KEYS[2], 0, now, 'BYSCORE', 'LIMIT', 0, 10)) do
    redis.call('ZREM', KEYS[2], id)
    redis.call('ZADD', KEYS[1], 0, id)
  end
  local popped, ids = redis.call('ZPOPMIN', KEYS[1], 10), {}
  for i = 1, #popped, 2 do
    ids[#ids + 1] = popped[i]
    popped[i], popped[i + 1] = now + 30, popped[i]
  end
  redis.call('ZADD', KEYS[2], unpack(popped))
  return {ids, redis.call('HMGET', KEYS[3], unpack(ids))}`);

/** The peers use scripts, to get priorities, deadlines and invisibility. */
export function priorityQueue(name = "p") {
  const mayfly = mayflyQueue(name, " PRIORITY <digit>");
  const keys = `4 ${name} ${name}:hidden ${name}:values ${name}:last`;
  const add = command(`${ADD} ${keys} <value> <digit>`);
  return {
    add: recipe([[mayfly.add]], [[add]]),
    cycle: recipe(mayfly.cycle, [
      [...tenTimes(add), command(`${READ} ${keys}`, 10)],
      [answering(`ZREM ${name}:hidden <@0.*>`, 10), answering(`HDEL ${name}:values <@0.*>`, 10)],
    ]),
  };
}

/**
 * @param {Server} server @param {string} line the method and path @param {string} body
 * @param {string} expect @param {number} times
 * @returns {Operation}
 */
export function http(server, line, body, expect = VALUE, times = 1) {
  const type = body && "content-type: application/json\r\n";
  const head = `${line} HTTP/1.1\r\nhost: localhost\r\nx-api-key: ${server.key}\r\n${type}`;
  return [[{ words: [head, body], expect, times }]];
}
