import { after, before, describe, it } from "node:test";
import { Cluster, needsValkey } from "../support/valkey.mjs";
import { compareDigests } from "./audit.mjs";
import { endure, faults } from "./faults.mjs";

describe("a cluster under load", needsValkey, () => {
  let cluster;
  before(async () => {
    cluster = await Cluster.start();
    await Promise.all([cluster.gateway(), cluster.gateway()]);
  });
  after(() => cluster.stop());

  for (const name of [
    "kill -9 of a primary",
    "kill -9 of a replica",
    "kill -9 of a gateway",
    "a paused primary",
    "adding a shard and migrating slots",
  ]) {
    it(`keeps each acknowledged write exactly once through ${name}`, async (t) => {
      t.diagnostic(JSON.stringify(await endure(cluster, faults[name])));
    });
  }

  it("ends with replicas that equal their primaries", () => compareDigests(cluster));
});
