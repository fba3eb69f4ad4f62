// A history is the calls made on one map item or one queue, each `{ input, output, start, end }`.
// A call that never got its answer has no `output` and ends at Infinity: it may or may not have run.
//
// A model has an `initial` state, and `step(state, input, output)`, which gives the next state, or
// undefined if that output is impossible. States are JSON, and are never changed in place.

/**
 * Searches for an order of the calls that the model accepts, and in which a call that ended before
 * another started comes first. Gives null if there is one. Otherwise gives the furthest that any
 * order got: `{ explained, state, candidates }`.
 */
export function violationIn(history, model) {
  const calls = [...history].sort((a, b) => a.start - b.start);
  const seen = new Set();
  let furthest = { explained: -1 };
  // Every call before `next` is placed, except those in `open`.
  const stack = [{ next: 0, open: [], state: model.initial }];

  while (stack.length > 0) {
    let { next, open, state } = stack.pop();
    let firstEnd = Math.min(...open.map((index) => calls[index].end));
    for (; next < calls.length && calls[next].start < firstEnd; next++) {
      firstEnd = Math.min(firstEnd, calls[next].end);
      open = [...open, next];
    }
    if (firstEnd === Infinity) return null;

    const key = JSON.stringify([next, open, state]);
    if (seen.has(key)) continue;
    seen.add(key);
    if (next - open.length > furthest.explained) {
      furthest = { explained: next - open.length, state, candidates: open.map((i) => calls[i]) };
    }
    // The call that ended first is the likeliest to have been first, and is popped first.
    for (const index of [...open].sort((a, b) => calls[b].end - calls[a].end)) {
      const after = model.step(state, calls[index].input, calls[index].output);
      if (after === undefined) continue;
      stack.push({ next, open: open.filter((other) => other !== index), state: after });
    }
  }
  return furthest;
}

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

/** `state` if the output is unknown or as expected. */
const given = (output, expected, state) =>
  output === undefined || same(output, expected) ? state : undefined;

/** An item's etag is unknown until a read shows it. */
function observe(item, seen) {
  if (seen === undefined) return item;
  if (item === null || seen === null) return item === seen ? null : undefined;
  return item.value === seen.value && (item.etag ?? seen.etag) === seen.etag ? seen : undefined;
}

/**
 * One map item: null, or `{ value, etag }` with a number as value.
 *
 *   { op: "set", value }        1 if it replaced an item, else 0
 *   { op: "del" }               1 or 0
 *   { op: "incr", by }          the new number
 *   { op: "item" }              the item
 *   { op: "cas", etag, value }  { etag } if it was written, else { found: the item }
 */
export const itemModel = {
  initial: null,
  step(item, input, output) {
    if (input.op === "item") return observe(item, output);
    if (input.op === "set") return given(output, item ? 1 : 0, { value: input.value });
    if (input.op === "del") return given(output, item ? 1 : 0, null);
    if (input.op === "incr") {
      const value = (item?.value ?? 0) + input.by;
      return given(output, value, { value });
    }
    const matches = input.etag === (item ? item.etag : "0");
    if (output === undefined) return matches ? { value: input.value } : item;
    if (output.etag) return matches ? { value: input.value, etag: output.etag } : undefined;
    return matches || output.found?.etag === input.etag ? undefined : observe(item, output.found);
  },
};

/**
 * One queue whose items have distinct values, and neither expire nor return by themselves.
 *
 *   { op: "add", value, priority }  true
 *   { op: "read", count }           { receipt, values }, or null
 *   { op: "remove", receipt }       a count
 *   { op: "release", receipt }      a count
 *   { op: "size" }                  a count
 */
export const queueModel = {
  initial: [],
  step(items, input, output) {
    if (input.op === "size") return given(output, items.length, items);
    if (input.op === "add") {
      const added = { value: input.value, priority: input.priority };
      return [...items, added].sort((a, b) => b.priority - a.priority);
    }
    if (input.op === "read") {
      const taken = items.filter((item) => !item.receipt).slice(0, input.count);
      const receipt = output?.receipt ?? "lost";
      const after = items.map((item) => (taken.includes(item) ? { ...item, receipt } : item));
      const values = taken.map((item) => item.value);
      return given(output, values.length > 0 ? { receipt, values } : null, after);
    }
    const held = items.filter((item) => item.receipt === input.receipt);
    const after =
      input.op === "remove"
        ? items.filter((item) => !held.includes(item))
        : items.map((item) => (held.includes(item) ? { ...item, receipt: undefined } : item));
    return given(output, held.length, after);
  },
};
