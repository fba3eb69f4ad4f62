// Writes short-lived items at a fixed rate, with ever new keys and structures, and fails if the
// server's memory or disk use keeps growing. Usage: node churn.mjs MINUTES
import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ReplyError } from "../support/resp.mjs";
import { Server } from "../support/server.mjs";

const ROUNDS_A_SECOND = 10;
const PLAYERS_A_ROUND = 40;
const MEGABYTE = 2 ** 20;

const minutes = Number(process.argv[2]);
assert.ok(minutes >= 15, "give at least 15 minutes: each third must hold a few snapshots");
const server = await new Server({ durable: true }).start();
const client = await server.connect({ universe: 1 });

function commandsFor(player) {
  const value = { player, padding: "x".repeat(Math.random() * 200) };
  const ttl = ["TTL", 1 + Math.random() * 9];
  return [
    ["HM.SET", "sessions", `p${player}`, value, ...ttl],
    ["SM.SET", "scores", `p${player}`, value, "SORTKEY", Math.random(), ...ttl],
    ["SM.SET", `match-${player >> 2}`, `p${player}`, value, ...ttl],
    ["ONCE", `t${player}`, "HM.INCR", `guild-${player >> 5}`, "coins", 1, ...ttl],
    ["Q.ADD", "lobby", value, ...ttl],
  ];
}

function measure() {
  const status = readFileSync(`/proc/${server.pid}/status`, "utf8");
  const files = readdirSync(server.dataDir).map((name) =>
    statSync(join(server.dataDir, name), { throwIfNoEntry: false }),
  );
  return {
    memory: Number(/VmRSS:\s*(\d+)/.exec(status)[1]) * 1024,
    disk: files.reduce((sum, file) => sum + (file?.blocks ?? 0) * 512, 0),
  };
}

const samples = [];
const peak = (some, figure) => Math.max(...some.map((sample) => sample[figure])) / MEGABYTE;
const started = performance.now();
let [player, commands] = [0, 0];
console.log("minute  commands  peak RSS (MB)  peak disk (MB)");
for (let round = 1; round <= minutes * 60 * ROUNDS_A_SECOND; round++) {
  const batch = Array.from({ length: PLAYERS_A_ROUND }, () => commandsFor(player++)).flat();
  const replies = await client.pipeline([...batch, ["Q.READ", "lobby", 30, "HIDE", 2]]);
  for (const reply of replies) if (reply instanceof ReplyError) throw reply;
  // Every other read is abandoned, so that its items return or expire hidden.
  if (round % 2 === 0 && replies.at(-1)) await client.call("Q.REMOVE", "lobby", replies.at(-1)[0]);
  commands += replies.length;

  if (round % ROUNDS_A_SECOND === 0) samples.push(measure());
  if (round % (60 * ROUNDS_A_SECOND) === 0) {
    const peaks = ["memory", "disk"].map((figure) => peak(samples.slice(-60), figure).toFixed(1));
    const cells = [samples.length / 60, commands, ...peaks];
    console.log(cells.map((cell, n) => `${cell}`.padStart([6, 10, 15, 16][n])).join(""));
  }
  await sleep(Math.max(0, started + (round * 1000) / ROUNDS_A_SECOND - performance.now()));
}
await server.stop();

const third = Math.floor(samples.length / 3);
for (const figure of ["memory", "disk"]) {
  const [middle, last] = [1, 2].map((n) => peak(samples.slice(n * third, (n + 1) * third), figure));
  console.log(
    `${figure}: ${middle.toFixed(1)} MB in the middle third, ${last.toFixed(1)} in the last`,
  );
  assert.ok(last <= middle * 1.05, `${figure} use is still growing`);
}
