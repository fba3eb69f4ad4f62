import { fill, VALUE } from "../lib/load.mjs";
import { overhead } from "../lib/measure.mjs";
import { wanted } from "../lib/options.mjs";
import { hashMap, http as request, sortedMap } from "../lib/recipes.mjs";
import { HOST, startDoNothing, startMayfly } from "../lib/servers.mjs";

/** @typedef {import("../lib/servers.mjs").Server} Server */

const CLOUD = "/cloud/v2/universes/1/memory-store";
const KEY = '"player:<item>"';

/** A batch against the same commands in a RESP pipeline. @param {Server} server */
async function batches(server) {
  const hashSet = `"HM.SET","h",${KEY},<value>,"TTL",3600`;
  const sortedSet = `"SM.SET","s",${KEY},<value>,"TTL",3600,"SORTKEY",<score>`;
  const once = '"ONCE","9f86d081884c7d65-<serial>"';
  const rows = [
    { name: "gets", most: 1.5, resp: hashMap().get, words: `"HM.GET","h",${KEY}`, expect: VALUE },
    { name: "sets", most: 1.5, resp: hashMap().set, words: hashSet },
    { name: "sets with tokens", most: 2, resp: hashMap().set, words: `${once},${hashSet}` },
    { name: "sorted sets", most: 1.5, resp: sortedMap().set, words: sortedSet },
    {
      name: "sorted sets with tokens",
      most: 2,
      resp: sortedMap().set,
      words: `${once},${sortedSet}`,
    },
    {
      name: "ranges of 10",
      most: 1.5,
      resp: sortedMap().range(10),
      words: '"SM.RANGE","s","ASC",10,"GT",{"sortKey":<from>}',
    },
  ];
  for (const { name, most, resp, words, expect = '{"ok":' } of rows) {
    const body = `{"commands":[${Array(100).fill(`<next>[${words}]`).join()}]}`;
    const batch = request(server, "POST /v1/universes/1/batch", body, expect, 100);
    const pair = [
      { server, job: { http: true, operations: [batch] }, per: 100 },
      { server, job: { operations: [resp(server)] }, label: "RESP" },
    ];
    await overhead(`batch of 100 ${name}`, pair, { most }, name === "gets" || name === "sets");
  }
}

/** One call against a server that sends the same reply for nothing. @param {Server} server */
async function openCloud(server) {
  const item = "items/player:<item>";
  const update = `{"value":<value>,"ttl":"3600s"`;
  const rows = [
    { name: "get", method: "GET", path: `hash-maps/h/${item}`, most: 1.6 },
    { name: "update", method: "PATCH", path: `hash-maps/h/${item}`, body: `${update}}`, most: 1.6 },
    {
      name: "sorted update",
      method: "PATCH",
      path: `sorted-maps/s/${item}`,
      body: `${update},"numericSortKey":<score>}`,
      most: 1.6,
    },
    {
      name: "queue add",
      method: "POST",
      path: "queues/q/items",
      body: `{"data":<value>,"ttl":"3600s"}`,
      most: 1.6,
    },
    { name: "list of 100", method: "GET", path: "sorted-maps/s/items?maxPageSize=100", items: 100 },
  ];
  for (const { name, method, path, body = "", items = 1, most } of rows) {
    if (!wanted(`Open Cloud ${name}`)) continue;
    const url = `http://${HOST}:${server.httpPort}${CLOUD}/${path.replace("<item>", "0000001")}`;
    const sample = await fetch(url, {
      method,
      headers: { "x-api-key": server.key, "content-type": "application/json" },
      body: body.replace("<value>", VALUE).replace("<score>", "1") || undefined,
    }).then((response) => response.text());
    const head = `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: ${sample.length}`;
    const nothing = await startDoNothing(`${head}\r\n\r\n${sample}`);

    const call = request(server, `${method} ${CLOUD}/${path}`, body, VALUE, items);
    const job = { http: true, operations: [call] };
    const pair = [server, nothing].map((server) => ({ server, job }));
    await overhead(`Open Cloud ${name}`, pair, most ? { most } : undefined, name === "get");
  }
}

export async function http() {
  const server = await startMayfly();
  await fill([server], hashMap().set);
  await fill([server], sortedMap().set);
  await batches(server);
  await openCloud(server);
}
