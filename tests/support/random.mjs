import { createHash } from "node:crypto";

/** Gives a function like Math.random whose numbers depend on `seed` alone. */
export function seeded(seed) {
  let count = 0;
  return () => createHash("md5").update(`${seed}:${count++}`).digest().readUInt32LE() / 2 ** 32;
}

/** A whole number from 0 to `limit` - 1. */
export function below(random, limit) {
  return Math.floor(random() * limit);
}
