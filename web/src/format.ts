import type { Kind } from "./types";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const KINDS: Record<Kind, string> = { HM: "Hash map", SM: "Sorted map", Q: "Queue" };

const numbers = (options: Intl.NumberFormatOptions) => new Intl.NumberFormat("en", options).format;
const times = (options: Intl.DateTimeFormatOptions) =>
  new Intl.DateTimeFormat(undefined, { hourCycle: "h23", ...options }).format;

export const count = numbers({ maximumFractionDigits: 1 });
export const compact = numbers({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = numbers({ style: "percent", maximumFractionDigits: 1 });
const rough = numbers({ maximumSignificantDigits: 3 });

export const dateTime = times({ dateStyle: "medium", timeStyle: "medium" });
export const day = times({ month: "short", day: "numeric" });
export const minute = times({ hour: "2-digit", minute: "2-digit" });
export const second = times({ hour: "2-digit", minute: "2-digit", second: "2-digit" });

const SIZES = ["B", "KB", "MB", "GB", "TB"];

export function bytes(size: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), SIZES.length - 1);
  return `${count(size / 1024 ** power)} ${SIZES[power]}`;
}

/** Reads `64KB`, `1.5 mb` or `100,000`. Sizes are binary. */
export function readAmount(text: string, isSize: boolean): number | undefined {
  const [, digits, unit] =
    /^(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?) *([A-Z]*)$/.exec(text.toUpperCase()) ?? [];
  const power = unit ? (isSize ? SIZES.indexOf(unit) : -1) : 0;
  if (digits === undefined || power < 0) return undefined;
  const amount = Number(digits.replaceAll(",", "")) * 1024 ** power;
  return power > 0 ? Math.floor(amount) : amount;
}

export function latency(seconds: number): string {
  if (seconds >= 1) return `${rough(seconds)} s`;
  return seconds >= 1e-3 ? `${rough(seconds * 1e3)} ms` : `${rough(seconds * 1e6)} µs`;
}

export function duration(length: number): string {
  if (length >= 2 * DAY) return `${Math.round(length / DAY)} days`;
  if (length >= 2 * HOUR) return `${Math.round(length / HOUR)} h`;
  if (length >= 2 * MINUTE) return `${Math.round(length / MINUTE)} min`;
  return `${Math.max(0, Math.round(length / SECOND))} s`;
}

export const ago = (time: number, now: number) => `${duration(now - time)} ago`;
export const plural = (amount: number, noun: string) =>
  `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;
export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
