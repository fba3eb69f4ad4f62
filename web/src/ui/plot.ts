import uPlot from "uplot";
import { DAY, day, MINUTE, minute, second } from "../format";
import type { Level } from "../types";

export type Series = {
  name: string;
  /** A custom property of the stylesheet. */
  colour: string;
  /** Bars are stacked. */
  shape: "bars" | "area" | "line" | "limit";
  values: (number | null)[];
  /** What the legend says while no moment is pointed at. */
  summary: string;
};

export type Band = { from: number; to: number; level: Level };

/** How the y axis is divided, if not in even decimal steps. */
export type Scale = "binary" | "logarithmic";

export type PlotOptions = {
  series: Series[];
  format: (value: number) => string;
  scale?: Scale;
  bands: () => Band[];
  onPoint: (index: number | undefined) => void;
  onZoom: (from: number, to: number) => void;
};

const HEIGHT = 190;
const POWERS_OF_TWO = Array.from({ length: 50 }, (_, power) => 2 ** power);

/** Each stacked series reaches to the top of those before it, and is painted behind them. */
function inPaintOrder(series: Series[]): Series[] {
  let below: number[] = [];
  const stacked = series
    .filter(({ shape }) => shape === "bars")
    .map((one) => {
      below = one.values.map((value, index) => (value ?? 0) + (below[index] ?? 0));
      return { ...one, values: below.map((top, index) => (one.values[index] ? top : null)) };
    });
  return [...stacked.reverse(), ...series.filter(({ shape }) => shape !== "bars")];
}

export const dataOf = (times: number[], series: Series[]): uPlot.AlignedData => [
  times,
  ...inPaintOrder(series).map(({ values }) => values),
];

function styleOf({ shape }: Series, colour: string): uPlot.Series {
  if (shape === "bars") {
    const paths = uPlot.paths.bars?.({ size: [0.86, 28] });
    return { fill: colour, width: 0, paths, points: { show: false } };
  }
  return {
    stroke: colour,
    width: 1.5,
    spanGaps: true,
    fill: shape === "area" ? `${colour}2e` : undefined,
    dash: shape === "limit" ? [5 * uPlot.pxRatio, 4 * uPlot.pxRatio] : undefined,
    // A reading with no other to join would not show at all.
    points: {
      show: (plot, index) => [...(plot.data[index] ?? [])].filter((v) => v !== null).length === 1,
      fill: colour,
    },
  };
}

function decadesAround(least: number, most: number): [number, number] {
  const [low, high] = [least || 1e-6, most || 1e-6].map((value) => Math.floor(Math.log10(value)));
  return [10 ** (low ?? 0), 10 ** ((high ?? 0) + 1)];
}

const decadesFrom = (least: number, most: number) =>
  Array.from(
    { length: Math.round(Math.log10(most / least)) + 1 },
    (_, power) => least * 10 ** power,
  );

function timeLabel(time: number, interval: number): string {
  if (interval < MINUTE) return second(time);
  return interval >= DAY || minute(time) === "00:00" ? day(time) : minute(time);
}

export function makePlot(host: HTMLElement, data: uPlot.AlignedData, options: PlotOptions): uPlot {
  const styles = getComputedStyle(host);
  const colour = (name: string) => styles.getPropertyValue(`--${name}`).trim();
  const axis = {
    stroke: colour("quiet"),
    font: `11px ${styles.fontFamily}`,
    ticks: { show: false },
  };

  function shadeBands(plot: uPlot) {
    const { left, top, width, height } = plot.bbox;
    for (const { from, to, level } of options.bands()) {
      const start = Math.max(plot.valToPos(from, "x", true), left);
      const end = Math.min(plot.valToPos(to, "x", true), left + width);
      plot.ctx.save();
      plot.ctx.fillStyle = `${colour(`${level}-mark`)}22`;
      if (end > start) plot.ctx.fillRect(start, top, end - start, height);
      plot.ctx.restore();
    }
  }

  function zoom(plot: uPlot) {
    const { left, width } = plot.select;
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
    if (width > 8) options.onZoom(plot.posToVal(left, "x"), plot.posToVal(left + width, "x"));
  }

  const plot = new uPlot(
    {
      width: host.clientWidth,
      height: HEIGHT,
      ms: 1,
      padding: [10, 16, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { setScale: false },
        sync: { key: "all" },
      },
      scales: {
        x: {
          range: ({ data: [times] }, least, most) => {
            const half = ((times[1] ?? least + MINUTE) - least) / 2;
            return [least - half, most + half];
          },
        },
        y:
          options.scale === "logarithmic"
            ? { distr: 3, range: (_plot, least, most) => decadesAround(least, most) }
            : { range: (_plot, _least, most) => [0, most ? most * 1.08 : 4] },
      },
      axes: [
        {
          ...axis,
          size: 26,
          space: 80,
          grid: { show: false },
          values: (_plot, ticks, _axis, _space, step) => ticks.map((at) => timeLabel(at, step)),
        },
        {
          ...axis,
          size: 58,
          space: 36,
          grid: { stroke: colour("grid"), width: 1 },
          values: (_plot, ticks) => ticks.map(options.format),
          ...(options.scale === "binary" && { incrs: POWERS_OF_TWO }),
          ...(options.scale === "logarithmic" && {
            splits: (_plot, _axis, least, most) => decadesFrom(least, most),
            filter: (_plot, ticks) => ticks,
          }),
        },
      ],
      series: [{}, ...inPaintOrder(options.series).map((one) => styleOf(one, colour(one.colour)))],
      hooks: {
        drawAxes: [shadeBands],
        setCursor: [({ cursor }) => options.onPoint(cursor.idx ?? undefined)],
        setSelect: [zoom],
      },
    },
    data,
    host,
  );
  const resizing = new ResizeObserver(() =>
    plot.setSize({ width: host.clientWidth, height: HEIGHT }),
  );
  resizing.observe(host);
  plot.hooks.destroy = [() => resizing.disconnect()];
  return plot;
}
