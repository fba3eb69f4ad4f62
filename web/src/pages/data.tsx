import { useState } from "preact/hooks";
import { bytes, count, KINDS } from "../format";
import { type PageProps, useLoad } from "../hooks";
import type { Contents, Kind } from "../types";
import { Dialog, Input, useDialog } from "../ui/forms";
import { usePages } from "../ui/pager";
import { Await, Button, Card, PageHead, StructureLink, Table } from "../ui/parts";
import { Items } from "./items";

function Names({ me, place }: PageProps) {
  const [prefix, setPrefix] = useState("");
  const pages = usePages(prefix);
  const load = useLoad<{ contents: Contents[]; cursor: string }>(
    place.path("names", { prefix, cursor: pages.cursor }),
  );
  const dialog = useDialog(load.reload);

  const whole = `${place.universe}/${place.scope}`;
  const flush = () =>
    dialog.open((props) => (
      <Dialog
        {...props}
        title="Flush this scope?"
        action="Flush"
        danger
        onSubmit={({ text }) => {
          if (text("scope").trim() !== whole) throw new Error(`Type ${whole} to go on.`);
          return place.run("MS.FLUSH");
        }}
      >
        <p>
          Every item in the {place.scope} scope of universe {place.universe} is removed for good.
        </p>
        <Input label={`Type ${whole} to confirm`} name="scope" required />
      </Dialog>
    ));

  return (
    <>
      <PageHead title="Data" lead="Looking costs no request units.">
        {me.allowed.includes("MS.FLUSH") && (
          <Button tone="risky" onClick={flush}>
            Flush scope
          </Button>
        )}
      </PageHead>
      <Card
        title="All structures"
        actions={
          <input
            type="search"
            aria-label="Name starts with"
            placeholder="Name starts with…"
            onInput={(event) => setPrefix(event.currentTarget.value)}
          />
        }
      >
        <Await load={load}>
          {({ contents }) => (
            <Table
              rows={contents}
              empty={prefix ? "No name starts like that." : "This scope holds nothing."}
              columns={[
                {
                  title: "Name",
                  cell: (row) => <StructureLink place={place} structure={row.structure} />,
                },
                { title: "Kind", cell: (row) => KINDS[row.structure.kind] },
                { title: "Items", align: "end", cell: (row) => count(row.items) },
                { title: "Memory", align: "end", cell: (row) => bytes(row.bytes) },
              ]}
            />
          )}
        </Await>
        {pages.controls(load.data?.cursor)}
      </Card>
      {dialog.shown}
    </>
  );
}

export function Data(props: PageProps) {
  const [kind, name] = [props.query.get("kind") ?? "", props.query.get("name")];
  if (!name || !Object.hasOwn(KINDS, kind)) return <Names {...props} />;
  return <Items key={kind + name} {...props} structure={{ kind: kind as Kind, name }} />;
}
