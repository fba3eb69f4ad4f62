import { once } from "node:events";
import net from "node:net";
import tls from "node:tls";

/** An error reply. `status` is its first word. */
export class ReplyError extends Error {
  constructor(text) {
    super(text);
    this.status = text.split(" ", 1)[0];
  }
}

/** One request. Strings and buffers go as they are, anything else as JSON. */
export function encode(words) {
  const parts = [Buffer.from(`*${words.length}\r\n`)];
  for (const word of words) {
    const plain = typeof word === "string" || Buffer.isBuffer(word);
    const bytes = Buffer.from(plain ? word : JSON.stringify(word));
    parts.push(Buffer.from(`$${bytes.length}\r\n`), bytes, Buffer.from("\r\n"));
  }
  return Buffer.concat(parts);
}

/** The value at `start` and where it ends, or nothing if it is incomplete. */
function decode(bytes, start) {
  const lineEnd = bytes.indexOf("\r\n", start);
  if (lineEnd < 0) return;
  const marker = String.fromCharCode(bytes[start]);
  const line = bytes.toString("utf8", start + 1, lineEnd);
  const number = Number(line);
  let end = lineEnd + 2;
  if (marker === "+") return { value: line, end };
  if (marker === "-") return { value: new ReplyError(line), end };
  if (marker === ":") return { value: number, end };
  if (marker === "_" || number === -1) return { value: null, end };
  if (marker === "$") {
    if (bytes.length < end + number + 2) return;
    return { value: bytes.toString("utf8", end, end + number), end: end + number + 2 };
  }
  if (marker !== "*" && marker !== "%") throw new Error(`unexpected reply: ${marker}${line}`);
  const value = [];
  while (value.length < (marker === "%" ? 2 * number : number)) {
    const element = decode(bytes, end);
    if (!element) return;
    value.push(element.value);
    end = element.end;
  }
  return { value, end };
}

/** A pipelining RESP client. Bulk strings arrive as text, and maps as flat arrays. */
export class RespClient {
  #received = Buffer.alloc(0);
  #replies = [];
  #waiting = [];
  #ended = false;

  /** With `ca`, over TLS. */
  static async connect({ host = "127.0.0.1", port, ca }) {
    const options = { host, port, ca };
    const socket = ca ? tls.connect(options) : net.connect(options);
    await once(socket, ca ? "secureConnect" : "connect");
    return new RespClient(socket.setNoDelay());
  }

  constructor(socket) {
    this.socket = socket;
    /** Resolves once the connection has closed, for whatever reason. */
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("error", () => {});
    socket.on("data", (bytes) => this.#receive(bytes));
    socket.on("close", () => {
      this.#ended = true;
      this.#deliver();
    });
  }

  /** The reply to one command. An error reply rejects, with a ReplyError. */
  async call(...words) {
    const reply = await this.send(...words);
    if (reply instanceof ReplyError) throw reply;
    return reply;
  }

  /** As call(), but an error reply is a value. */
  send(...words) {
    this.socket.write(encode(words));
    return this.next();
  }

  /** Sends the commands in one write. Error replies are values. */
  pipeline(commands) {
    this.socket.write(Buffer.concat(commands.map(encode)));
    return Promise.all(commands.map(() => this.next()));
  }

  /** The next reply that nothing waits for yet. Rejects if the connection closes first. */
  next() {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ resolve, reject });
      this.#deliver();
    });
  }

  close() {
    this.socket.destroy();
    return this.closed;
  }

  #receive(bytes) {
    const all = Buffer.concat([this.#received, bytes]);
    let start = 0;
    for (let reply = decode(all, start); reply; reply = decode(all, start)) {
      this.#replies.push(reply.value);
      start = reply.end;
    }
    this.#received = all.subarray(start);
    this.#deliver();
  }

  #deliver() {
    const ready = this.#replies.splice(0, this.#waiting.length);
    for (const [index, { resolve }] of this.#waiting.splice(0, ready.length).entries()) {
      resolve(ready[index]);
    }
    if (!this.#ended) return;
    for (const { reject } of this.#waiting.splice(0)) reject(new Error("connection closed"));
  }
}
