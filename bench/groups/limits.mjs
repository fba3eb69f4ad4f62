import { fill } from "../lib/load.mjs";
import { overhead } from "../lib/measure.mjs";
import { hashMap, sortedMap, streamQueue } from "../lib/recipes.mjs";
import { startMayfly } from "../lib/servers.mjs";

// High enough that nothing is refused. Lifting a limit instead would also switch its counting off.
const RAISED = 2_000_000_000;

export async function limits() {
  const servers = [await startMayfly(), await startMayfly()];
  /** @type {{figures: {name: string, most: number | null}[]}} */
  const { figures } = servers[0].admin("GET", "universes");
  const raised = figures.filter(({ most }) => most === null).map(({ name }) => [name, RAISED]);
  const overrides = Object.fromEntries(raised);
  servers[0].admin("PATCH", "universes/1", { limits: "roblox", overrides });

  await fill(servers, hashMap().set);
  await fill(servers, sortedMap().set);
  for (const { name, recipe, pipeline = 32 } of [
    { name: "hash map get", recipe: hashMap().get },
    { name: "hash map set", recipe: hashMap().set },
    { name: "sorted map set", recipe: sortedMap().set },
    { name: "queue cycle", recipe: streamQueue().cycle, pipeline: 4 },
  ]) {
    const pair = servers.map((server, index) => ({
      server,
      label: index ? "open" : "roblox",
      job: { operations: [recipe(server)], pipeline },
    }));
    await overhead(`${name} under Roblox's limits`, pair, { most: 1.25 });
  }
}
