import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, describe, test } from "node:test";
import { StorageClient } from "@bedrock-rbx/ocale/storage";
import { createKey } from "../support/http.mjs";
import { startServer } from "../support/server.mjs";

const { MemoryStoresApi } = createRequire(import.meta.url)("openblox/cloud");

// Both clients default to Roblox's own host, so each is only ever made with the test server's URL.
describe("Open Cloud clients", () => {
  let server;
  let apiKey;

  before(async () => {
    server = await startServer();
    const realFetch = globalThis.fetch;
    globalThis.fetch = (url, init) => {
      assert(server.urls.includes(new URL(url).origin), "a client ignored its base URL");
      return realFetch(url, init);
    };
    const rights = ["read", "write", "memory-store:flush"];
    apiKey = await createKey(server, { name: "tool", universe: 7, rights });
  });
  after(() => server.stop());

  describe("@bedrock-rbx/ocale", () => {
    const client = (key = apiKey) => new StorageClient({ apiKey: key, baseUrl: server.url });
    const data = async (pending) => {
      const result = await pending;
      if (!result.success) throw result.err;
      return result.data;
    };

    test("keeps a leaderboard", async () => {
      const { sortedMaps } = client();
      const map = { universeId: "7", mapId: "ocale" };
      for (const [score, itemId] of ["ana", "b/o +%", "cy"].entries()) {
        const sortKey = { kind: "numeric", value: score };
        const item = await data(
          sortedMaps.create({ ...map, itemId, value: { score }, ttl: 600, sortKey }),
        );
        assert.deepEqual([item.id, item.value, item.sortKey], [itemId, { score }, sortKey]);
        assert.ok(item.expiresAt > new Date());
      }
      const taken = await sortedMaps.create({ ...map, itemId: "ana", value: 1 });
      assert.equal(taken.err.statusCode, 409);

      const sortKey = { kind: "string", value: "top" };
      await data(sortedMaps.update({ ...map, itemId: "ana", sortKey }));
      const ana = await data(sortedMaps.get({ ...map, itemId: "ana" }));
      assert.deepEqual([ana.value, ana.sortKey], [{ score: 0 }, sortKey]);

      const listing = { ...map, maxPageSize: 2, orderBy: "id desc", filter: "sortKey > 0" };
      const first = await data(sortedMaps.list(listing));
      const last = await data(sortedMaps.list({ ...listing, pageToken: first.nextPageToken }));
      assert.deepEqual(
        [...first.items, ...last.items].map(({ id }) => id),
        ["ana", "cy", "b/o +%"],
      );
      assert.equal(last.nextPageToken, undefined);

      await data(sortedMaps.delete({ ...map, itemId: "b/o +%" }));
      assert.equal((await sortedMaps.get({ ...map, itemId: "b/o +%" })).err.statusCode, 404);
    });

    test("works a queue", async () => {
      const { queues } = client();
      const queue = { universeId: "7", queueId: "ocale" };
      const low = await data(queues.enqueue({ ...queue, data: { player: "ana" }, ttl: 600 }));
      const high = await data(queues.enqueue({ ...queue, data: "bo", priority: 5 }));
      const read = await data(
        queues.dequeue({ ...queue, count: 2, allOrNothing: true, invisibilityWindow: 60 }),
      );
      assert.deepEqual(read.items, [high, low]);
      await data(queues.discard({ ...queue, readId: read.readId }));
      assert.deepEqual(await server.batch([["Q.SIZE", "ocale"]], { universe: 7 }), [{ ok: 0 }]);
    });

    test("reports a wrong key", async () => {
      const { err } = await client("wrong").sortedMaps.get({
        universeId: "7",
        mapId: "m",
        itemId: "k",
      });
      assert.equal(err.statusCode, 401);
      assert.match(err.message, /AccessDenied/);
    });
  });

  describe("openblox", () => {
    const call = (method, parameters) =>
      MemoryStoresApi[method]
        ._deriveWithDifferentBaseUrl(`${server.url}/cloud`)
        .call({ cloudKey: apiKey, http: {} }, { universeId: 7, ...parameters });

    test("keeps a leaderboard", async () => {
      const sortedMap = "openblox";
      for (const [numericSortKey, id] of ["ana", "bo", "cy"].entries()) {
        const item = { id, value: { id }, ttl: "600s", numericSortKey };
        const { data } = await call("createSortedMapItem", { sortedMap, item });
        assert.deepEqual([data.id, data.value, data.numericSortKey], [id, { id }, numericSortKey]);
        assert.ok(data.expireTime > new Date());
      }
      const updatedItemData = { value: "new", numericSortKey: 9 };
      await call("updateSortedMapItem", { sortedMap, itemId: "ana", updatedItemData });
      const { data: ana } = await call("sortedMapItem", { sortedMap, itemId: "ana" });
      assert.equal(ana.value, "new");

      const listing = { sortedMap, maxPageSize: 2, orderBy: "desc" };
      const pages = [];
      // openblox's own iterator forgets the base URL after the first page.
      let cursor;
      do {
        const { data, cursors } = await call("listSortedMapItems", { ...listing, cursor });
        pages.push(Object.values(data).map(({ id }) => id));
        cursor = cursors.next;
      } while (cursor);
      assert.deepEqual(pages, [["ana", "cy"], ["bo"]]);

      await call("deleteSortedMapItem", { sortedMap, itemId: "ana", etag: ana.etag });
      await assert.rejects(
        call("sortedMapItem", { sortedMap, itemId: "ana" }),
        (error) => error.response.statusCode === 404,
      );
    });

    test("works a queue, and flushes", async () => {
      const queue = "openblox";
      const size = async () => (await server.batch([["Q.SIZE", queue]], { universe: 7 }))[0].ok;
      for (const name of ["ana", "bo"]) {
        await call("enqueueItem", { queue, item: { name, value: 1, ttl: "600s", priority: 0 } });
      }
      const { data } = await call("readQueueItems", {
        queue,
        limit: 1,
        invisibilityTimeoutSeconds: 60,
      });
      assert.deepEqual(
        data.items.map((item) => item.data),
        [{ name: "ana", value: 1 }],
      );
      await call("dequeueItems", { queue, readId: data.readId });
      assert.equal(await size(), 1);
      assert.equal((await call("flushAllQueues", {})).data.done, true);
      assert.equal(await size(), 0);
    });
  });
});
