import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type uPlot from "uplot";
import { dateTime } from "../format";
import { useDark } from "../hooks";
import type { Level } from "../types";
import { Badge, Card } from "./parts";
import { type Band, dataOf, makePlot, type Scale, type Series } from "./plot";

export type ChartProps = {
  title: string;
  note: string;
  times: number[];
  series: Series[];
  /** For the legend, and unless `tick` is given for the axis too. */
  format: (value: number) => string;
  tick?: (value: number) => string;
  scale?: Scale;
  bands: Band[];
  /** Of the worst alert that fires on this chart. */
  level?: Level;
  actions?: ComponentChildren;
  onZoom: (from: number, to: number) => void;
};

export function Chart(props: ChartProps) {
  const { title, times, series, format, level } = props;
  const host = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot | null>(null);
  const latest = useRef(props);
  latest.current = props;
  const [off, setOff] = useState<string[]>([]);
  const [pointed, setPointed] = useState<number | undefined>(undefined);
  const shown = series.filter(({ name }) => !off.includes(name));

  useLayoutEffect(() => {
    if (!host.current) return;
    plot.current = makePlot(host.current, dataOf(times, shown), {
      series: shown,
      format: props.tick ?? format,
      scale: props.scale,
      bands: () => latest.current.bands,
      onPoint: setPointed,
      onZoom: (from, to) => latest.current.onZoom(from, to),
    });
    return () => plot.current?.destroy();
  }, [shown.map(({ name, colour }) => name + colour).join(), useDark()]);
  useLayoutEffect(() => plot.current?.setData(dataOf(times, shown)), [series]);

  const moment = pointed === undefined ? undefined : times[pointed];
  const reading = ({ values, summary }: Series) => {
    if (pointed === undefined) return summary;
    const value = values[pointed];
    return typeof value === "number" ? format(value) : "–";
  };
  const toggle = (name: string) =>
    setOff(off.includes(name) ? off.filter((other) => other !== name) : [...off, name]);

  return (
    <Card
      title={title}
      note={moment === undefined ? props.note : dateTime(moment)}
      tone={level}
      actions={
        <>
          {level && <Badge tone={level}>{level === "critical" ? "Critical" : "Warning"}</Badge>}
          {props.actions}
        </>
      }
    >
      <div
        class="plot"
        ref={host}
        role="img"
        aria-label={`${title}: the totals follow.`}
        hidden={series.length === 0}
      />
      {series.length === 0 && <p class="empty plot">Nothing in this range</p>}
      <ul class="legend">
        {series.map((one) => (
          <li key={one.name}>
            <button
              type="button"
              aria-pressed={!off.includes(one.name)}
              onClick={() => toggle(one.name)}
            >
              <span class={`swatch ${one.shape}`} style={{ color: `var(--${one.colour})` }} />
              <span class="name">{one.name}</span> <b>{reading(one)}</b>
            </button>
          </li>
        ))}
      </ul>
    </Card>
  );
}
