// The Luau VM of the luau-web package, with a way round its two limits: a heap of 17 MB, and a
// boundary that only short UTF-8 strings without NUL can cross.
import { setFlagsFromString } from "node:v8";

const MEMORY_SECTION = 5;
const CHUNK_CHARACTERS = 30_000;

/**
 * Raises the size of the module's memory, which cannot grow, to about 1 GB. The system commits only
 * the pages that get used.
 * @param {Uint8Array} wasm
 */
function enlargeMemory(wasm) {
  let at = 8;
  const readSize = () => {
    let size = 0;
    for (let shift = 0; ; shift += 7) {
      const byte = wasm[at++];
      size |= (byte & 0x7f) << shift;
      if (byte < 0x80) return size;
    }
  };
  while (wasm[at++] !== MEMORY_SECTION) {
    const size = readSize();
    at += size;
  }
  // One memory, a flag, then its least and most pages as two bytes each.
  if (readSize() !== 6) throw new Error("luau-web declares its memory in an unexpected way");
  wasm.set([0xff, 0x7f, 0xff, 0x7f], at + 2);
  return wasm;
}

export async function createVm() {
  // Optimising the interpreter takes longer than most files do, so leave that to long runs.
  setFlagsFromString("--wasm-tiering-budget=100000000");
  const wasm = /** @type {any} */ (globalThis).WebAssembly;
  // Where Node has this, the package picks another build, in which errors get past pcall.
  delete wasm.Suspending;
  const { LuauState } = await import("luau-web");

  // The package gives no other access to its binary.
  const { instantiate } = wasm;
  wasm.instantiate = (/** @type {Uint8Array} */ binary, /** @type {object} */ imports) =>
    instantiate(enlargeMemory(binary), imports);
  try {
    return await LuauState.createAsync();
  } finally {
    wasm.instantiate = instantiate;
  }
}

/** Bytes cross as ASCII, with the others percent-encoded. @param {string} text */
export function fromVm(text) {
  const bytes = text.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, "latin1");
}

/** Bytes on their way into the VM, a chunk at a time. */
export class ByteStream {
  #text = "";
  #at = 0;

  /** @param {Buffer} bytes */
  fill(bytes) {
    const encode = (/** @type {string} */ byte) =>
      `%${byte.charCodeAt(0).toString(16).padStart(2, "0")}`;
    this.#text = bytes.toString("latin1").replace(/[^ -$&-~]/g, encode);
    this.#at = 0;
  }

  /** Gives the next chunk, and whether more follow. */
  read() {
    const chunk = this.#text.slice(this.#at, this.#at + CHUNK_CHARACTERS);
    this.#at += CHUNK_CHARACTERS;
    return [chunk, this.#at < this.#text.length];
  }
}
