import { once } from "node:events";
import { connect, createServer } from "node:net";

/** A loopback TCP proxy that fails on request. */
export class FaultyProxy {
  #pairs = new Set();
  #listener = createServer((near) => this.#join(near));
  #seed = 1;
  /** What clients have sent. */
  seen = "";
  refuses = false;
  /** The chance that a chunk of replies is cut short, and its connection with it. */
  breakChance = 0;
  breaks = 0;

  constructor(serverPort) {
    this.serverPort = serverPort;
  }

  get port() {
    return this.#listener.address().port;
  }

  async listen() {
    await once(this.#listener.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  /** Drops the replies on every connection made so far. */
  mute() {
    for (const pair of this.#pairs) pair.isMuted = true;
  }

  cut() {
    for (const pair of this.#pairs) pair.end();
  }

  close() {
    this.cut();
    this.#listener.close();
  }

  #random() {
    this.#seed = (this.#seed * 48271) % 2147483647;
    return this.#seed / 2147483647;
  }

  #join(near) {
    if (this.refuses) return near.destroy();
    const far = connect(this.serverPort, "127.0.0.1");
    const end = () => {
      near.destroy();
      far.destroy();
      this.#pairs.delete(pair);
    };
    const pair = { isMuted: false, end };
    this.#pairs.add(pair);
    for (const socket of [near, far]) socket.setNoDelay().on("error", end).on("close", end);
    near.on("data", (bytes) => {
      this.seen += bytes;
      far.write(bytes);
    });
    far.on("data", (bytes) => {
      if (pair.isMuted) return;
      if (this.#random() >= this.breakChance) return near.write(bytes);
      this.breaks++;
      pair.isMuted = true;
      near.write(bytes.subarray(0, Math.floor(bytes.length * this.#random())), end);
    });
  }
}
