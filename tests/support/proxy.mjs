import { once } from "node:events";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { seeded } from "./random.mjs";

/**
 * A loopback TCP proxy to `port`, for any protocol. Requests always arrive. A reply is dropped by
 * closing the connection, so the client cannot know whether its request ran. These can be set at
 * any time:
 *
 *   dropRate  the share of replies to drop
 *   dropNext  how many of the next replies to drop, whatever the rate
 *   maxDelay  the other replies wait up to this many milliseconds, in order
 *
 * It also has `port`, `url`, `dropped` (a count) and `close()`.
 */
export async function startProxy(port, { dropRate = 0, maxDelay = 0, seed = 1 } = {}) {
  const random = seeded(seed);
  const sockets = new Set();
  const proxy = { dropRate, maxDelay, dropNext: 0, dropped: 0 };

  function drops() {
    if (proxy.dropNext === 0) return random() < proxy.dropRate;
    proxy.dropNext--;
    return true;
  }

  async function relayReplies(upstream, client) {
    for await (const bytes of upstream) {
      if (drops()) {
        proxy.dropped++;
        return;
      }
      if (proxy.maxDelay > 0) await sleep(random() * proxy.maxDelay);
      client.write(bytes);
    }
  }

  const listener = net.createServer({ noDelay: true }, async (client) => {
    const upstream = net.connect({ host: "127.0.0.1", port, noDelay: true });
    sockets.add(client);
    upstream.on("error", () => {});
    client.on("error", () => {});
    client.on("close", () => {
      sockets.delete(client);
      upstream.destroy();
    });
    client.pipe(upstream);
    await relayReplies(upstream, client).catch(() => {});
    client.destroySoon();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  proxy.port = listener.address().port;
  proxy.url = `http://127.0.0.1:${proxy.port}`;
  proxy.close = () => {
    for (const socket of sockets) socket.destroy();
    return once(listener.close(), "close");
  };
  return proxy;
}
