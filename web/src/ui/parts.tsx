import type { ComponentChildren } from "preact";
import type { Place } from "../api";
import { KINDS } from "../format";
import type { Loaded } from "../hooks";
import type { Advice, Structure } from "../types";
import { Icon } from "./icon";

type Parent = { children?: ComponentChildren };

export function PageHead({ title, lead, children }: Parent & { title: string; lead?: string }) {
  return (
    <div class="page-head">
      <div>
        <h1>{title}</h1>
        {lead && <p class="quiet">{lead}</p>}
      </div>
      <div class="actions">{children}</div>
    </div>
  );
}

type CardProps = Parent & {
  title: string;
  note?: string;
  tone?: string;
  actions?: ComponentChildren;
};

export function Card({ title, note, tone = "", actions, children }: CardProps) {
  return (
    <section class={`card ${tone}`} aria-label={title}>
      <div class="card-head">
        <div>
          <h2>{title}</h2>
          {note && <p class="quiet">{note}</p>}
        </div>
        <div class="actions">{actions}</div>
      </div>
      {children}
    </section>
  );
}

export const Badge = ({ tone = "", children }: Parent & { tone?: string }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export const Empty = ({ children }: Parent) => <p class="empty">{children}</p>;

export const Problem = ({ text }: { text?: string }) =>
  text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;

/** Shows what has loaded, under the reason why it may be out of date. */
export function Await<T>(props: { load: Loaded<T>; children: (data: T) => ComponentChildren }) {
  const { data, error } = props.load;
  return (
    <>
      <Problem text={error} />
      {data ? props.children(data) : !error && <p class="empty loading">Loading…</p>}
    </>
  );
}

type ButtonProps = Parent & { tone?: string; label?: string; disabled?: boolean };

export function Button({ tone = "", label, ...rest }: ButtonProps & { onClick: () => void }) {
  return <button type="button" class={tone} aria-label={label} {...rest} />;
}

export function Choice<T extends string>(props: {
  label: string;
  options: Record<T, string>;
  value: string;
  onChange: (value: T) => void;
}) {
  return (
    <fieldset class="choice" aria-label={props.label}>
      {(Object.keys(props.options) as T[]).map((value) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {props.options[value]}
        </button>
      ))}
    </fieldset>
  );
}

export function Meter({ share, tone = "" }: { share: number; tone?: string }) {
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      <span style={{ width: `${Math.min(share || 0, 1) * 100}%` }} />
    </span>
  );
}

type LinkProps = { place: Place; structure: Structure; item?: string };

export function StructureLink({ place, structure, item }: LinkProps) {
  return (
    <a class="structure" href={place.browse(structure, item)}>
      <abbr class={`kind ${structure.kind}`} title={KINDS[structure.kind]}>
        {structure.kind}
      </abbr>
      <bdi>{structure.name}</bdi>
      {item && <bdi class="item">{item}</bdi>}
    </a>
  );
}

export function AdviceList({ place, advice }: { place: Place; advice: Advice[] }) {
  return (
    <ul class="advice">
      {advice.map(({ topic, title, structure, key, finding, remedy }) => (
        <li key={`${topic} ${place.browse(structure, key)}`}>
          <h3>
            <Icon name="advice" />
            {title}
          </h3>
          <StructureLink place={place} structure={structure} item={key} />
          <p>{finding}</p>
          <p class="quiet">{remedy}</p>
        </li>
      ))}
    </ul>
  );
}

export type Column<Row> = {
  title: string;
  cell: (row: Row) => ComponentChildren;
  align?: "end";
};

/** On a narrow screen each row becomes a block, with its cells labelled. */
export function Table<Row>(props: { columns: Column<Row>[]; rows: Row[]; empty: string }) {
  if (props.rows.length === 0) return <Empty>{props.empty}</Empty>;
  return (
    <table>
      <thead>
        <tr>
          {props.columns.map(({ title, align }) => (
            <th key={title} scope="col" class={align}>
              {title || <span class="unseen">Actions</span>}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {props.rows.map((row, index) => (
          <tr key={index}>
            {props.columns.map(({ title, cell, align }) => (
              <td key={title} class={align} data-title={title}>
                {cell(row)}
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
