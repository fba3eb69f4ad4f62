// Game servers playing through a proxy that drops and delays replies, while the server is killed and
// started again. For a long run: node tests/luau/faults.mjs SERVERS SECONDS
import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { startProxy } from "../support/proxy.mjs";
import { startServer, until } from "../support/server.mjs";
import { startLuau } from "./support.mjs";

const STOCK = 1_000_000;
const LOCK_SECONDS = 4;
const KINDS = ["bid", "take", "join", "match", "held"];

/** What the game servers were told, by kind. */
function detailsOf(runs) {
  const lines = runs.flatMap((run) => run.stdout.split("\n").slice(0, -1));
  const events = lines.map((line) => JSON.parse(line));
  return (kind) => events.filter((event) => event.kind === kind).map((event) => event.detail);
}

function assertDistinct(values, what) {
  assert.equal(new Set(values).size, values.length, what);
}

function assertWithin(actual, least, unsure, what) {
  assert.ok(
    actual >= least && actual <= least + unsure,
    `${what}: ${actual} for ${least} + ${unsure}`,
  );
}

function check(told, { highestBid, stock, stillQueued }) {
  const count = (kind) => told(kind).length;

  assertDistinct(told("bid"), "two bids were accepted at one amount");
  assertWithin(highestBid, count("bid"), count("unsure bid"), "bids were lost or made twice");

  assertDistinct(told("take"), "one item was given out twice");
  assertWithin(STOCK - stock, count("take"), count("unsure take"), "stock was lost or taken twice");

  const matched = told("match").flat();
  assertDistinct(matched, "a player was matched twice");
  const unsureMatched = 2 * count("unsure match");
  assertWithin(
    matched.length + stillQueued,
    count("join") - unsureMatched,
    count("unsure join") + unsureMatched,
    "players were lost or queued twice",
  );

  const holds = told("held").sort(([a], [b]) => a - b);
  for (let index = 1; index < holds.length; index++) {
    assert.ok(holds[index - 1][1] <= holds[index][0], "the lock had two holders");
  }
}

/** Plays for at least `seconds`, checks the outcome, and gives how much happened. */
export async function playThroughFaults({ servers, seconds, maxDelay }) {
  const server = await startServer({ durable: true });
  const proxy = await startProxy(server.httpPort, { dropRate: 0.1, maxDelay });
  const batch = (commands) => server.batch(commands, { universe: 1 });
  const runs = [];
  try {
    await batch([["HM.SET", "shop", "stock", STOCK]]);
    for (let index = 1; index <= servers; index++) {
      const args = ["--seed", index, "tests/luau/game_server.luau", index, LOCK_SECONDS];
      runs.push(startLuau(args, { ...server.env, MAYFLY_URL: proxy.url }));
    }
    const playHalf = async () => {
      const [before, dropped] = [detailsOf(runs), proxy.dropped];
      await sleep(seconds * 500);
      await until(() => {
        const told = detailsOf(runs);
        return (
          proxy.dropped > dropped && KINDS.every((kind) => told(kind).length > before(kind).length)
        );
      }, 60_000);
    };

    await until(() => runs.every((run) => run.stdout), 60_000);
    await playHalf();
    await server.restart({ kill: true });
    await playHalf();

    // So that every call ends within the time that a closing game server has.
    Object.assign(proxy, { dropRate: 0, maxDelay: 0 });
    for (const run of runs) run.child.kill("SIGTERM");
    for (const { code, stderr } of await Promise.all(runs.map((run) => run.ended))) {
      assert.equal(code, 0, stderr);
    }

    const [lot, stock, queued] = await batch([
      ["SM.GET", "lots", "lot"],
      ["HM.GET", "shop", "stock"],
      ["Q.SIZE", "lobby"],
    ]);
    const told = detailsOf(runs);
    check(told, { highestBid: lot.ok[0], stock: stock.ok, stillQueued: queued.ok });
    for (const problem of told("refused")) assert.match(problem, /^UpdateConflict/);

    const unsure = ["bid", "take", "join", "match", "lock"].map((kind) => `unsure ${kind}`);
    const counts = [...KINDS, ...unsure, "refused"].map((kind) => [kind, told(kind).length]);
    return { ...Object.fromEntries(counts), droppedReplies: proxy.dropped };
  } finally {
    for (const run of runs) run.child.kill("SIGKILL");
    await proxy.close();
    await server.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const [servers = 20, seconds = 60] = process.argv.slice(2).map(Number);
  console.log(await playThroughFaults({ servers, seconds, maxDelay: 400 }));
}
