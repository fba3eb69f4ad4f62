import { once } from "node:events";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { cpuTime } from "../lib/load.mjs";
import { addRow, timed } from "../lib/measure.mjs";
import { options, wanted } from "../lib/options.mjs";
import { HOST, startMayfly, stopAll } from "../lib/servers.mjs";

/** @typedef {import("../lib/servers.mjs").Server} Server */

const WAKES = 100;

/** @param {...string} words */
const encode = (...words) =>
  `*${words.length}\r\n${words.map((word) => `$${word.length}\r\n${word}\r\n`).join("")}`;

/** @param {Server} server @param {string} queue */
async function startWaiting(server, queue) {
  const socket = connect(server.port, HOST).setNoDelay();
  socket.write(encode("AUTH", server.key) + encode("Q.READ", queue, "1", "WAIT", "-1"));
  const [reply] = await once(socket, "data");
  if (String(reply) !== "+OK\r\n") throw new Error(`a reader was told ${reply}`);
  return socket;
}

/** @param {string} where @param {(reader: number) => string} queueOf */
async function measure(where, queueOf) {
  const count = Math.floor(options.items / 100);
  const readers = `${count.toLocaleString("en-US")} readers waiting ${where}`;
  if (!wanted(`CPU of ${readers}`, `an add wakes one of ${readers}`)) return;
  const server = await startMayfly();
  const sockets = [];
  while (sockets.length < count) sockets.push(await startWaiting(server, queueOf(sockets.length)));

  const before = cpuTime(server);
  const elapsed = await timed(() => sleep(options.seconds * 10_000));
  const percent = ((cpuTime(server) - before) / 1000 / elapsed) * 100;
  const idle = [{ label: server.kind, rounds: [percent] }];
  addRow(`CPU of ${readers}`, "% of a core", idle, "figure", { most: 0.1 });

  // The oldest reader is served first, so each add is known to wake the next socket.
  const wakes = [];
  await server.call("PING");
  for (const [reader, socket] of sockets.slice(0, WAKES).entries()) {
    const wake = async () => {
      const [[reply]] = await Promise.all([
        once(socket, "data", { signal: AbortSignal.timeout(5000) }),
        server.call("Q.ADD", queueOf(reader), '"wake"'),
      ]);
      if (!String(reply).includes('"wake"')) throw new Error(`a reader was told ${reply}`);
    };
    wakes.push(await timed(wake));
  }
  const woken = [{ label: server.kind, rounds: wakes }];
  addRow(`an add wakes one of ${readers}`, "ms", woken, "figure", { most: 1 });
  for (const socket of sockets) socket.resetAndDestroy();
  await stopAll();
}

export async function waiters() {
  await measure("on one queue", () => "lobby");
  await measure("on a queue each", (reader) => `lobby:${reader}`);
}
