// Faults to put a cluster through under load. `scripts/cluster-faults` runs them all.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { checkHistories } from "../support/histories.mjs";
import { build, root, tempDir, tool, until } from "../support/server.mjs";
import { auditWrites } from "./audit.mjs";

const isPrimary = async (node) => (await node.call("ROLE"))[0] === "master";

/** Each call gives another shard, so that the one with the keys and settings has its turn too. */
let turn = 0;
async function nextShard(cluster) {
  const shards = await cluster.shards();
  const { primary, replicas } = shards[turn++ % shards.length];
  return { primary, replica: replicas[0] };
}

export function reshard(cluster, source, target, slots, step) {
  const script = join(root, "packaging/valkey/mayfly-reshard");
  const words = [source.address, target.address, slots, join(tempDir(), "backup.jsonl"), step];
  const env = {
    ...cluster.gateways[0].env,
    PATH: `${join(build, "bin")}:${process.env.PATH}`,
    VALKEY_CLI: tool("valkey", "valkey-cli"),
  };
  return promisify(execFile)(script, words.map(String), { env });
}

/** Fills and flushes another universe over and over during `work`: no flush may miss an item. */
async function whileFlushing(cluster, work) {
  const client = await cluster.gateways[1].connect({ universe: 9 });
  const each = (verb, ...rest) =>
    Array.from({ length: 100 }, (_, n) => [verb, `m${n}`, "k", ...rest]);
  let working = true;
  const done = work().finally(() => {
    working = false;
  });
  while (working) {
    await client.pipeline(each("SM.SET", 1));
    await sleep(20);
    await until(async () => (await client.send("MS.FLUSH")) === "OK");
    await sleep(20);
    assert.deepEqual((await client.pipeline(each("SM.GET"))).filter(Array.isArray), []);
  }
  await done;
}

/** `failover` marks those after which a read may have seen a write that was never acknowledged. */
export const faults = {
  "kill -9 of a primary": {
    failover: true,
    async strike(cluster, progress) {
      const { primary, replica } = await nextShard(cluster);
      await primary.kill();
      await until(() => isPrimary(replica));
      await progress(300);
      await primary.start();
    },
  },
  "kill -9 of a replica": {
    async strike(cluster, progress) {
      const { replica } = await nextShard(cluster);
      await replica.kill();
      await progress(300);
      await replica.start();
    },
  },
  "kill -9 of a gateway": {
    async strike(cluster, progress) {
      for (const gateway of cluster.gateways) {
        await gateway.kill();
        await progress(200);
        await gateway.start();
      }
    },
  },
  "a paused primary": {
    failover: true,
    async strike(cluster) {
      const { primary, replica } = await nextShard(cluster);
      primary.signal("SIGSTOP");
      await until(() => isPrimary(replica)).finally(() => primary.signal("SIGCONT"));
    },
  },
  "adding a shard and migrating slots": {
    async strike(cluster) {
      const sources = await cluster.shards();
      const target = await cluster.add();
      await cluster.add(target);
      await whileFlushing(cluster, async () => {
        for (const { primary } of sources.slice(0, 3))
          await reshard(cluster, primary, target, 1000, 500);
      });
      assert((await target.call("DBSIZE")) > 0);
    },
  },
  "restarting every node in turn": {
    failover: true,
    async strike(cluster, progress) {
      for (const node of cluster.nodes) {
        await node.stop();
        await node.start();
        await cluster.settled();
        await progress(100);
      }
    },
  },
  "kill -9 of every node at once": {
    failover: true,
    async strike(cluster) {
      await Promise.all(cluster.nodes.map((node) => node.kill()));
      await Promise.all(cluster.nodes.map((node) => node.start()));
    },
  },
};

/** Strikes once, under audited writes and a recorded history. Throws if either shows a fault. */
export async function endure(cluster, { strike, failover }) {
  const options = { ports: cluster.gateways.map(({ port }) => port), key: cluster.adminKey };
  let audit;
  const history = await checkHistories({ ...options, clients: 3 }, async () => {
    audit = await auditWrites(options, async ({ progress }) => {
      await progress(300);
      await strike(cluster, progress);
      await cluster.settled();
      await progress(300);
    });
  });
  if (!failover) assert.deepEqual(history.violations, []);
  return { ...audit, historyCalls: history.calls, notLinearizable: history.violations.length };
}
