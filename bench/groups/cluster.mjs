// A sorted map lives on one primary, so a cluster of one shows all that it costs.
import { join } from "node:path";
import { fill } from "../lib/load.mjs";
import { race } from "../lib/measure.mjs";
import { BUILD, options } from "../lib/options.mjs";
import { sortedMap } from "../lib/recipes.mjs";
import { HOST, startMayfly, startPeer, until } from "../lib/servers.mjs";

/** @param {string[]} flags */
async function startPrimary(flags) {
  const node = await startPeer("Valkey", { cluster: true, flags });
  await node.call("CLUSTER", "ADDSLOTSRANGE", 0, 16383);
  const isUp = async () => String(await node.call("CLUSTER", "INFO")).includes("cluster_state:ok");
  await until("the cluster is up", isUp);
  return node;
}

async function startGateway() {
  const node = await startPrimary(["--loadmodule", join(BUILD, "lib/mayfly-valkey.so")]);
  const gateway = await startMayfly({ valkey: `${HOST}:${node.port}` });
  gateway.behind = [node];
  return gateway;
}

export async function cluster() {
  const servers = await Promise.all([startGateway(), ...(options.solo ? [] : [startPrimary([])])]);
  const { set, range } = sortedMap();
  await fill(servers, set);
  await race("sorted map set, gateway and module", servers, set, { least: 1.5 });
  const name = "range of 100, gateway and module";
  await race(name, servers, range(100), { least: 1.5 }, { pipeline: 4 });
}
