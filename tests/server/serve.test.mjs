import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { mayfly, root, Server, tempDir, until } from "../support/server.mjs";

async function start(t, options) {
  const server = await new Server(options).start();
  t.after(() => server.kill());
  return server;
}

const key = { MAYFLY_ADMIN_KEY: "sixteen-letters!" };
const anyPorts = ["--port", 0, "--http-port", 0];

test("stdout has the ready line alone, and --ephemeral writes nothing", async (t) => {
  const cwd = tempDir();
  const server = await start(t, { cwd });
  await (await server.connect()).call("HM.SET", "m", "k", 1);
  const { code, stdout, stderr } = await server.stop();
  assert.equal(code, 0);
  assert.equal(
    stdout,
    `mayfly ready resp=127.0.0.1:${server.port} http=127.0.0.1:${server.httpPort}\n`,
  );
  assert.ok(!stderr.includes(server.adminKey));
  assert.deepEqual(readdirSync(cwd), []);
});

test("the first start makes a private admin key that later starts keep", async (t) => {
  const cwd = tempDir();
  const server = await start(t, { cwd, storage: [], env: { MAYFLY_ADMIN_KEY: undefined } });
  const path = join(cwd, "mayfly-data/admin.key");
  const made = readFileSync(path, "utf8").trim();
  assert.equal(statSync(path).mode & 0o777, 0o600);
  await (await server.connect({ key: made })).call("HM.SET", "m", "k", 1);
  assert.ok(!server.stderr.includes(made));

  writeFileSync(path, `\uFEFF${made}\r\n`);
  await server.restart();
  assert.equal(await (await server.connect({ key: made })).call("HM.GET", "m", "k"), "1");

  const replaced = await server.fetch("/v1/admin/admin-key", { key: made, json: {} });
  assert.equal(readFileSync(path, "utf8").trim(), (await replaced.json()).key);
  assert.equal(statSync(path).mode & 0o777, 0o600);
});

test("a key from the environment is not written down", async (t) => {
  const server = await start(t, { durable: true });
  assert.ok(!existsSync(join(server.dataDir, "admin.key")));
});

test("settings come from flags, variables and a file", async (t) => {
  const config = join(tempDir(), "mayfly.toml");
  writeFileSync(config, 'threads = 1\nmax-memory = "1MB"\nlimits = "roblox"\nephemeral = true\n');
  const server = await start(t, {
    storage: [],
    flags: ["--config", config, "--threads", 3],
    env: { MAYFLY_THREADS: "2", MAYFLY_MAX_MEMORY: "64MB", MAYFLY_MAX_MEMROY: "1" },
  });
  const client = await server.connect({ universe: 1 });
  assert.match(await client.call("INFO"), /threads:3\r\n.*maxmemory:67108864\r\n/s);
  assert.equal(JSON.parse(await client.call("MS.BUDGET")).memoryQuota, 65536);
  await until(() => server.stderr.includes("'MAYFLY_MAX_MEMROY' is not a setting"));
});

test("a start that cannot work says why, and leaves nothing behind", async (t) => {
  const other = await start(t);
  const cases = [
    [["--ephemeral"], {}, /MAYFLY_ADMIN_KEY must be set/],
    [[], { MAYFLY_ADMIN_KEY: "fifteen-letters" }, /16 characters or more/],
    [["--bind", "0.0.0.0"], key, /plaintext.*--tls-cert.*--behind-proxy/],
    [["--tls-cert", "cert.pem"], key, /--tls-cert and --tls-key go together/],
    [["--tls-cert", "a.pem", "--tls-key", "b.pem"], key, /certificate a\.pem: No such file/],
    [["--ephemeral", "--data-dir", "x"], key, /--data-dir cannot go with ephemeral/],
    [["--ephemeral", "--http-port", other.port], key, /cannot listen on 127.*already in use/],
    [["--max-memory", "lots"], key, /--max-memory is 'lots', but must be a size/],
    [[], { ...key, MAYFLY_FSYNC: "never" }, /MAYFLY_FSYNC is 'never'/],
    [["--config", "missing.toml"], key, /cannot read missing\.toml/],
    [["--prot", 1], key, /--prot/],
  ];
  for (const [flags, env, message] of cases) {
    const cwd = tempDir();
    const { code, stdout, stderr } = await mayfly(["serve", ...anyPorts, ...flags], { env, cwd });
    assert.match(stderr, message);
    assert.ok(code === 1 || code === 2, `${flags}`);
    assert.deepEqual([stdout, readdirSync(cwd)], ["", []]);
  }
});

test("--version, and the manual has every flag of --help", async () => {
  assert.match((await mayfly(["--version"])).stdout, /^mayfly \d+\.\d+\.\d+\n$/);
  assert.match((await mayfly(["srve"])).stderr, /srve/);
  const manual = readFileSync(join(root, "docs/configuration.md"), "utf8");
  const flags = (await mayfly(["serve", "--help"])).stdout.match(/(?<=^ +)--[a-z-]+/gm);
  assert.ok(flags.length > 15);
  for (const flag of flags) assert.ok(manual.includes(`\`${flag}`), flag);
});

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`${signal} drains: /readyz fails, waiters get nil and replies are sent`, async (t) => {
    const server = await start(t, { flags: ["--drain-delay", "10m"] });
    const [waiter, reader] = [await server.connect(), await server.connect()];
    const value = JSON.stringify("v".repeat(30_000));
    await reader.call("HM.SET", "m", "k", value);
    const waits = waiter.pipeline([
      ["Q.READ", "q", 1, "WAIT", -1],
      ["HM.SIZE", "m"],
    ]);
    const poll = server.batch([["Q.READ", "polled", 1, "WAIT", -1]], { universe: 9 });
    await until(async () => (await server.batch([["MS.BUDGET"]], { universe: 9 }))[0].ok.unitsUsed);
    reader.socket.pause();
    const unread = reader.pipeline(Array.from({ length: 200 }, () => ["HM.GET", "m", "k"]));
    assert.equal((await server.fetch("/readyz", { key: null })).status, 200);

    server.signal(signal);
    await until(async () => (await server.fetch("/readyz", { key: null })).status === 503);
    assert.deepEqual(await server.batch([["HM.SIZE", "m"]]), [{ ok: 1 }]);
    const stopped = server.stop();
    assert.deepEqual(await waits, [null, 1]);
    assert.deepEqual(await poll, [{ ok: null }]);
    reader.socket.resume();
    assert.ok((await unread).every((reply) => reply === value));
    assert.equal((await stopped).code, 0);
  });
}

test("a drain under load answers every write that it made", async (t) => {
  const server = await start(t, { durable: true });
  let answered = 0;
  const writers = Array.from({ length: 4 }, async () => {
    const client = await server.connect();
    const write = async () => {
      while (await client.call("HM.INCR", "m", "n", 1).catch(() => null)) answered++;
    };
    await Promise.all(Array.from({ length: 8 }, write));
  });
  await until(() => answered > 1000);
  server.signal("SIGTERM");
  await Promise.all(writers);
  await server.restart();
  assert.equal(await (await server.connect()).call("HM.GET", "m", "n"), `${answered}`);
});
