import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { binary, mayfly, root, Server, tempDir } from "../support/server.mjs";

const manual = readdirSync(join(root, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", "CONTRIBUTING.md", "examples/README.md"].concat(
  manual.map((name) => `docs/${name}`),
);
const read = (page) => readFileSync(join(root, page), "utf8");
const matches = (text, pattern) => [...text.matchAll(pattern)].map((match) => match[1]);

test("the command reference is what the table gives", async () => {
  assert.equal(read("docs/commands.md"), (await mayfly(["commands"])).stdout);
});

test("every example of the command reference runs", async (t) => {
  const server = await new Server().start();
  t.after(() => server.stop());
  const client = await server.connect();
  const examples = matches(read("docs/commands.md"), /^- Example: `(.*)`$/gm);
  assert.ok(examples.length > 30);
  for (const example of examples) await client.call(...example.split(" "));
});

test("links lead somewhere, and the README leads to every page", () => {
  for (const page of pages) {
    for (const link of matches(read(page), /\]\((?!https?:)([^)\s]+)\)/g)) {
      const [path, anchor] = link.split("#");
      const target = path ? join(dirname(page), path) : page;
      assert.ok(existsSync(join(root, target)), `${page} links to ${link}`);
      if (!anchor) continue;
      const anchors = matches(read(target), /^#+ (.*)$/gm).map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      assert.ok(anchors.includes(anchor), `${page} links to ${link}`);
    }
  }
  for (const name of manual) assert.ok(read("README.md").includes(`(docs/${name})`), name);
});

// The lines of a page's shell examples that talk to a running server. One goes on to the end of its
// single quotes. A comment that is JSON states the output.
const serverLine = /^((?:mayfly (?!serve|demo)|curl )(?:'[^']*'|#.*|.)*)/gm;
for (const page of pages) {
  const lines = matches(read(page), /^```sh\n(.*?)^```/gms)
    .flatMap((block) => matches(block.replaceAll("\\\n", ""), serverLine))
    .filter((line) => !line.includes("example.com"));
  if (lines.length === 0) continue;

  test(`the examples of ${page} run`, async (t) => {
    const server = await new Server().start();
    t.after(() => server.stop());
    const env = { ...server.env, PATH: `${dirname(binary)}:${process.env.PATH}` };
    const options = { cwd: tempDir(), env };
    for (const line of lines) {
      const here = line
        .replace(/(http:\/\/)?(127\.0\.0\.1|localhost):6481/g, server.url)
        .replace(/^curl/, "curl --fail-with-body");
      const { stdout } = await promisify(execFile)("bash", ["-o", "pipefail", "-c", here], options);
      const stated = /\s# ([[{\d].*)$/.exec(line)?.[1];
      if (stated && /^([[{].*[\]}]|\d+)$/.test(stated)) assert.equal(stdout.trim(), stated, line);
    }
  });
}
