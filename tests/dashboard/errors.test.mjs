import assert from "node:assert/strict";
import { test } from "node:test";
import { Server, until } from "../support/server.mjs";

test("a refused Open Cloud call is reported with its structure and key", async (t) => {
  const server = await new Server().start();
  t.after(() => server.stop());
  const refused = await server.fetch(
    "/cloud/v2/universes/1/memory-store/sorted-maps/scores/items?id=ana",
    { json: { value: 1, ttl: "9999999s" } },
  );
  assert.equal(refused.status, 400);
  const report = await until(async () => {
    const text = await (await server.fetch("/v1/admin/universes/1/errors")).text();
    return text.includes("InvalidExpirationTime") && text.includes("samples") && text;
  });
  assert.match(report, /"name":"scores"/);
  assert.match(report, /"key":"ana"/);
});
