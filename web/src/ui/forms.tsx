import type { ComponentChildren, InputHTMLAttributes, VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../hooks";
import { Button, Problem } from "./parts";

/** What a form's controls hold, by name. */
export type Fields = { text: (name: string) => string; all: (name: string) => string[] };

export function useSubmit(act: (fields: Fields) => unknown) {
  const [state, setState] = useState<{ busy?: boolean; problem?: string }>({});
  async function onSubmit(event: Event & { currentTarget: HTMLFormElement }) {
    event.preventDefault();
    if (state.busy) return;
    const data = new FormData(event.currentTarget);
    setState({ busy: true });
    try {
      await act({
        text: (name) => String(data.get(name) ?? ""),
        all: (name) => data.getAll(name).map(String),
      });
      setState({});
    } catch (error) {
      setState({ problem: messageOf(error) });
    }
  }
  return { ...state, onSubmit };
}

type Labelled = { label: string; name: string; hint?: string };

function Field(props: Omit<Labelled, "name"> & { control: (ids: object) => VNode }) {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{props.label}</label>
      {props.control({ id, "aria-describedby": props.hint && `${id}-hint` })}
      {props.hint && <small id={`${id}-hint`}>{props.hint}</small>}
    </div>
  );
}

type InputProps = Labelled &
  Pick<InputHTMLAttributes, "required" | "placeholder" | "min" | "max" | "step"> & {
    type?: "number" | "password" | "datetime-local";
    initial?: string | number;
  };

export function Input({ label, hint, initial, type, ...rest }: InputProps) {
  const attributes: object = { ...rest, type, defaultValue: initial, autocomplete: "off" };
  return <Field label={label} hint={hint} control={(ids) => <input {...ids} {...attributes} />} />;
}

export function TextArea(props: Labelled & { initial?: string; rows: number; readOnly?: boolean }) {
  const { label, hint, initial, ...rest } = props;
  const control = (ids: object) => (
    <textarea {...ids} {...rest} defaultValue={initial} spellcheck={false} />
  );
  return <Field label={label} hint={hint} control={control} />;
}

type SelectProps = Labelled & {
  options: [value: string, text: string][];
  initial?: string;
  onChange?: (value: string) => void;
};

export function Select({ label, hint, name, options, initial, onChange }: SelectProps) {
  const [value, setValue] = useState(initial ?? options[0]?.[0]);
  const control = (ids: object) => (
    <select
      {...ids}
      name={name}
      value={value}
      onChange={({ currentTarget }) => {
        setValue(currentTarget.value);
        onChange?.(currentTarget.value);
      }}
    >
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
  return <Field label={label} hint={hint} control={control} />;
}

export function Checks(props: Labelled & { options: string[]; initial: string[] }) {
  return (
    <fieldset class="checks">
      <legend>{props.label}</legend>
      {props.options.map((option) => (
        <label key={option}>
          <input
            type="checkbox"
            name={props.name}
            value={option}
            defaultChecked={props.initial.includes(option)}
          />
          {option}
        </label>
      ))}
      {props.hint && <small>{props.hint}</small>}
    </fieldset>
  );
}

type DialogProps = {
  title: string;
  children: ComponentChildren;
  onClose: () => void;
  /** The text of the button that calls `onSubmit`. Without it the dialog only shows something. */
  action?: string;
  danger?: boolean;
  /** If it throws, the dialog stays open and shows why. */
  onSubmit?: (fields: Fields) => unknown;
};

export function Dialog({ title, children, onClose, action, danger, onSubmit }: DialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const form = useSubmit(async (fields) => {
    await onSubmit?.(fields);
    dialog.current?.close();
  });
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <form onSubmit={form.onSubmit}>
        <h2>{title}</h2>
        {children}
        <Problem text={form.problem} />
        <div class="actions">
          <Button onClick={() => dialog.current?.close()}>{action ? "Cancel" : "Close"}</Button>
          {action && (
            <button type="submit" class={danger ? "danger" : "primary"} aria-busy={form.busy}>
              {action}
            </button>
          )}
        </div>
      </form>
    </dialog>
  );
}

export type Closable = { onClose: () => void };

/** One dialog at a time. `closed` runs whenever it closes. */
export function useDialog(closed?: () => void) {
  const [shown, setShown] = useState<VNode | null>(null);
  const onClose = () => {
    setShown(null);
    closed?.();
  };
  const open = (make: (props: Closable) => VNode) => setShown(make({ onClose }));
  const confirm = (action: string, text: ComponentChildren, act: () => Promise<unknown>) =>
    open((props) => (
      <Dialog {...props} title={`${action}?`} action={action} danger onSubmit={act}>
        <p>{text}</p>
      </Dialog>
    ));
  return { shown, open, confirm };
}
