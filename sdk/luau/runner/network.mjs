// Sends HttpService's requests, and names their failures as Roblox does.
import http from "node:http";
import https from "node:https";
import { gzipSync } from "node:zlib";

const LONGEST_SLEEP_SECONDS = 3600;

/**
 * @typedef {object} Request
 * @property {string} url
 * @property {string} method
 * @property {Record<string, string>} headers
 * @property {boolean} gzip
 * @property {number} timeout In seconds.
 */

/** @param {NodeJS.ErrnoException} error */
function nameOf({ code = "" }) {
  if (code === "ABORT_ERR") return "Timedout";
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") return "DnsResolve";
  if (code === "ECONNREFUSED" || code.endsWith("UNREACH")) return "ConnectFail";
  if (code === "ECONNRESET" || code === "EPIPE") return "ConnectionClosed";
  if (code === "ERR_INVALID_URL") return "InvalidUrl";
  return /CERT|TLS|SIGNATURE/.test(code) ? "SslVerificationFail" : "NetFail";
}

export class Network {
  /** Finished requests that the VM has yet to take. @type {{id: number, head: object, body: Buffer}[]} */
  replies = [];
  wake = () => {};
  #agents = {
    http: new http.Agent({ keepAlive: true }),
    https: new https.Agent({ keepAlive: true }),
  };

  /** @param {number} id @param {Request} request @param {Buffer} body */
  send(id, request, body) {
    this.#exchange(request, body)
      .catch((error) => ({ head: { failure: nameOf(error) }, body: Buffer.alloc(0) }))
      .then((reply) => {
        this.replies.push({ id, ...reply });
        this.wake();
      });
  }

  /** Ends early on a reply or on wake(). @param {number} seconds @returns {Promise<void>} */
  sleep(seconds) {
    return new Promise((resolve) => {
      if (seconds <= 0 || this.replies.length > 0) return void setImmediate(resolve);
      const timer = setTimeout(resolve, Math.ceil(Math.min(seconds, LONGEST_SLEEP_SECONDS) * 1000));
      this.wake = () => {
        clearTimeout(timer);
        resolve();
      };
    });
  }

  /**
   * @param {Request} request
   * @param {Buffer} body
   * @returns {Promise<{head: object, body: Buffer}>}
   */
  #exchange({ url, method, headers, gzip, timeout }, body) {
    return new Promise((resolve, reject) => {
      const secure = new URL(url).protocol === "https:";
      const signal = AbortSignal.timeout(timeout * 1000);
      const fail = (/** @type {Error} */ error) =>
        reject(signal.aborted ? { code: "ABORT_ERR" } : error);
      const request = (secure ? https : http).request(url, {
        method,
        signal,
        agent: secure ? this.#agents.https : this.#agents.http,
        headers: gzip ? { ...headers, "content-encoding": "gzip" } : headers,
      });
      request.on("error", fail).on("response", (response) => {
        const { statusCode, statusMessage } = response;
        const head = { statusCode, statusMessage, headers: response.headers };
        /** @type {Buffer[]} */
        const chunks = [];
        response.on("data", (chunk) => chunks.push(chunk)).on("error", fail);
        response.on("end", () => resolve({ head, body: Buffer.concat(chunks) }));
      });
      request.end(gzip ? gzipSync(body) : body);
    });
  }
}
