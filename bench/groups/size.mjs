// Very small and very large structures.
import { fill } from "../lib/load.mjs";
import { footprint, overhead } from "../lib/measure.mjs";
import { options, wanted } from "../lib/options.mjs";
import { hashMap, sortedMap, streamQueue } from "../lib/recipes.mjs";
import { startAll, startMayfly, stopAll } from "../lib/servers.mjs";

export async function small() {
  const structures = Math.floor(options.items / 10);
  const name = "guild:<third>";
  for (const { kind, add, most } of [
    { kind: "hash map", add: hashMap(name).set, most: 1.5 },
    { kind: "sorted map", add: sortedMap(name).set, most: 1 },
    { kind: "queue", add: streamQueue(name).add, most: 1 },
  ]) {
    if (!wanted(`memory a ${kind} of 3 items`)) continue;
    const servers = await startAll();
    const grow = () => fill(servers, add, { items: structures * 3 });
    await footprint(`memory a ${kind} of 3 items`, servers, structures, grow, { most });
    await stopAll();
  }
}

export async function scale() {
  const sizes = [options.items * 10, options.items];
  const [many, few] = sizes.map((items) => items.toLocaleString("en-US"));
  const [hash, sorted] = [hashMap(), sortedMap()];
  for (const { set, rows } of [
    { set: hash.set, rows: { "hash map get": hash.get, "hash map set": hash.set } },
    {
      set: sorted.set,
      rows: { "sorted map set": sorted.set, rank: sorted.rank, "range of 100": sorted.range(100) },
    },
  ]) {
    if (!wanted(...Object.keys(rows))) continue;
    const servers = [await startMayfly(), await startMayfly()];
    await Promise.all(servers.map((server, i) => fill([server], set, { items: sizes[i] })));
    for (const [name, recipe] of Object.entries(rows)) {
      const pipeline = name.startsWith("range") ? 4 : 32;
      const pair = servers.map((server, i) => ({
        server,
        label: `at ${i ? few : many} items:`,
        job: { operations: [recipe(server)], items: sizes[i], pipeline },
      }));
      await overhead(`${name} at ${many} items`, pair, { most: 1.6 });
    }
    await stopAll();
  }
}
