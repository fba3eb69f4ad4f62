import "uplot/dist/uPlot.min.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/content.css";
import "./styles/tables.css";
import { render } from "preact";
import { useState } from "preact/hooks";
import { credentials, request } from "./api";
import { SECOND } from "./format";
import { useLoad } from "./hooks";
import { Shell } from "./shell";
import type { Me } from "./types";
import { Input, useSubmit } from "./ui/forms";
import { Problem } from "./ui/parts";

function SignIn({ problem, onDone }: { problem?: string; onDone: () => void }) {
  const form = useSubmit(async ({ text }) => {
    const key = text("key").trim();
    if (/[^ -~]/.test(key))
      throw new Error("That is not a key: it has characters that no key has.");
    await request("admin/me", { key });
    credentials.set(key);
    onDone();
  });
  return (
    <main class="sign-in">
      <form class="card" onSubmit={form.onSubmit}>
        <img src="icon.svg" alt="" />
        <h1>Sign in to Mayfly</h1>
        <Input
          label="API key"
          name="key"
          type="password"
          hint="The admin key, from admin.key in the data directory, or any key with the observe right."
          required
        />
        <Problem text={form.problem ?? problem} />
        <button type="submit" class="primary" aria-busy={form.busy}>
          Sign in
        </button>
      </form>
    </main>
  );
}

function App() {
  const [signedIn, setSignedIn] = useState(credentials.get() !== null);
  const me = useLoad<Me>(signedIn ? "admin/me" : undefined, 5 * SECOND);
  if (me.data) return <Shell me={me.data} />;
  if (signedIn && !me.error) return null;
  const enter = () => {
    setSignedIn(true);
    me.reload();
  };
  return <SignIn problem={me.error} onDone={enter} />;
}

render(<App />, document.getElementById("app") ?? document.body);
