import { useState } from "preact/hooks";
import { queryOf, request } from "../api";
import { type Loaded, messageOf } from "../hooks";
import type { MailServer, Receiver, Receivers } from "../types";
import {
  type Closable,
  Dialog,
  type Fields,
  Input,
  Select,
  TextArea,
  useDialog,
} from "../ui/forms";
import { Await, Button, Card, Table } from "../ui/parts";

const CHANNELS: Record<string, string> = {
  email: "Email",
  discord: "Discord",
  slack: "Slack",
  webhook: "Webhook (JSON)",
};
const SECURITY: Record<string, string> = { starttls: "STARTTLS", tls: "TLS", none: "None" };

function ReceiverDialog({ old, taken, onClose }: Closable & { old?: Receiver; taken: string[] }) {
  const [channel, setChannel] = useState(old?.channel ?? "email");
  function save({ text }: Fields) {
    if (!old && taken.includes(text("name"))) throw new Error("A receiver has that name already.");
    return request("admin/receivers", {
      body: {
        name: old?.name ?? text("name"),
        channel,
        address: text("address").trim(),
        builtIn: text("builtIn") === "yes",
        universe: text("universe").trim() || undefined,
      },
    });
  }
  return (
    <Dialog title={old?.name ?? "New receiver"} action="Save" onSubmit={save} onClose={onClose}>
      {!old && <Input label="Name" name="name" required />}
      <Select
        label="Channel"
        name="channel"
        initial={channel}
        options={Object.entries(CHANNELS)}
        onChange={setChannel}
      />
      <Input
        label={channel === "email" ? "Email address" : "Webhook URL"}
        name="address"
        initial={old?.address}
        required
      />
      <div class="row">
        <Select
          label="Built-in alerts"
          name="builtIn"
          initial={old?.builtIn === false ? "no" : "yes"}
          options={Object.entries({ yes: "Send them", no: "Do not send them" })}
        />
        <Input
          label="Only of universe"
          name="universe"
          initial={old?.universe}
          placeholder="All, and the server's"
        />
      </div>
    </Dialog>
  );
}

function MailDialog({ old, onClose }: Closable & { old: MailServer | null }) {
  const save = ({ text }: Fields) =>
    request("admin/mail-server", {
      method: "PUT",
      body: {
        host: text("host").trim(),
        port: Number(text("port")),
        security: text("security"),
        from: text("from").trim(),
        username: text("username").trim(),
        password: text("password") || undefined,
        authority: text("authority").trim(),
      },
    });
  return (
    <Dialog title="Mail server" action="Save" onSubmit={save} onClose={onClose}>
      <Input label="Host" name="host" initial={old?.host} required />
      <div class="row">
        <Input label="Port" name="port" type="number" initial={old?.port ?? 587} required />
        <Select
          label="Security"
          name="security"
          initial={old?.security}
          options={Object.entries(SECURITY)}
        />
      </div>
      <Input label="From address" name="from" initial={old?.from} required />
      <div class="row">
        <Input label="Username" name="username" initial={old?.username} />
        <Input
          label="Password"
          name="password"
          type="password"
          placeholder={old?.username ? "Unchanged" : ""}
        />
      </div>
      <TextArea
        label="Certificate to trust"
        name="authority"
        rows={2}
        initial={old?.authority}
        hint="PEM, only for a server with a private certificate"
      />
    </Dialog>
  );
}

/** The path of a webhook's URL is its secret, so lists leave it out. */
const shownAddress = ({ channel, address }: Receiver) =>
  channel === "email" ? address : `${/^\w+:\/\/(?:[^/]*@)?([^/?]*)/.exec(address)?.[1]}/…`;

export function Delivery({ load }: { load: Loaded<Receivers> }) {
  const dialog = useDialog(load.reload);
  const [tested, setTested] = useState("");
  const mail = load.data?.mail ?? null;
  const taken = load.data?.receivers.map(({ name }) => name) ?? [];

  const edit = (old?: Receiver) =>
    dialog.open((props) => <ReceiverDialog {...props} old={old} taken={taken} />);
  const remove = ({ name }: Receiver) =>
    dialog.confirm("Delete receiver", `“${name}” will get no more alerts.`, () =>
      request(`admin/receivers?${queryOf({ name })}`, { method: "DELETE" }),
    );
  const forgetMail = () =>
    dialog.confirm("Forget mail server", "No more emails can be sent.", () =>
      request("admin/mail-server", { method: "DELETE" }),
    );
  async function test({ name }: Receiver) {
    setTested(`Sending a test to ${name}…`);
    const { problem } = await request<{ problem?: string }>(
      `admin/receivers/test?${queryOf({ name })}`,
      { method: "POST" },
    ).catch((error) => ({ problem: messageOf(error) }));
    setTested(problem ? `The test to ${name} failed: ${problem}` : `${name} accepted the test.`);
  }

  return (
    <Card
      title="Receivers"
      note={mail ? `Email goes through ${mail.host}:${mail.port}` : "Email needs a mail server"}
      actions={
        <>
          {mail && (
            <Button tone="plain risky" onClick={forgetMail}>
              Forget mail server
            </Button>
          )}
          <Button onClick={() => dialog.open((props) => <MailDialog {...props} old={mail} />)}>
            Mail server
          </Button>
          <Button onClick={() => edit()}>New receiver</Button>
        </>
      }
    >
      <Await load={load}>
        {({ receivers }) => (
          <Table
            rows={receivers}
            empty="Alerts reach nobody yet. Add an email address, or a Discord, Slack or plain webhook."
            columns={[
              { title: "Name", cell: ({ name }) => <bdi class="strong">{name}</bdi> },
              { title: "Channel", cell: ({ channel }) => CHANNELS[channel] },
              { title: "Address", cell: shownAddress },
              {
                title: "Built-in alerts",
                cell: ({ builtIn, universe }) =>
                  !builtIn ? "None" : universe ? `Universe ${universe}` : "All",
              },
              {
                title: "",
                align: "end",
                cell: (one) => (
                  <>
                    <Button
                      tone="plain"
                      label={`Send a test to ${one.name}`}
                      onClick={() => test(one)}
                    >
                      Send a test
                    </Button>
                    <Button tone="plain" label={`Edit ${one.name}`} onClick={() => edit(one)}>
                      Edit
                    </Button>
                    <Button
                      tone="plain risky"
                      label={`Delete ${one.name}`}
                      onClick={() => remove(one)}
                    >
                      Delete
                    </Button>
                  </>
                ),
              },
            ]}
          />
        )}
      </Await>
      <output class="outcome">{tested}</output>
      {dialog.shown}
    </Card>
  );
}
