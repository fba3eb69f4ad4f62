import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/server.mjs";

export const MARKUP = '<img src=x onerror="document.title=1"> @everyone <!channel> ``` **b**';

/** The JSON of a /v1/admin route, which must succeed. */
export async function admin(server, route, options) {
  const response = await server.fetch(`/v1/admin/${route}`, options);
  const reply = await response.json();
  assert.equal(response.status, 200, reply.message);
  return reply;
}

export async function keyFor(server, name, universe, rights, scopes) {
  return (await admin(server, "keys", { json: { name, universe, rights, scopes } })).key;
}

export const times = (count, command) => Array.from({ length: count }, () => command);

/** Resolves once the hour's history and the error report hold so many requests and failures. */
export function stored(server, universe, requests, failures) {
  const sum = (counts) => counts.reduce((total, count) => total + count, 0);
  return until(async () => {
    await sleep(150);
    const { total } = await admin(server, `universes/${universe}/history`);
    const { groups } = await admin(server, `universes/${universe}/errors`);
    return (
      sum(Object.values(total.requests).flatMap(Object.values)) >= requests &&
      sum(groups.map(({ count }) => count)) >= failures
    );
  });
}
