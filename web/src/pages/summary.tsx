import type { Place } from "../api";
import { bytes, compact, count, HOUR, latency, percent, plural, sum } from "../format";
import type { Alerts, ErrorReport, History } from "../types";
import { Icon } from "../ui/icon";
import { Meter, StructureLink } from "../ui/parts";
import { byStatus } from "./timeline";

type HealthProps = { place: Place; alerts: Alerts; errors?: ErrorReport; idle: boolean };

/** Whether the game is well, and if not, where the trouble is. */
export function Health({ place, alerts, errors, idle }: HealthProps) {
  const firing = alerts.alerts.filter(({ since }) => since !== undefined);
  const critical = firing.some(({ rule }) => rule.level === "critical");
  const tone = critical ? "critical" : firing.length > 0 ? "warning" : "good";
  const [worst] = (errors?.groups ?? [])
    .filter(({ last }) => last > alerts.now - HOUR)
    .sort((a, b) => b.count - a.count);

  return (
    <section class={`health ${tone}`} aria-label="Health">
      <Icon name={firing.length > 0 ? "errors" : "healthy"} />
      <div>
        {firing.map(({ rule, text }) => (
          <p key={rule.id}>
            <strong>{rule.name}.</strong> {text}
          </p>
        ))}
        {firing.length === 0 && (
          <p>
            <strong>Healthy.</strong> No alert is firing.{" "}
            {idle && (
              <>
                No requests came in this range: run <code>mayfly demo</code> to watch a game play.
              </>
            )}
          </p>
        )}
        {worst && (
          <p>
            Most frequent error: <a href={place.link("errors")}>{worst.status}</a> from {worst.api}
            {worst.structure && (
              <>
                {" on "}
                <StructureLink place={place} structure={worst.structure} />
              </>
            )}
            , {plural(worst.count, "time")}. {critical && errors?.advice[worst.status]}
          </p>
        )}
      </div>
    </section>
  );
}

function Tile(props: {
  label: string;
  value: string;
  note: string;
  share?: number;
  hard?: boolean;
}) {
  const { share = 0, hard } = props;
  const tone = !hard ? "neutral" : share >= 1 ? "critical" : share > 0.7 ? "warning" : "";
  return (
    <div class="tile">
      <dt>{props.label}</dt>
      <dd class="value">{props.value}</dd>
      <dd class="quiet">
        {props.share !== undefined && <Meter share={share} tone={tone} />}
        {props.note}
      </dd>
    </div>
  );
}

function against(used: number, quota: number | undefined, roblox: number | undefined) {
  const limit = quota ?? roblox;
  if (!limit) return { note: "No quota" };
  const whose = quota === undefined ? "Roblox's" : "the";
  const share = used / limit;
  const part = share < 2 ? `${percent(share)} of` : `${compact(share)}×`;
  return { share, hard: quota !== undefined, note: `${part} ${whose} quota` };
}

export function Tiles({ history: { total, current, server } }: { history: History }) {
  const { Success = 0, NoItemFound = 0, ...failures } = byStatus(total);
  const failed = sum(Object.values(failures));
  const requests = Success + NoItemFound + failed;
  const { memory = 0, unitsUsed = 0, users = 0 } = current;
  return (
    <dl class="tiles">
      <Tile label="Requests" value={compact(requests)} note={`${plural(users, "player")} now`} />
      <Tile
        label="Failed"
        value={requests ? percent(failed / requests) : "–"}
        note={plural(failed, "request")}
      />
      <Tile
        label="Latency, p99"
        value={total.p99 === undefined ? "–" : latency(total.p99)}
        note={total.p50 === undefined ? "Nothing timed" : `Median ${latency(total.p50)}`}
      />
      <Tile
        label="Memory"
        value={bytes(memory)}
        {...against(memory, current.memoryQuota, current.robloxMemoryQuota)}
      />
      <Tile
        label="Units, last minute"
        value={count(unitsUsed)}
        {...against(unitsUsed, current.unitsQuota, current.robloxUnitsQuota)}
      />
      {server?.maxMemory && (
        <Tile
          label="Server memory"
          value={bytes(server.memory)}
          note={`of ${bytes(server.maxMemory)}`}
          share={server.memory / server.maxMemory}
          hard
        />
      )}
    </dl>
  );
}
