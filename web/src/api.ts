import type { Kind } from "./types";

const STORED_KEY = "mayfly-key";

/** The key lasts as long as the tab, and only this script sends it. */
export const credentials = {
  get: () => sessionStorage.getItem(STORED_KEY),
  set: (key: string) => sessionStorage.setItem(STORED_KEY, key),
  forget() {
    sessionStorage.removeItem(STORED_KEY);
    location.reload();
  },
};

type Options = { method?: string; body?: unknown; key?: string };
type Query = Record<string, string | number | undefined>;

/** Paths are relative, so that a proxy can serve the dashboard under a prefix. */
export async function request<T>(path: string, { method, body, key }: Options = {}): Promise<T> {
  const response = await fetch(`v1/${path}`, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    body: JSON.stringify(body),
    headers: {
      "x-api-key": key ?? credentials.get() ?? "",
      "x-mayfly-client": "dashboard",
      "content-type": "application/json",
    },
  }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.status === 401 && key === undefined) credentials.forget();
  const reply = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(reply.message ?? `The server answered ${response.status}.`);
  return reply;
}

export function queryOf(query: Query): string {
  return Object.entries(query)
    .filter(([, value]) => value !== undefined && value !== "")
    .map(([name, value]) => `${name}=${encodeURIComponent(String(value))}`)
    .join("&");
}

/** The universe and scope that the pages show. */
export class Place {
  constructor(
    readonly universe: string,
    readonly scope: string,
  ) {}

  path(route: string, query: Query = {}): string {
    return `admin/universes/${this.universe}/${route}?${queryOf({ scope: this.scope, ...query })}`;
  }

  link(page: string, query: Query = {}): string {
    return `#/${page}?${queryOf({ universe: this.universe, scope: this.scope, ...query })}`;
  }

  browse({ kind, name }: { kind: Kind; name: string }, key?: string): string {
    return this.link("data", { kind, name, key });
  }

  /** Runs a command as any client would. Its words are text, so a value arrives as typed. */
  async run<T>(...words: string[]): Promise<T> {
    const { results } = await request<{ results: [{ ok: T; error?: string; message: string }] }>(
      `universes/${this.universe}/batch?scope=${this.scope}`,
      { body: { text: true, commands: [words] } },
    );
    if (results[0].error) throw new Error(`${results[0].error}: ${results[0].message}`);
    return results[0].ok;
  }
}
