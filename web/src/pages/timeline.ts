import { count, MINUTE, SECOND, sum } from "../format";
import type { Figures, History, Reading } from "../types";
import type { Series } from "../ui/plot";

type Counts = Record<string, number>;

const STATUS_COLOURS: Record<string, string> = {
  Success: "series-0",
  NoItemFound: "neutral",
  DataUpdateConflict: "series-2",
  InvalidRequest: "series-3",
  InvalidExpirationTime: "series-7",
  ItemValueSizeTooLarge: "series-1",
  AccessDenied: "series-8",
  TotalRequestsOverLimit: "series-6",
  DataStructureRequestsOverLimit: "series-9",
  PartitionRequestsOverLimit: "series-4",
  TotalMemoryOverLimit: "critical-mark",
  DataStructureMemoryOverLimit: "series-10",
  DataStructureItemsOverLimit: "series-11",
  InternalError: "text",
};

export const statusColour = (status: string) => STATUS_COLOURS[status] ?? "neutral";

export function byApi({ requests }: Figures): Counts {
  return Object.fromEntries(
    Object.entries(requests).map(([api, statuses]) => [api, sum(Object.values(statuses))]),
  );
}

export function byStatus({ requests }: Figures): Counts {
  const totals: Counts = {};
  for (const [status, amount] of Object.values(requests).flatMap(Object.entries)) {
    totals[status] = (totals[status] ?? 0) + amount;
  }
  return totals;
}

/** A stretch of history laid out for charts, with a place for every bucket. */
export class Timeline {
  readonly times: number[] = [];
  /** Rates are by the second in the live view, and otherwise by the minute. */
  readonly period: number;
  private readonly points: (Figures | undefined)[];

  constructor(private readonly history: History) {
    const { from, to, now, step, points } = history;
    this.period = Math.min(step, MINUTE);
    // The last second or two are still being counted.
    const end = step === SECOND ? Math.min(to, now - 1.2 * SECOND) : to;
    for (let at = from; at < end; at += step) this.times.push(at);
    const stored = new Map(points.map((point) => [point.at, point]));
    this.points = this.times.map((at) => stored.get(at));
  }

  /** One stacked series for each name that `counts` gives, in the order of `names`. */
  rates(counts: (of: Figures) => Counts, names: string[], colour: (name: string) => string) {
    const { step, now, total } = this.history;
    const totals = counts(total);
    const buckets = this.points.map((point) => (point ? counts(point) : {}));
    const periods = this.times.map((at) => Math.max(Math.min(step, now - at) / this.period, 1));
    return names
      .filter((name) => totals[name])
      .map(
        (name): Series => ({
          name,
          colour: colour(name),
          shape: "bars",
          values: buckets.map((bucket, index) => (bucket[name] ?? 0) / (periods[index] ?? 1)),
          summary: count(totals[name] ?? 0),
        }),
      );
  }

  /** A series of `reading`, or none if it was never taken. A limit runs through the gaps. */
  levels(
    reading: Reading,
    style: Pick<Series, "name" | "colour" | "shape">,
    format: (value: number) => string,
    scale = 1,
  ): Series[] {
    const { total, current, to, now } = this.history;
    if (total[reading] === undefined) return [];
    const taken = this.points.map((point) => point?.[reading]);
    const present = to > now ? current[reading] : undefined;
    let held = taken.find((value) => value !== undefined);
    const values = this.points.map((point, index) => {
      if (point) held = taken[index];
      const value = style.shape === "limit" ? held : taken[index];
      return value === undefined ? null : value * scale;
    });
    return [{ ...style, values, summary: format((present ?? total[reading]) * scale) }];
  }
}
