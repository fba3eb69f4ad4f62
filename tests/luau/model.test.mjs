import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { build, root } from "../support/server.mjs";

const read = (path) => readFileSync(join(root, path), "utf8");

// Node has no XML parser.
const READ_MODEL = `
import json, sys, xml.etree.ElementTree as tree
def read(item):
    name, source = (property.text for property in item.find("Properties"))
    return [item.get("class"), name, source, sorted(map(read, item.findall("Item")))]
print(json.dumps([read(item) for item in tree.parse(sys.argv[1]).getroot()]))`;

test("the model file holds the module's scripts, as Rojo would lay them out", () => {
  const folder = join("sdk/luau", JSON.parse(read("sdk/luau/default.project.json")).tree.$path);
  const script = (name, file, children) => [
    "ModuleScript",
    name,
    read(join(folder, file)),
    children,
  ];
  const children = readdirSync(join(root, folder))
    .filter((file) => file !== "init.luau")
    .map((file) => script(file.replace(".luau", ""), file, []));
  const model = execFileSync("python3", ["-c", READ_MODEL, join(build, "share/Mayfly.rbxmx")]);
  assert.deepEqual(JSON.parse(model), [script("Mayfly", "init.luau", children)]);
});

test("the Wally package has the project's version", () => {
  const [, version] = /project\(Mayfly VERSION (\S+)/.exec(read("CMakeLists.txt"));
  assert.ok(read("sdk/luau/wally.toml").includes(`version = "${version}"`));
});
