import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { gzipSync } from "node:zlib";
import { RawHttp, request } from "../support/http.mjs";
import { startServer } from "../support/server.mjs";

const MiB = 1 << 20;
const path = "/v1/universes/1/batch";
const echo = (value) =>
  JSON.stringify({
    commands: [
      ["HM.SET", "echo", "k", value],
      ["HM.GET", "echo", "k"],
    ],
  });
const echoed = (response) => JSON.parse(response.body).results[1].ok;
const chunk = (bytes) =>
  Buffer.concat([
    Buffer.from(`${bytes.length.toString(16)}\r\n`),
    Buffer.from(bytes),
    Buffer.from("\r\n"),
  ]);
const padded = (size) => echo("padded").padEnd(size);

describe("HTTP/1.1", () => {
  let server;
  const connections = [];
  const connect = async () => connections[connections.push(await RawHttp.connect(server)) - 1];
  const post = (body, headers = {}) =>
    request("POST", path, { "x-api-key": server.adminKey, ...headers }, body);

  /** The request is refused with this status and message, and its connection is closed. */
  async function assertFatal(bytes, status, message) {
    const connection = await connect();
    const response = await connection.ask(bytes);
    assert.equal(response.status, status, response.body);
    assert.match(JSON.parse(response.body).message, message);
    assert.equal(response.headers.connection, "close");
    await connection.closed;
  }

  before(async () => {
    server = await startServer();
  });
  after(async () => {
    await Promise.all(connections.map((connection) => connection.close()));
    await server.stop();
  });

  test("health needs no key, and HEAD sends no body", async () => {
    const connection = await connect();
    const head = await connection.ask(request("HEAD", "/healthz"), { head: true });
    const get = await connection.ask(request("GET", "/healthz"));
    assert.deepEqual([head.status, get.status], [200, 200]);
    assert.equal(Number(head.headers["content-length"]), get.body.length);
    assert.equal((await connection.ask(request("GET", "http://test/readyz?a"))).status, 200);
  });

  test("pipelined requests are answered in order, behind a wait too", async () => {
    const connection = await connect();
    const wait = JSON.stringify({ commands: [["Q.READ", "empty", 1, "WAIT", 0.05]] });
    const values = Array.from({ length: 50 }, (_, index) => index);
    const first = await connection.ask(
      Buffer.concat([post(wait), ...values.map((value) => post(echo(value)))]),
    );
    assert.equal(first.body, '{"results":[{"ok":null}]}');
    for (const value of values) assert.equal(echoed(await connection.response()), value);
  });

  test("a body may be chunked, gzipped, both, or start with a byte order mark", async () => {
    const connection = await connect();
    const gzip = { "content-encoding": "GZIP" };
    const chunked = { "transfer-encoding": "chunked" };
    const inChunks = (bytes) =>
      Buffer.concat([
        chunk(bytes.subarray(0, 9)),
        chunk(bytes.subarray(9)),
        Buffer.from("0\r\nx: y\r\n\r\n"),
      ]);
    const twoMembers = (text) =>
      Buffer.concat([gzipSync(text.slice(0, 9)), gzipSync(text.slice(9))]);
    const requests = [
      post(gzipSync(echo(0)), gzip),
      post(inChunks(Buffer.from(echo(1))), chunked),
      post(inChunks(gzipSync(echo(2))), { ...gzip, ...chunked }),
      post(twoMembers(echo(3)), gzip),
      post(`\uFEFF${echo(4)}\r\n`),
    ];
    for (const [index, bytes] of requests.entries()) {
      assert.equal(echoed(await connection.ask(bytes)), index);
    }
  });

  test("Expect: 100-continue is answered once the key is accepted", async () => {
    const connection = await connect();
    const body = echo("expected");
    const head = { expect: "100-continue", "content-length": body.length };
    assert.equal((await connection.ask(post("", head))).status, 100);
    assert.equal(echoed(await connection.ask(body)), "expected");
    await assertFatal(post("", { ...head, "x-api-key": "wrong" }), 401, /unknown/);
  });

  test("Connection: close and HTTP/1.0 end the connection after the response", async () => {
    for (const bytes of [post(echo(1), { connection: "close" }), "GET /healthz HTTP/1.0\r\n\r\n"]) {
      const connection = await connect();
      assert.equal((await connection.ask(bytes)).status, 200);
      await connection.closed;
    }
  });

  test("a refusal leaves the connection usable", async () => {
    const connection = await connect();
    const refusals = [
      [request("POST", path, {}, echo(1)), 401],
      [post(echo(1), { "x-api-key": "wrong" }), 401],
      [post("{"), 400],
      [request("GET", "/v1/nothing"), 404],
      [request("PUT", path, {}, "{}"), 405],
      [request("POST", "/v1/universes/x/batch", { "x-api-key": server.adminKey }), 400],
      [request("POST", `${path}?scope=system`, { "x-api-key": server.adminKey }), 400],
      [request("POST", `${path}?scope=%zz`, { "x-api-key": server.adminKey }), 400],
    ];
    for (const [bytes, status] of refusals) {
      const response = await connection.ask(bytes);
      assert.equal(response.status, status);
      if (status === 405) assert.equal(response.headers.allow, "POST");
    }
    const bearer = request("POST", path, { Authorization: `Bearer ${server.adminKey}` }, echo(7));
    assert.equal(echoed(await connection.ask(bearer)), 7);
  });

  test("a key accepted on a connection does not cover its next request", async () => {
    const connection = await connect();
    assert.equal((await connection.ask(post(echo(1)))).status, 200);
    assert.equal((await connection.ask(request("POST", path, {}, echo(2)))).status, 401);
  });

  test("a bad key or an oversized body is refused before the body is sent", async () => {
    await assertFatal(post("", { "content-length": MiB, "x-api-key": "wrong" }), 401, /key/);
    await assertFatal(post("", { "content-length": 8 * MiB + 1 }), 413, /8 MiB/);
    await assertFatal(post("800001\r\n", { "transfer-encoding": "chunked" }), 413, /8 MiB/);
    await assertFatal(request("GET", "/healthz", { "content-length": 16385 }), 413, /16 KiB/);
  });

  test("a body of exactly 8 MiB is served, plain or gzipped, and one byte more is not", async () => {
    const connection = await connect();
    const gzip = { "content-encoding": "gzip" };
    assert.equal(echoed(await connection.ask(post(padded(8 * MiB)))), "padded");
    assert.equal(echoed(await connection.ask(post(gzipSync(padded(8 * MiB)), gzip))), "padded");
    await assertFatal(post(padded(8 * MiB + 1)), 413, /8 MiB/);
    await assertFatal(post(gzipSync(padded(8 * MiB + 1)), gzip), 413, /8 MiB/);
  });

  test("a gzip bomb is refused from its first part alone", async () => {
    const member = gzipSync(Buffer.alloc(16 * MiB));
    const fourGigabytes = { "content-encoding": "gzip", "content-length": member.length * 256 };
    await assertFatal(post(member, fourGigabytes), 413, /8 MiB, after decompression/);
  });

  test("a head of exactly 16 KiB is served, and one byte more is not", async () => {
    const bare = request("GET", "/healthz", { pad: "" }).length;
    const ofSize = (size) => request("GET", "/healthz", { pad: "x".repeat(size - bare) });
    assert.equal((await (await connect()).ask(ofSize(16384))).status, 200);
    await assertFatal(ofSize(16385), 431, /16 KiB/);
    await assertFatal(`GET /${"x".repeat(MiB)}`, 431, /16 KiB/);
    await assertFatal(`GET / HTTP/1.1\r\n${"a: b\r\n".repeat(4000)}`, 431, /16 KiB/);
  });

  test("broken framing ends the connection", async () => {
    const gzip = { "content-encoding": "gzip" };
    await assertFatal("*1\r\n$4\r\nPING\r\n", 400, /HTTP/);
    await assertFatal(post("", { "content-length": "-1" }), 400, /HTTP/);
    await assertFatal(
      post("", { "content-length": 0, "transfer-encoding": "chunked" }),
      400,
      /HTTP/,
    );
    await assertFatal(post("", { "transfer-encoding": "deflate" }), 400, /chunked/);
    await assertFatal(post("zz\r\n", { "transfer-encoding": "chunked" }), 400, /chunk/);
    await assertFatal(post("{}", { "content-encoding": "br" }), 415, /gzip/);
    await assertFatal(post(echo(1), gzip), 400, /gzip/);
    await assertFatal(post(gzipSync(echo(1)).subarray(0, -1), gzip), 400, /gzip/);
  });

  test("/openapi.json describes each route and its right", async () => {
    const { openapi, paths } = await (await server.fetch("/openapi.json", { key: null })).json();
    assert.match(openapi, /^3\./);
    const read = paths["/cloud/v2/universes/{universe}/memory-store/queues/{queue}/items:read"].get;
    assert.equal(read["x-mayfly-rights"], "memory-store.queue:dequeue");
    assert.deepEqual(
      read.parameters.map(({ name }) => name),
      ["universe", "queue", "count", "allOrNothing", "invisibilityWindow"],
    );
    assert.deepEqual(paths["/healthz"].get.security, []);
    assert.equal(paths["/v1/admin/keys"].post["x-mayfly-access"], "admin");
  });
});
