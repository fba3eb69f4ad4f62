import { useState } from "preact/hooks";
import { bytes, compact, count, latency, MINUTE } from "../format";
import type { Episode, Figures, History, Me, Reading } from "../types";
import { Chart } from "../ui/chart";
import { byApi, byStatus, statusColour, Timeline } from "./timeline";

const PERCENTILES: [Reading, string, string][] = [
  ["p50", "p50", "series-0"],
  ["p90", "p90", "series-1"],
  ["p99", "p99", "series-2"],
  ["p999", "p99.9", "series-3"],
];

const QUOTA = { name: "Quota", colour: "critical-mark", shape: "limit" } as const;
const ROBLOX_QUOTA = { name: "Roblox's quota", colour: "quiet", shape: "limit" } as const;
const USED = { name: "Used", colour: "series-0", shape: "area" } as const;

type Props = {
  me: Me;
  history: History;
  episodes: Episode[];
  onZoom: (from: number, to: number) => void;
};

export function Charts({ me, history, episodes, onZoom }: Props) {
  const timeline = new Timeline(history);
  const per = timeline.period === MINUTE ? "minute" : "second";
  const apis = Object.keys(history.total.requests);
  const apiColour = (api: string) => `series-${apis.indexOf(api) % 12}`;

  const [picked, setPicked] = useState("");
  const unsuccessful = (api: string) =>
    (byApi(history.total)[api] ?? 0) - (history.total.requests[api]?.Success ?? 0);
  const [worst = ""] = [...apis].sort((a, b) => unsuccessful(b) - unsuccessful(a));
  const api = apis.includes(picked) ? picked : worst;

  function common(chart: string) {
    const own = episodes.filter(({ metric }) =>
      me.metrics.some((known) => known.name === metric && known.chart === chart),
    );
    const firing = own.filter(({ to }) => to === undefined).map(({ level }) => level);
    return {
      times: timeline.times,
      onZoom,
      bands: own.map(({ from, to = history.now, level }) => ({ from, to, level })),
      level: firing.includes("critical") ? ("critical" as const) : firing[0],
    };
  }
  const counting = { note: `Per ${per}, with totals for the range`, format: count, tick: compact };
  const quotaRate = (quota: number) => `${count(Math.round(quota))} a ${per}`;

  return (
    <div class="charts">
      <Chart
        {...common("memory")}
        title="Memory"
        note="As the quota counts it"
        format={bytes}
        scale="binary"
        series={[
          ...timeline.levels("memory", USED, bytes),
          ...timeline.levels("memoryQuota", QUOTA, bytes),
          ...timeline.levels("robloxMemoryQuota", ROBLOX_QUOTA, bytes),
        ]}
      />
      <Chart
        {...common("units")}
        {...counting}
        title="Request units by API"
        series={[
          ...timeline.rates(({ units }) => units, apis, apiColour),
          ...timeline.levels("unitsQuota", QUOTA, quotaRate, timeline.period / MINUTE),
          ...timeline.levels("robloxUnitsQuota", ROBLOX_QUOTA, quotaRate, timeline.period / MINUTE),
        ]}
      />
      <Chart
        {...common("requests")}
        {...counting}
        title="Requests by API"
        series={timeline.rates(byApi, apis, apiColour)}
      />
      <Chart
        {...common("statuses")}
        {...counting}
        title="Requests by status"
        series={timeline.rates(byStatus, me.statuses, statusColour)}
      />
      <Chart
        {...common("")}
        {...counting}
        title="API by status"
        series={timeline.rates((of: Figures) => of.requests[api] ?? {}, me.statuses, statusColour)}
        actions={
          api && (
            <select aria-label="API" value={api} onChange={(e) => setPicked(e.currentTarget.value)}>
              {apis.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          )
        }
      />
      <Chart
        {...common("latency")}
        title="Latency"
        note="Time in the server, waiting reads aside"
        format={latency}
        scale="logarithmic"
        series={PERCENTILES.flatMap(([reading, name, colour]) =>
          timeline.levels(reading, { name, colour, shape: "line" }, latency),
        )}
      />
    </div>
  );
}
