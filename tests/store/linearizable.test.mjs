import assert from "node:assert/strict";
import { test } from "node:test";
import { checkHistories, RetryingClient } from "../support/histories.mjs";
import { itemModel, queueModel, violationIn } from "../support/linearizable.mjs";
import { startProxy } from "../support/proxy.mjs";
import { Server, startServer } from "../support/server.mjs";

const RESTARTS = Number(process.env.MAYFLY_RESTARTS ?? 4);

/** Histories from the real binary, behind a proxy that drops replies, across restarts. */
async function record(t, { tokens = true, durable = true, restarts }) {
  const flags = ["--threads", 2, ...(durable ? ["--snapshot-after", "16KB"] : [])];
  const server = await new Server({ durable, flags }).start();
  const proxy = await startProxy(server.port, { dropRate: 0.03 });
  t.after(() => Promise.all([proxy.close(), server.stop()]));
  const options = { ports: [proxy.port], key: server.adminKey, tokens };
  const outcome = await checkHistories(options, async ({ progress }) => {
    await progress(restarts > 0 ? 500 : 3000);
    for (let restart = 0; restart < restarts; restart++) {
      await server.restart({ kill: restart % 4 !== 3 });
      await progress(500);
    }
  });
  t.diagnostic(`${outcome.calls} calls, ${proxy.dropped} replies dropped, ${restarts} restarts`);
  assert.ok(proxy.dropped > 0);
  return outcome.violations;
}

const kindsIn = (violations) => new Set(violations.map(({ name }) => name.split(" ")[0]));

test("histories with dropped replies, retries and restarts are linearizable", async (t) => {
  assert.deepEqual(await record(t, { restarts: RESTARTS }), []);
});

test("the check fails when retries have no token", async (t) => {
  // Whether a repeated write shows depends on how the clients happen to interleave.
  const violations = [];
  for (let run = 0; run < 5 && kindsIn(violations).size < 3; run++) {
    violations.push(...(await record(t, { tokens: false, restarts: 0 })));
  }
  const kinds = kindsIn(violations);
  assert.deepEqual(kinds, new Set(["HM", "SM", "queue"]));
});

test("the check fails when restarts lose data", async (t) => {
  assert.notDeepEqual(await record(t, { durable: false, restarts: 4 }), []);
});

test("the check allows any order of overlapping calls, and only that", () => {
  const call = (input, output, start, end) => ({ input, output, start, end });
  const set = call({ op: "set", value: 1 }, 0, 0, 3);
  const misses = (start) => call({ op: "item" }, null, start, start + 1);
  assert.equal(violationIn([set, misses(1)], itemModel), null);
  assert.equal(violationIn([set, misses(4)], itemModel).explained, 1);

  const unanswered = call(set.input, undefined, 0, Infinity);
  const finds = call({ op: "item" }, { value: 1, etag: "9" }, 6, 7);
  assert.equal(violationIn([unanswered, misses(4), finds], itemModel), null);
  assert.notEqual(violationIn([unanswered, finds, misses(8)], itemModel), null);

  const add = (value, start, end) => call({ op: "add", value, priority: 0 }, true, start, end);
  const read = call({ op: "read", count: 2 }, { receipt: "r", values: [2, 1] }, 5, 6);
  assert.equal(violationIn([add(1, 0, 2), add(2, 1, 3), read], queueModel), null);
  assert.notEqual(violationIn([add(1, 0, 1), add(2, 2, 3), read], queueModel), null);
});

test("a retry after a dropped reply applies once, over RESP and HTTP", async (t) => {
  const server = await startServer();
  const [resp, http] = await Promise.all([startProxy(server.port), startProxy(server.httpPort)]);
  const client = new RetryingClient({ ports: [resp.port], key: server.adminKey });
  t.after(() => Promise.all([client.close(), resp.close(), http.close(), server.stop()]));
  const commands = [
    ["Q.ADD", "purchases", 1],
    ["HM.INCR", "coins", "ana", 5],
  ];
  const totals = async () => [
    await client.call("Q.SIZE", "purchases"),
    await client.call("HM.GET", "coins", "ana"),
  ];

  assert.deepEqual(await totals(), [0, null]);
  for (const command of commands) {
    resp.dropNext = 1;
    await client.call(...command);
  }
  assert.equal(resp.dropped, 2);
  assert.deepEqual(await totals(), [1, "5"]);

  const post = () =>
    fetch(`${http.url}/v1/universes/0/batch`, {
      method: "POST",
      headers: { "x-api-key": server.adminKey, "idempotency-key": "order-17" },
      body: JSON.stringify({ commands }),
    });
  http.dropNext = 1;
  await assert.rejects(post());
  assert.deepEqual(await totals(), [2, "10"]);
  assert.equal((await (await post()).json()).results[1].ok, 10);
  assert.deepEqual(await totals(), [2, "10"]);
});
