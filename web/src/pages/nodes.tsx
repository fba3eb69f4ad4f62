import { bytes, count, SECOND } from "../format";
import { useLoad } from "../hooks";
import type { ValkeyNode } from "../types";
import { Badge, Card, type Column, Table } from "../ui/parts";

function State({ problem, unreplicated }: ValkeyNode) {
  if (problem) {
    return (
      <span>
        <Badge tone="critical">Unwell</Badge> {problem}
      </span>
    );
  }
  return unreplicated ? (
    <Badge tone="warning">Unreplicated</Badge>
  ) : (
    <Badge tone="good">Well</Badge>
  );
}

const COLUMNS: Column<ValkeyNode>[] = [
  { title: "Node", cell: ({ address }) => <code>{address}</code> },
  { title: "Role", cell: ({ role }) => (role === "primary" ? "Primary" : "Replica") },
  { title: "State", cell: State },
  { title: "Slots", cell: ({ slots }) => count(slots), align: "end" },
  {
    title: "Memory",
    cell: ({ memory, maxMemory }) => bytes(memory) + (maxMemory ? ` of ${bytes(maxMemory)}` : ""),
    align: "end",
  },
];

/** For the admin. Nothing on a single server. */
export function Nodes() {
  const nodes = useLoad<{ nodes: ValkeyNode[] }>("admin/nodes", 2 * SECOND).data?.nodes ?? [];
  if (nodes.length === 0) return null;
  return (
    <Card title="Valkey nodes" note="Shard by shard, as this gateway sees them">
      <Table columns={COLUMNS} rows={nodes} empty="" />
    </Card>
  );
}
