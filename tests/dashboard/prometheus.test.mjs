import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { root, Server, tempDir, until } from "../support/server.mjs";
import { admin, times } from "./support.mjs";

const examples = join(root, "packaging/monitoring");
const scrape = async () => (await server.fetch("/metrics")).text();
let server;

function promtool(args, input) {
  const { status, stdout, stderr } = spawnSync("promtool", args, { input, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}

before(async () => {
  server = await new Server({ flags: ["--limits", "roblox"] }).start();
  await server.batch(
    [...times(5, ["HM.SET", "private", "private", 1]), ["HM.GET", "private", ""]],
    { universe: 1 },
  );
  const demo = await server.cli(["demo", "--for", "2s"]);
  assert.equal(demo.code, 0, demo.stderr);
  await until(async () =>
    /^mayfly_memory_bytes\{universe="424242",scope="live"\} [1-9]/m.test(await scrape()),
  );
});

after(() => server.stop());

test("the demo plays leaderboards, matchmaking and auctions in a universe of its own", async () => {
  const { contents } = await admin(server, "universes/424242/names");
  const names = contents.map(({ structure }) => structure.name).join();
  assert.match(names, /auctions.*leaderboard:season.*(lobby:|matches)/);
  assert.doesNotMatch(await scrape(), /universe="424242".*status="InvalidRequest"/);
});

test("promtool passes the metrics, which name no structure or key, and the example rules", async () => {
  const metrics = await scrape();
  promtool(["check", "metrics"], metrics);
  assert.doesNotMatch(metrics, /private|leaderboard|player/);
  promtool(["test", "rules", join(root, "tests/dashboard/rules_test.yml")]);
});

test("Prometheus scrapes the server, and each panel of the Grafana example has data", async (t) => {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const address = `127.0.0.1:${probe.address().port}`;
  await once(probe.close(), "close");

  const folder = tempDir();
  const job = {
    job_name: "mayfly",
    scrape_interval: "250ms",
    authorization: { credentials: server.adminKey },
    static_configs: [{ targets: [`127.0.0.1:${server.httpPort}`] }],
  };
  const config = { rule_files: [join(examples, "prometheus-rules.yml")], scrape_configs: [job] };
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  const flags = [
    "--config.file=config.yml",
    "--storage.tsdb.path=data",
    `--web.listen-address=${address}`,
  ];
  const prometheus = spawn("prometheus", flags, { cwd: folder, stdio: "ignore" });
  t.after(() => prometheus.kill("SIGKILL") && once(prometheus, "exit"));

  const query = (expression) =>
    until(async () => {
      const url = `http://${address}/api/v1/query?query=${encodeURIComponent(expression)}`;
      const reply = await fetch(url)
        .then((response) => response.json())
        .catch(() => ({}));
      assert.notEqual(reply.errorType, "bad_data", reply.error);
      return reply.data?.result[0];
    }, 60_000);
  const sets = await query('mayfly_requests_total{universe="1",api="HM.SET",status="Success"}');
  assert.equal(sets.value[1], "5");

  const { panels } = JSON.parse(readFileSync(join(examples, "grafana-dashboard.json")));
  const variables = { $universe: "1", $scope: "live", $api: "HM.SET", $__rate_interval: "1m" };
  for (const { expr } of panels.flatMap(({ targets }) => targets)) {
    await query(expr.replace(/\$\w+/g, (name) => variables[name]));
  }
});
