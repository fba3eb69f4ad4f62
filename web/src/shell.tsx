import type { FunctionComponent } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { credentials, Place } from "./api";
import { go, type PageProps, useRoute } from "./hooks";
import { Alerts } from "./pages/alerts";
import { Data } from "./pages/data";
import { Errors } from "./pages/errors";
import { Keys } from "./pages/keys";
import { Limits } from "./pages/limits";
import { Overview } from "./pages/overview";
import { Structures } from "./pages/structures";
import type { Me } from "./types";
import { Icon, type IconName } from "./ui/icon";
import { Button, Choice } from "./ui/parts";

type Page = { name: IconName; title: string; View: FunctionComponent<PageProps>; admin?: true };

const OVERVIEW: Page = { name: "overview", title: "Overview", View: Overview };
const PAGES: Page[] = [
  OVERVIEW,
  { name: "structures", title: "Structures", View: Structures },
  { name: "data", title: "Data", View: Data },
  { name: "errors", title: "Errors", View: Errors },
  { name: "alerts", title: "Alerts", View: Alerts },
  { name: "limits", title: "Limits", View: Limits, admin: true },
  { name: "keys", title: "API keys", View: Keys, admin: true },
];

function placeOf(me: Me, query: URLSearchParams): Place {
  const [universe, scope] = [query.get("universe") ?? "", query.get("scope") ?? ""];
  const mayChoose = me.admin && /^\d{1,20}$/.test(universe);
  // Universe 0 is where the admin key lands by default, and seldom a game.
  const usual = me.universes.find((id) => id !== "0") ?? "0";
  return new Place(
    mayChoose ? universe : usual,
    me.scopes.includes(scope) ? scope : (me.scopes[0] ?? "live"),
  );
}

export function Shell({ me }: { me: Me }) {
  const route = useRoute();
  const place = placeOf(me, route.query);
  const pages = PAGES.filter(({ admin }) => me.admin || !admin);
  const { name, title, View } = pages.find((page) => page.name === route.page) ?? OVERVIEW;
  const main = useRef<HTMLElement>(null);
  useEffect(() => {
    document.title = `${title} · Mayfly`;
    scrollTo(0, 0);
  }, [title]);

  const move = (universe: string, scope: string) =>
    go(new Place(universe, scope).link(name, { range: route.query.get("range") ?? "" }));

  return (
    <div class="shell">
      <header>
        <Button tone="skip" onClick={() => main.current?.focus()}>
          Skip to the page
        </Button>
        <a class="brand" href={place.link("overview")}>
          <img src="icon.svg" alt="" />
          Mayfly
        </a>
        <div class="picker">
          <label>
            <span>Universe</span>
            <select
              value={place.universe}
              onChange={(event) => move(event.currentTarget.value, place.scope)}
            >
              {[...new Set([...me.universes, place.universe])].map((id) => (
                <option key={id}>{id}</option>
              ))}
            </select>
          </label>
          <Choice
            label="Scope"
            options={Object.fromEntries(me.scopes.map((scope) => [scope, scope]))}
            value={place.scope}
            onChange={(scope) => move(place.universe, scope)}
          />
        </div>
        <nav aria-label="Pages">
          {pages.map((page) => (
            <a
              key={page.name}
              href={place.link(page.name)}
              aria-current={page.name === name ? "page" : undefined}
            >
              <Icon name={page.name} />
              {page.title}
            </a>
          ))}
        </nav>
        <div class="account">
          <p>
            <bdi class="strong">{me.name}</bdi>
            <span class="quiet">Mayfly {me.version}</span>
          </p>
          <Button tone="plain" onClick={credentials.forget}>
            Sign out
          </Button>
        </div>
      </header>
      <main ref={main} tabIndex={-1}>
        <View key={place.link(name)} me={me} place={place} query={route.query} />
      </main>
    </div>
  );
}
