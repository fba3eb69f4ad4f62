import { once } from "node:events";
import net from "node:net";

/** The text of a request with a correct Content-Length, unless `headers` has its own framing. */
export function request(method, path, headers = {}, body = "") {
  const framed = "content-length" in headers || "transfer-encoding" in headers;
  const all = {
    host: "test",
    ...(!framed && { "content-length": Buffer.byteLength(body) }),
    ...headers,
  };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  return Buffer.concat([
    Buffer.from(`${method} ${path} HTTP/1.1\r\n${lines.join("")}\r\n`),
    Buffer.from(body),
  ]);
}

/** A connection for tests that need to say exactly which bytes are sent, and when. */
export class RawHttp {
  #received = Buffer.alloc(0);
  #ended = false;
  #wake = () => {};

  static async connect(server) {
    const socket = net.connect({ host: "127.0.0.1", port: server.httpPort });
    await once(socket, "connect");
    return new RawHttp(socket.setNoDelay());
  }

  constructor(socket) {
    this.socket = socket;
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("error", () => {});
    socket.on("data", (bytes) => {
      this.#received = Buffer.concat([this.#received, bytes]);
      this.#wake();
    });
    socket.on("close", () => {
      this.#ended = true;
      this.#wake();
    });
  }

  /** Sends bytes and gives the next response. */
  ask(bytes, options) {
    this.socket.write(bytes);
    return this.response(options);
  }

  /** The next { status, headers, body }. `head`: it answers a HEAD request. */
  async response({ head = false } = {}) {
    await this.#until(() => this.#received.includes("\r\n\r\n"));
    const start = this.#received.indexOf("\r\n\r\n") + 4;
    const [first, ...lines] = this.#received.toString("latin1", 0, start - 4).split("\r\n");
    const headers = Object.fromEntries(lines.map((line) => line.split(/: (.*)/, 2)));
    const end = start + (head ? 0 : Number(headers["content-length"] ?? 0));
    await this.#until(() => this.#received.length >= end);
    const body = this.#received.toString("utf8", start, end);
    this.#received = this.#received.subarray(end);
    return { status: Number(/^HTTP\/1\.1 (\d{3}) /.exec(first)[1]), headers, body };
  }

  close() {
    this.socket.destroy();
    return this.closed;
  }

  async #until(condition) {
    while (!condition()) {
      if (this.#ended) throw new Error("connection closed");
      await new Promise((resolve) => {
        this.#wake = resolve;
      });
    }
  }
}

/** Creates a key through the admin route, and gives its secret. */
export async function createKey(server, key) {
  const response = await server.fetch("/v1/admin/keys", { json: key });
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()).key;
}
