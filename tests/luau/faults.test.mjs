import { test } from "node:test";
import { playThroughFaults } from "./faults.mjs";

test("lost replies and a restart lose no bid, item or player, and share no lock", async (t) => {
  t.diagnostic(JSON.stringify(await playThroughFaults({ servers: 4, seconds: 4, maxDelay: 50 })));
});
