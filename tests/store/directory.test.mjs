import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { Server, until } from "../support/server.mjs";

test("a second server on one directory is refused", async (t) => {
  const first = await new Server({ durable: true }).start();
  t.after(() => first.stop());
  await assert.rejects(new Server({ dataDir: first.dataDir }).start(), /in use by another Mayfly/);
  assert.equal(await (await first.connect()).call("HM.SET", "m", "k", 1), 0);
});

test("a damaged log stops the start, which changes no file", async () => {
  const server = await new Server({ durable: true }).start();
  await (await server.connect()).call("HM.SET", "m", "k", '"pending purchase"');
  await server.stop();
  const log = join(server.dataDir, "log-0000000001");
  const bytes = readFileSync(log);
  bytes[bytes.indexOf("pending")] ^= 1;
  writeFileSync(log, bytes);

  const files = () =>
    readdirSync(server.dataDir).map((name) => readFileSync(join(server.dataDir, name)));
  const before = files();
  await assert.rejects(server.start(), ({ message }) => message.includes(`${log} is damaged`));
  assert.deepEqual(files(), before);
});

test("when files cannot grow, growth is refused and the rest is served", async (t) => {
  const wrapper = ["prlimit", `--fsize=${6 << 20}`];
  const server = await new Server({ durable: true, wrapper }).start();
  t.after(() => server.stop());
  let client = await server.connect();
  const set = (key) => client.send("HM.SET", "m", `k${key}`, `"${"x".repeat(30_000)}"`);

  let items = 0;
  while ((await set(items)) === 0) items++;
  await until(() => server.stderr.includes("is full"));
  for (let write = 0; write < 300; write++) await until(async () => (await set(0)) === 1);
  assert.equal(await client.call("HM.DEL", "m", "k1"), 1);

  client = await (await server.restart({ kill: true })).connect();
  assert.equal(await client.call("HM.SIZE", "m"), items - 1);
  await client.call("HM.CLEAR", "m");
  await until(async () => (await set(0)) === 0);
});
