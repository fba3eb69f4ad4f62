import { useEffect, useState } from "preact/hooks";
import { type Place, request } from "./api";
import type { Me } from "./types";

export type PageProps = { me: Me; place: Place; query: URLSearchParams };

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);

export type Loaded<T> = { data?: T; error?: string; reload: () => void };

/** Loads `path`, and again `every` so many ms while the tab is in view. */
export function useLoad<T>(path: string | undefined, every?: number): Loaded<T> {
  const [state, setState] = useState<{ path?: string; data?: T; error?: string }>({});
  const [round, setRound] = useState(0);

  useEffect(() => {
    if (path === undefined) return;
    let wanted = true;
    let timer = 0;
    const later = () => {
      if (wanted && every) timer = setTimeout(() => (document.hidden ? later() : load()), every);
    };
    const load = () =>
      request<T>(path)
        .then((data) => wanted && setState({ path, data }))
        .catch((error) => {
          if (!wanted) return;
          setState((old) => ({ ...(old.path === path && old), path, error: messageOf(error) }));
        })
        .finally(later);
    load();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [path, every, round]);

  return { ...(state.path === path && state), reload: () => setRound((count) => count + 1) };
}

/** The page and its query, from `#/page?query`. */
export function useRoute(): { page: string; query: URLSearchParams } {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = () => setHash(location.hash);
    follow();
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  const [, page = "", query] = /^#\/([^?]*)\??(.*)$/.exec(hash) ?? [];
  return { page, query: new URLSearchParams(query) };
}

const darkness = matchMedia("(prefers-color-scheme: dark)");

export function useDark(): boolean {
  const [dark, setDark] = useState(darkness.matches);
  useEffect(() => {
    const follow = () => setDark(darkness.matches);
    follow();
    darkness.addEventListener("change", follow);
    return () => darkness.removeEventListener("change", follow);
  }, []);
  return dark;
}

export function go(link: string) {
  location.hash = link;
}
