import { useState } from "preact/hooks";
import type { Place } from "../api";
import { bytes, count, duration, plural, SECOND } from "../format";
import { type PageProps, useLoad } from "../hooks";
import type { Contents, Survey, Use } from "../types";
import {
  AdviceList,
  Await,
  Button,
  Card,
  Choice,
  Meter,
  PageHead,
  StructureLink,
  Table,
} from "../ui/parts";

const ORDERS = { bytes: "Memory", items: "Items", units: "Units" };
const FEW = 10;
const MANY = 50;

type Row = Omit<Contents, "hidden"> & { units: number; use?: Use };
type Props = { place: Place; survey: Survey };

const estimate = (use: Use | undefined, amount = 0) =>
  use ? `${use.counts.samples < use.counts.requests && amount ? "≈ " : ""}${count(amount)}` : "–";

function rowsOf({ place, survey }: Props): Row[] {
  const rows = new Map<string, Row>();
  for (const held of survey.contents) rows.set(place.browse(held.structure), { ...held, units: 0 });
  for (const use of survey.busiest) {
    const id = place.browse(use.structure);
    const held = rows.get(id) ?? { structure: use.structure, items: 0, bytes: 0 };
    rows.set(id, { ...held, units: use.counts.units, use });
  }
  return [...rows.values()];
}

function Largest({ place, survey }: Props) {
  const [order, setOrder] = useState<keyof typeof ORDERS>("bytes");
  const [limit, setLimit] = useState(FEW);
  const rows = rowsOf({ place, survey }).sort((a, b) => b[order] - a[order]);
  const most = rows[0]?.[order] ?? 0;
  return (
    <Card
      title="Largest and busiest"
      note="Units and failures are of the last 10 minutes"
      actions={
        <Choice<keyof typeof ORDERS>
          label="Order by"
          options={ORDERS}
          value={order}
          onChange={setOrder}
        />
      }
    >
      <Table
        rows={rows.slice(0, limit)}
        empty="This scope holds nothing yet. A structure appears with its first write."
        columns={[
          {
            title: "Structure",
            cell: (row) => (
              <div class="ranked">
                <StructureLink place={place} structure={row.structure} />
                <Meter share={row[order] / most} />
              </div>
            ),
          },
          { title: "Memory", align: "end", cell: (row) => bytes(row.bytes) },
          { title: "Items", align: "end", cell: (row) => count(row.items) },
          { title: "Units", align: "end", cell: ({ use, units }) => estimate(use, units) },
          {
            title: "Peak a minute",
            align: "end",
            cell: ({ use }) => estimate(use, use?.peakUnits),
          },
          {
            title: "Failures",
            align: "end",
            cell: ({ use }) => estimate(use, use?.counts.failures),
          },
        ]}
      />
      {rows.length > FEW && (
        <div class="card-foot">
          <Button onClick={() => setLimit(limit === FEW ? MANY : FEW)}>
            {limit === FEW ? "Show more" : "Show fewer"}
          </Button>
        </div>
      )}
    </Card>
  );
}

function HotKeys({ place, survey }: Props) {
  return (
    <Card title="Hot keys" note="Request units in the last 10 minutes">
      <Table
        rows={survey.hotKeys.slice(0, FEW)}
        empty="No key stands out."
        columns={[
          {
            title: "Key",
            cell: (use) => <StructureLink place={place} structure={use.structure} item={use.key} />,
          },
          {
            title: "Reads",
            align: "end",
            cell: (use) => estimate(use, use.counts.units - use.counts.writeUnits),
          },
          { title: "Writes", align: "end", cell: (use) => estimate(use, use.counts.writeUnits) },
        ]}
      />
    </Card>
  );
}

function Queues({ place, survey }: Props) {
  const queues = survey.contents
    .filter(({ structure }) => structure.kind === "Q")
    .sort((a, b) => b.items - a.items);
  return (
    <Card title="Queues" note="Oldest is the age of the item that is next in line">
      <Table
        rows={queues.slice(0, FEW)}
        empty="Every queue is empty."
        columns={[
          {
            title: "Queue",
            cell: (row) => <StructureLink place={place} structure={row.structure} />,
          },
          { title: "Depth", align: "end", cell: (row) => count(row.items) },
          { title: "Hidden", align: "end", cell: (row) => count(row.hidden) },
          {
            title: "Oldest",
            align: "end",
            cell: ({ oldest }) => (oldest === undefined ? "–" : duration(survey.taken - oldest)),
          },
        ]}
      />
    </Card>
  );
}

export function Structures({ place }: PageProps) {
  const load = useLoad<Survey>(place.path("structures"), 3 * SECOND);
  const { data } = load;
  const lead =
    data &&
    `${plural(data.structures, "structure")}, ${plural(data.items, "item")}, ${bytes(data.bytes)}`;
  return (
    <>
      <PageHead title="Structures" lead={lead} />
      <Await load={load}>
        {(survey) => (
          <>
            <Largest place={place} survey={survey} />
            <div class="pair">
              <HotKeys place={place} survey={survey} />
              <Queues place={place} survey={survey} />
            </div>
            {survey.advice.length > 0 && (
              <section aria-label="Advice">
                <div class="section-head">
                  <h2>What to change</h2>
                </div>
                <AdviceList place={place} advice={survey.advice} />
              </section>
            )}
          </>
        )}
      </Await>
    </>
  );
}
