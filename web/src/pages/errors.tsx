import { type Place, request } from "../api";
import { ago, dateTime, plural, SECOND, sum } from "../format";
import { type PageProps, useLoad } from "../hooks";
import type { ErrorGroup, ErrorReport } from "../types";
import { useDialog } from "../ui/forms";
import { Await, Badge, Button, Card, Empty, PageHead, StructureLink, Table } from "../ui/parts";

function Group({ place, group, now }: { place: Place; group: ErrorGroup; now: number }) {
  const { api, structure, count, first, last, samples } = group;
  return (
    <details>
      <summary>
        <span class="subject">
          <code>{api}</code>
          {structure ? (
            <bdi>{structure.name}</bdi>
          ) : (
            <span class="quiet">Other or no structure</span>
          )}
        </span>
        <span class="quiet">
          First {ago(first, now)}, last {ago(last, now)}
        </span>
        <b>{plural(count, "time")}</b>
      </summary>
      <Table
        rows={samples}
        empty="No samples."
        columns={[
          { title: "Time", cell: ({ at }) => dateTime(at) },
          {
            title: "Key",
            cell: ({ key }) =>
              structure ? (
                <StructureLink
                  place={place}
                  structure={structure}
                  item={structure.kind === "Q" ? "" : key}
                />
              ) : (
                <bdi>{key || "–"}</bdi>
              ),
          },
          { title: "Message", cell: ({ message }) => message || "–" },
          { title: "API key", cell: ({ apiKey }) => apiKey },
          { title: "Client", cell: ({ client }) => <bdi>{client || "–"}</bdi> },
        ]}
      />
    </details>
  );
}

function Report({ place, report: { groups, advice, now } }: { place: Place; report: ErrorReport }) {
  const statuses = Object.keys(advice)
    .map((status) => {
      const own = groups
        .filter((group) => group.status === status)
        .sort((a, b) => b.count - a.count);
      return { status, own, total: sum(own.map((group) => group.count)) };
    })
    .sort((a, b) => b.total - a.total);
  if (statuses.length === 0) {
    return (
      <div class="card">
        <Empty>No request has failed in the last 30 days.</Empty>
      </div>
    );
  }
  return statuses.map(({ status, own, total }) => (
    <Card
      key={status}
      title={status}
      note={advice[status]}
      actions={<Badge tone="critical">{plural(total, "failure")}</Badge>}
    >
      {own.map((group) => (
        <Group
          key={JSON.stringify([group.api, group.structure])}
          place={place}
          group={group}
          now={now}
        />
      ))}
    </Card>
  ));
}

export function Errors({ me, place }: PageProps) {
  const load = useLoad<ErrorReport>(place.path("errors"), 3 * SECOND);
  const dialog = useDialog(load.reload);
  const reset = () =>
    dialog.confirm(
      "Reset report",
      "Its counts start again from zero. The charts keep theirs.",
      () => request(place.path("errors"), { method: "DELETE" }),
    );
  return (
    <>
      <PageHead
        title="Errors"
        lead="Failures by status, API and structure. Values are never recorded."
      >
        {me.admin && Boolean(load.data?.groups.length) && <Button onClick={reset}>Reset</Button>}
      </PageHead>
      <Await load={load}>{(report) => <Report place={place} report={report} />}</Await>
      {dialog.shown}
    </>
  );
}
