import { join } from "node:path";
import { cpuTime, fill } from "../lib/load.mjs";
import { addRow, overhead, race } from "../lib/measure.mjs";
import { BUILD, options, wanted } from "../lib/options.mjs";
import { hashMap, sortedMap } from "../lib/recipes.mjs";
import { HOST, startMayfly, startPeer, stopAll, until } from "../lib/servers.mjs";

const SLOTS = 16384;

/** @param {number} count @param {string[]} flags */
async function startPrimaries(count, flags) {
  const nodes = [];
  for (let index = 0; index < count; index++) {
    const node = await startPeer("Valkey", { cluster: true, flags });
    const [first, end] = [index, index + 1].map((part) => Math.floor((part * SLOTS) / count));
    await node.call("CLUSTER", "ADDSLOTSRANGE", first, end - 1);
    await node.call("CLUSTER", "SET-CONFIG-EPOCH", index + 1);
    if (index > 0) await node.call("CLUSTER", "MEET", HOST, nodes[0].port, nodes[0].busPort);
    nodes.push(node);
  }
  for (const node of nodes) {
    const info = async () => String(await node.call("CLUSTER", "INFO"));
    await until("the cluster is up", async () => (await info()).includes("cluster_state:ok"));
  }
  return nodes;
}

/** @param {number} primaries */
async function startGateway(primaries) {
  const module = join(BUILD, "lib/mayfly-valkey.so");
  const nodes = await startPrimaries(primaries, ["--loadmodule", module]);
  const gateway = await startMayfly({ valkey: `${HOST}:${nodes[0].port}` });
  gateway.behind = nodes;
  return gateway;
}

// A sorted map lives on one primary, so a cluster of one shows all that it costs.
async function againstValkey() {
  const names = ["sorted map set", "range of 100"].map((work) => `${work}, gateway and module`);
  if (!wanted(...names)) return;
  const [gateway, peers] = await Promise.all([
    startGateway(1),
    startPrimaries(options.solo ? 0 : 1, []),
  ]);
  const servers = [gateway, ...peers];
  const { set, range } = sortedMap();
  await fill(servers, set);
  await race(names[0], servers, set, { least: 1.5 });
  await race(names[1], servers, range(100), { least: 1.5 }, { pipeline: 4 });
}

// A hundred hash maps, whose pieces spread over the primaries.
async function growing() {
  const nameOf = (/** @type {number} */ primaries) => `hash map set on ${primaries} primaries`;
  if (!wanted(nameOf(2), nameOf(3))) return;
  const [one, ...larger] = await Promise.all([1, 2, 3].map(startGateway));
  const { set } = hashMap("h<digit><digit>");
  for (const gateway of larger) {
    const name = nameOf(gateway.behind.length);
    if (!wanted(name)) continue;
    const job = { operations: [set(gateway)], items: 1000 };
    const before = gateway.behind.map(cpuTime);
    await overhead(name, [
      { server: gateway, job },
      { server: one, job, label: "on one:" },
    ]);
    const used = gateway.behind.map((node, index) => cpuTime(node) - before[index]);
    const share = (100 * Math.max(...used)) / used.reduce((sum, part) => sum + part);
    const series = [{ label: gateway.kind, rounds: [share] }];
    addRow(`${name}: the busiest one's share`, "%", series, "figure");
  }
}

export async function cluster() {
  await againstValkey();
  await stopAll();
  await growing();
}
