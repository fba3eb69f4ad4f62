import { Cluster } from "../support/valkey.mjs";
import { compareDigests } from "./audit.mjs";
import { endure, faults } from "./faults.mjs";

const rounds = Number(process.argv[2] ?? 3);
const cluster = await Cluster.start();
await Promise.all([cluster.gateway(), cluster.gateway()]);
for (const [name, fault] of Object.entries(faults)) {
  for (let round = 0; round < (name.startsWith("adding") ? 1 : rounds); round++) {
    console.log(name, JSON.stringify(await endure(cluster, fault)));
  }
}
console.log(`${await compareDigests(cluster)} replicas equal their primaries`);
await cluster.stop();
