import { DAY, dateTime, HOUR, MINUTE, SECOND } from "../format";
import { go, type PageProps, useLoad } from "../hooks";
import type { Alerts, ErrorReport, History, Survey } from "../types";
import { type Closable, Dialog, Input, useDialog } from "../ui/forms";
import { AdviceList, Await, Choice, PageHead } from "../ui/parts";
import { Charts } from "./charts";
import { Nodes } from "./nodes";
import { Health, Tiles } from "./summary";

const RANGES = {
  live: "Live",
  "1h": "1 h",
  "6h": "6 h",
  "24h": "24 h",
  "7d": "7 d",
  "30d": "30 d",
  custom: "Custom",
};
const LENGTHS: Record<string, number> = {
  "1h": HOUR,
  "6h": 6 * HOUR,
  "24h": DAY,
  "7d": 7 * DAY,
  "30d": 30 * DAY,
};
const LIVE_LENGTH = 2 * MINUTE;
const ADVICE_SHOWN = 3;

function localInput(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE).toISOString().slice(0, 16);
}

type Span = { from: number; to: number };

function RangeDialog(props: Closable & Span & { onPick: (from: number, to: number) => void }) {
  const limits = {
    min: localInput(Date.now() - 30 * DAY),
    type: "datetime-local",
    required: true,
  } as const;
  return (
    <Dialog
      title="Choose a range"
      action="Show"
      onClose={props.onClose}
      onSubmit={({ text }) => {
        const [from, to] = [Date.parse(text("from")), Date.parse(text("to"))];
        if (from >= to) throw new Error("The range must end after it starts.");
        props.onPick(from, to);
      }}
    >
      <Input label="From" name="from" initial={localInput(props.from)} {...limits} />
      <Input label="To" name="to" initial={localInput(props.to)} {...limits} />
    </Dialog>
  );
}

export function Overview({ me, place, query }: PageProps) {
  const [from, to] = [Number(query.get("from")), Number(query.get("to"))];
  const custom = from > 0 && to > from;
  const length = LENGTHS[query.get("range") ?? ""];
  const range = custom ? "custom" : length ? (query.get("range") ?? "") : "live";

  const history = useLoad<History>(
    place.path("history", custom ? { from, to } : { last: (length ?? LIVE_LENGTH) / SECOND }),
    range === "live" ? SECOND : range === "1h" ? 3 * SECOND : 30 * SECOND,
  );
  const alerts = useLoad<Alerts>(place.path("alerts"), 3 * SECOND);
  const errors = useLoad<ErrorReport>(place.path("errors"), 5 * SECOND);
  const advice = useLoad<Survey>(place.path("structures"), 10 * SECOND).data?.advice ?? [];
  const dialog = useDialog();

  const zoom = (start: number, end: number) =>
    go(place.link("overview", { from: Math.round(start), to: Math.round(end) }));
  const pick = (choice: string) => {
    if (choice !== "custom") return go(place.link("overview", { range: choice }));
    const span = custom ? { from, to } : { from: Date.now() - DAY, to: Date.now() };
    dialog.open((props) => <RangeDialog {...props} {...span} onPick={zoom} />);
  };

  return (
    <>
      <PageHead title="Overview" lead={custom ? `${dateTime(from)} to ${dateTime(to)}` : undefined}>
        <Choice label="Range" options={RANGES} value={range} onChange={pick} />
      </PageHead>
      {alerts.data && (
        <Health
          place={place}
          alerts={alerts.data}
          errors={errors.data}
          idle={history.data !== undefined && Object.keys(history.data.total.requests).length === 0}
        />
      )}
      <Await load={history}>
        {(data) => (
          <>
            <Tiles history={data} />
            {advice.length > 0 && (
              <section aria-label="Advice">
                <div class="section-head">
                  <h2>What to change</h2>
                  {advice.length > ADVICE_SHOWN && (
                    <a href={place.link("structures")}>All {advice.length} findings</a>
                  )}
                </div>
                <AdviceList place={place} advice={advice.slice(0, ADVICE_SHOWN)} />
              </section>
            )}
            <Charts me={me} history={data} episodes={alerts.data?.episodes ?? []} onZoom={zoom} />
          </>
        )}
      </Await>
      {me.admin && <Nodes />}
      {dialog.shown}
    </>
  );
}
