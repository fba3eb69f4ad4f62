import assert from "node:assert/strict";
import { after, before, describe, test } from "node:test";
import { createKey } from "../support/http.mjs";
import { startServer, until } from "../support/server.mjs";

describe("Open Cloud", () => {
  let server;
  const store = "cloud/v2/universes/1/memory-store";

  async function call(method, path, json, options = {}) {
    const response = await server.fetch(`/${store}${path}`, { method, json, ...options });
    const text = await response.text();
    return { status: response.status, headers: response.headers, body: text && JSON.parse(text) };
  }
  async function ok(...words) {
    const { status, body } = await call(...words);
    assert.equal(status, 200, JSON.stringify(body));
    return body;
  }
  async function refused(words, status, code, message) {
    const { status: actual, body } = await call(...words);
    assert.deepEqual([actual, body.error, body.code], [status, code, code], JSON.stringify(words));
    assert.match(body.message, message);
  }
  const invalid = (words, message) => refused(words, 400, "INVALID_ARGUMENT", message);
  const batch = (commands) => server.batch(commands, { universe: 1 });
  const unitsUsed = async () => (await batch([["MS.BUDGET"]]))[0].ok.unitsUsed;
  const secondsLeft = (item) => (Date.parse(item.expireTime) - Date.now()) / 1000;

  async function pages(items, query) {
    const all = [];
    let pageToken = "";
    do {
      const page = await ok("GET", `${items}?${new URLSearchParams({ ...query, pageToken })}`);
      all.push(page.items.map(({ id }) => id));
      pageToken = page.nextPageToken;
    } while (pageToken !== null);
    return all;
  }

  before(async () => {
    server = await startServer();
  });
  after(() => server.stop());

  for (const [maps, kind] of [
    ["sorted-maps", "SM"],
    ["hash-maps", "HM"],
  ]) {
    test(`${maps}: create, get and delete`, async () => {
      const items = `/${maps}/life/items`;
      const made = await ok("POST", `${items}?id=ana`, { value: { a: 1 }, ttl: "600.5s" });
      assert.deepEqual(Object.keys(made).sort(), ["etag", "expireTime", "id", "path", "value"]);
      assert.equal(made.path, `${store}${items}/ana`);
      const [{ ok: stored }] = await batch([[`${kind}.ITEM`, "life", "ana"]]);
      assert.deepEqual(stored, [{ a: 1 }, null, made.etag, Date.parse(made.expireTime)]);
      assert.ok(secondsLeft(made) > 540 && secondsLeft(made) < 601);
      assert.deepEqual(await ok("GET", `${items}/ana`), made);

      await refused(
        ["POST", `${items}?id=ana`, { value: 2 }],
        409,
        "ALREADY_EXISTS",
        /^DataUpdateConflict/,
      );
      for (const etag of ["0", "1", "opaque"]) {
        await refused(
          ["DELETE", `${items}/ana?etag=${etag}`],
          409,
          "ABORTED",
          /^DataUpdateConflict/,
        );
      }
      const deleted = await call("DELETE", `${items}/ana?etag=${made.etag}`);
      assert.deepEqual(
        [deleted.status, deleted.body, deleted.headers.get("content-type")],
        [200, "", null],
      );
      for (const method of ["GET", "DELETE"]) {
        await refused([method, `${items}/ana`], 404, "NOT_FOUND", /^NoItemFound/);
      }
    });

    test(`${maps}: an etag guards an update, and allowMissing creates`, async () => {
      const item = `/${maps}/guarded/items/k`;
      await refused(["PATCH", item, { value: 1 }], 404, "NOT_FOUND", /^NoItemFound/);
      await invalid(["PATCH", `${item}?allowMissing=true`, {}], /value/);
      const { etag } = await ok("PATCH", `${item}?allowMissing=True`, { value: 1 });
      const second = await ok("PATCH", item, { value: null, etag });
      await refused(["PATCH", item, { value: 3, etag }], 409, "ABORTED", /etag/);
      await refused(["PATCH", `${item}?etag=${etag}`, { value: 3 }], 409, "ABORTED", /etag/);
      assert.deepEqual(await ok("GET", item), { ...second, value: null });
    });

    test(`${maps}: a name or id may hold any character`, async () => {
      for (const id of ["a/b", "a:read", "50%", "%2F", "a+b", "a b", 'é"\\\n😀', "?x=1&y#"]) {
        const items = `/${maps}/${encodeURIComponent(id)}/items`;
        const made = await ok("POST", `${items}?${new URLSearchParams({ id })}`, { value: 1 });
        assert.equal(made.id, id);
        assert.equal(made.path, `${store}${items}/${encodeURIComponent(id)}`);
        assert.deepEqual(await (await server.fetch(`/${made.path}`)).json(), made);
        assert.deepEqual(await batch([[`${kind}.SIZE`, id]]), [{ ok: 1 }]);
      }
      assert.equal((await ok("GET", `/${maps}/a+b/items/a+b`)).id, "a+b");
    });
  }

  test("an update keeps the fields that are left out", async () => {
    const item = "/sorted-maps/kept/items/k";
    const fields = async (body) => {
      const { etag, path, id, ...rest } = await ok("PATCH", item, body);
      assert.deepEqual(await ok("GET", item), { etag, path, id, ...rest });
      return rest;
    };
    const made = await ok("POST", "/sorted-maps/kept/items", {
      Id: "k",
      Value: 1,
      Ttl: "600s",
      NumericSortKey: 0.1,
    });
    const { expireTime } = made;
    assert.deepEqual(await fields({ Value: 2 }), { value: 2, numericSortKey: 0.1, expireTime });
    assert.deepEqual(await fields({ StringSortKey: "" }), {
      value: 2,
      stringSortKey: "",
      expireTime,
    });
    const renewed = await fields({ ttl: "9000s", numericSortKey: null });
    assert.deepEqual([renewed.value, renewed.stringSortKey], [2, ""]);
    assert.ok(secondsLeft(renewed) > 8000);
  });

  for (const maps of ["sorted-maps", "hash-maps"]) {
    test(`${maps}: an update of every field needs the item, unless it may be missing`, async () => {
      const item = `/${maps}/whole/items/k`;
      const sortKey = (value) => (maps === "sorted-maps" ? value : undefined);
      const body = (value) => ({ value, ttl: "60s", numericSortKey: sortKey(value) });
      await refused(["PATCH", item, body(1)], 404, "NOT_FOUND", /^NoItemFound/);
      await refused(["GET", item], 404, "NOT_FOUND", /^NoItemFound/);
      const first = await ok("PATCH", `${item}?allowMissing=true`, body(2));
      const second = await ok("PATCH", item, body(1));
      assert.deepEqual([second.value, second.numericSortKey], [1, sortKey(1)]);
      await refused(["PATCH", item, { ...body(3), etag: first.etag }], 409, "ABORTED", /etag/);
      assert.deepEqual(await ok("GET", item), second);
    });
  }

  test("concurrent updates of different fields lose neither", async () => {
    const item = "/sorted-maps/raced/items/k?allowMissing=true";
    await ok("PATCH", item, { value: 0 });
    for (let round = 1; round <= 20; round++) {
      await Promise.all([
        ok("PATCH", item, { value: round }),
        ok("PATCH", item, { numericSortKey: round }),
      ]);
      const { value, numericSortKey } = await ok("GET", item);
      assert.deepEqual([value, numericSortKey], [round, round]);
    }
  });

  test("a key that may only write creates and updates, but is shown nothing stored", async () => {
    const rights = ["memory-store.sorted-map:write"];
    const key = await createKey(server, { name: "writer", universe: 1, rights });
    await ok(
      "POST",
      "/sorted-maps/blind/items?id=k",
      { value: "secret", numericSortKey: 7 },
      { key },
    );
    const shown = await ok("PATCH", "/sorted-maps/blind/items/k", { ttl: "60s" }, { key });
    assert.deepEqual([shown.value, shown.numericSortKey], [null, undefined]);
    assert.equal((await ok("GET", "/sorted-maps/blind/items/k")).value, "secret");
    await refused(
      ["GET", "/sorted-maps/blind/items/k", undefined, { key }],
      403,
      "PERMISSION_DENIED",
      /^AccessDenied.*sorted-map:read/,
    );
  });

  test("bad input is named, costs nothing and changes nothing", async () => {
    const create = (body, id = "k") => ["POST", `/sorted-maps/bad/items?id=${id}`, body];
    const list = (query) => ["GET", `/sorted-maps/bad/items?${new URLSearchParams(query)}`];
    const before = await unitsUsed();
    await invalid(create({}), /^InvalidRequest: value/);
    await invalid(create([1]), /JSON object/);
    await invalid(create({ value: 1 }, ""), /id/);
    await invalid(create({ value: 1 }, "x".repeat(129)), /128/);
    await invalid(create({ value: 1 }, "%ff"), /UTF-8/);
    await invalid(create({ value: 1, id: "other" }), /id differs/);
    for (const ttl of [30, "30", "", "s", "1e3s", "5m", "PT3S"])
      await invalid(create({ value: 1, ttl }), /ttl/);
    for (const ttl of ["-1s", "3888001s"])
      await invalid(create({ value: 1, ttl }), /^InvalidExpirationTime/);
    await invalid(create({ value: 1, numericSortKey: "1" }), /numericSortKey/);
    await invalid(create({ value: 1, stringSortKey: 1 }), /stringSortKey/);
    await invalid(create({ value: 1, numericSortKey: 1, stringSortKey: "a" }), /not both/);
    await invalid(create({ value: "x".repeat(32767) }), /^ItemValueSizeTooLarge/);
    await invalid(
      ["POST", "/hash-maps/bad/items?id=k", { value: 1, numericSortKey: 1 }],
      /sort key/,
    );
    await invalid(["GET", "/hash-maps/bad/items?orderBy=desc"], /orderBy/);
    await invalid(["GET", "/hash-maps/bad/items?pageToken=nonsense"], /^InvalidRequest/);
    await invalid(["POST", "/hash-maps/bad/items:batchGet", { keys: ["a", ""] }], /key/);
    await invalid(list({ maxPageSize: -1 }), /maxPageSize/);
    await invalid(list({ orderBy: "value" }), /orderBy/);
    await invalid(list({ pageToken: "00" }), /pageToken/);
    await invalid(list({ filter: "sortKey >= 1" }), /filter/);
    assert.equal(await unitsUsed(), before);
    assert.deepEqual(await ok(...list({})), { items: [], nextPageToken: null });
  });

  test("250 keys with one sort key come as 100, 100 and 50, either way", async () => {
    const keys = Array.from({ length: 250 }, (_, index) => `k${1000 + index}`);
    await batch(keys.map((key) => ["SM.SET", "ties", key, 0, "SORTKEY", 7]));
    const ascending = await pages("/sorted-maps/ties/items", { maxPageSize: 5000 });
    assert.deepEqual(
      ascending.map((page) => page.length),
      [100, 100, 50],
    );
    assert.deepEqual(ascending.flat(), keys);
    for (const orderBy of ["desc", "id desc"]) {
      const descending = await pages("/sorted-maps/ties/items", { maxPageSize: 100, orderBy });
      assert.deepEqual(descending.flat().reverse(), keys);
    }
    const before = await unitsUsed();
    assert.equal((await pages("/sorted-maps/ties/items", { maxPageSize: 50 })).length, 5);
    assert.equal((await unitsUsed()) - before, 250);
  });

  test("a filter gives bounds, and a page token a position within them", async () => {
    const sortKeys = { a: 0.1, b: 2, c: 2, d: 'x" && y', e: null, f: null };
    await batch(
      Object.entries(sortKeys).map(([key, sortKey]) => [
        "SM.SET",
        "mixed",
        key,
        0,
        "SORTKEY",
        sortKey,
      ]),
    );
    const items = "/sorted-maps/mixed/items";
    const expected = {
      "": "abcdef",
      "sortKey > 0.1": "bcdef",
      "sortKey>-1e3&&sortKey<2": "a",
      'id > "b" && sortKey > 2 && id < "f"': "cde",
      "sortKey < 'x\" && y'": "abc",
      'id > "a"': "ef",
    };
    for (const [filter, keys] of Object.entries(expected)) {
      assert.deepEqual(
        await pages(items, { filter }),
        [...keys].map((key) => [key]),
        filter,
      );
      assert.equal((await pages(items, { filter, orderBy: "desc" })).reverse().join(""), keys);
    }
    const { nextPageToken } = await ok("GET", items);
    await batch([["SM.DEL", "mixed", "a"]]);
    assert.equal((await ok("GET", `${items}?pageToken=${nextPageToken}`)).items[0].id, "b");
    await invalid(["GET", `${items}?pageToken=${nextPageToken}&orderBy=desc`], /pageToken/);
  });

  test("a hash map lists each item once, and batchGet costs 1 a key", async () => {
    const keys = Array.from({ length: 200 }, (_, index) => `k${1000 + index}`);
    await batch(keys.map((key) => ["HM.SET", "bag", key, key]));
    const listed = await pages("/hash-maps/bag/items", { maxPageSize: 100 });
    assert.deepEqual(
      listed.map((page) => page.length),
      [100, 100],
    );
    assert.deepEqual(listed.flat().sort(), keys);

    const before = await unitsUsed();
    const { items } = await ok("POST", "/hash-maps/bag/items:batchGet", {
      keys: ["k1007", "gone", "k1001"],
    });
    assert.equal((await unitsUsed()) - before, 3);
    assert.deepEqual(items, [
      await ok("GET", "/hash-maps/bag/items/k1007"),
      await ok("GET", "/hash-maps/bag/items/k1001"),
    ]);
  });

  test("a create costs 1, and an update 1 in a sorted map and 2 in a hash map", async () => {
    const costs = [];
    for (const maps of ["sorted-maps", "hash-maps"]) {
      const whole = { value: 1, ttl: "60s", ...(maps === "sorted-maps" && { numericSortKey: 1 }) };
      for (const words of [
        ["POST", `/${maps}/cost/items?id=k`, { value: 1 }],
        ["PATCH", `/${maps}/cost/items/k`, { value: 1 }],
        ["PATCH", `/${maps}/cost/items/k`, whole],
      ]) {
        const before = await unitsUsed();
        await ok(...words);
        costs.push((await unitsUsed()) - before);
      }
    }
    assert.deepEqual(costs, [1, 1, 1, 1, 2, 2]);
  });

  test("an update of a hash map item counts against the reads of its key", async () => {
    const json = { overrides: { "key-read-units": 2 } };
    await server.fetch("/v1/admin/universes/9", { method: "PATCH", json });
    const item = "/cloud/v2/universes/9/memory-store/hash-maps/m/items/k?allowMissing=true";
    const update = () => server.fetch(item, { method: "PATCH", json: { value: 1, ttl: "60s" } });
    assert.equal((await update()).status, 200);
    await until(async () => (await update()).status === 429);
  });

  test("a queue read answers under every name that clients look for", async () => {
    const low = await ok("POST", "/queues/q/items", { data: "low", ttl: "600s" });
    const high = await ok("POST", "/queues/q/items:add", { Data: { n: 1 }, Priority: 2.5 });
    assert.deepEqual(Object.keys(low).sort(), ["data", "expireTime", "id", "path", "priority"]);
    assert.equal(low.path, `${store}/queues/q/items/${low.id}`);
    await refused(
      ["GET", "/queues/q/items:read?count=3&allOrNothing=true"],
      404,
      "NOT_FOUND",
      /^NoItemFound/,
    );
    assert.deepEqual((await ok("GET", "/queues/q/items:read?invisibilityTimeoutSeconds=0")).items, [
      high,
    ]);

    const read = await ok(
      "GET",
      "/queues/q/items:read?count=99999999999999999999&invisibilityWindow=90.5s",
    );
    const items = [high, low];
    assert.deepEqual(read, { id: read.id, readId: read.id, queueItems: items, items, data: items });
    await refused(["GET", "/queues/q/items:read"], 404, "NOT_FOUND", /^NoItemFound/);
    assert.equal(await ok("POST", "/queues/q/items:discard", { readId: "unknown" }), "");
    assert.deepEqual(await batch([["Q.SIZE", "q"]]), [{ ok: 2 }]);
    await ok("POST", `/queues/q/items:discard?readId=${read.id}`);
    assert.deepEqual(await batch([["Q.SIZE", "q"]]), [{ ok: 0 }]);
  });

  test("null is not taken as data, nor PT3S as a duration", async () => {
    await invalid(["POST", "/queues/nulls/items", { priority: 1 }], /data/);
    await invalid(["POST", "/queues/nulls/items", { data: null }], /data/);
    await invalid(
      ["GET", "/queues/nulls/items:read?invisibilityWindow=PT3S"],
      /invisibilityWindow/,
    );
    await invalid(["GET", "/queues/nulls/items:read?allOrNothing=maybe"], /allOrNothing/);
    await invalid(["POST", "/queues/nulls/items:discard", {}], /readId/);
    assert.deepEqual(await batch([["Q.SIZE", "nulls"]]), [{ ok: 0 }]);
  });

  test("an add or create that is sent again under its Idempotency-Key applies once", async () => {
    const options = { headers: { "idempotency-key": "retry" } };
    for (const words of [
      ["/queues/once/items", { data: 1 }],
      ["/hash-maps/once/items?id=k", { value: 1 }],
    ]) {
      assert.deepEqual(await ok("POST", ...words, options), await ok("POST", ...words, options));
    }
    assert.deepEqual(await batch([["Q.SIZE", "once"]]), [{ ok: 1 }]);
  });

  test("a 401 has its own shape", async () => {
    for (const key of [null, "wrong"]) {
      const { status, body } = await call("GET", "/hash-maps/m/items/k", undefined, { key });
      assert.equal(status, 401);
      assert.deepEqual(body, { errors: [{ code: 0, message: body.errors[0].message }] });
      assert.match(body.errors[0].message, /^AccessDenied/);
    }
  });

  test("a key for the test scope alone works there, and a flush empties one scope", async () => {
    const key = await createKey(server, { name: "studio", universe: 1, scopes: ["test"] });
    await ok("POST", "/hash-maps/scoped/items?id=k", { value: "test" }, { key });
    await ok("POST", "/hash-maps/scoped/items?id=k", { value: "live" });
    const operation = await ok("POST", ":flush?scope=TEST");
    assert.equal(operation.done, true);
    assert.deepEqual(await (await server.fetch(`/${operation.path}`)).json(), operation);
    assert.equal((await call("GET", "/hash-maps/scoped/items/k", undefined, { key })).status, 404);
    assert.equal((await ok("GET", "/hash-maps/scoped/items/k")).value, "live");
    await ok("POST", ":flush");
    assert.equal((await call("GET", "/hash-maps/scoped/items/k")).status, 404);
  });
});
