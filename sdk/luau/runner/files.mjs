// Scripts on disk, named as Rojo names them: `a.luau` and `a/init.luau` are both the script `a`.
import { readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";

const ENDINGS = [".luau", ".lua", "/init.luau", "/init.lua"];

/** @param {string} path */
function stat(path) {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** @param {string} path */
export const isFile = (path) => stat(path)?.isFile() ?? false;

/** @param {string} stem */
const scriptAt = (stem) => ENDINGS.map((ending) => stem + ending).find(isFile);

/** @param {string} path */
export const readSource = (path) => new TextDecoder().decode(readFileSync(path));

/**
 * The file that `require(name)` means in the file `from`.
 * @param {string} from
 * @param {string} name
 */
export function findModule(from, name) {
  const folder = dirname(from);
  if (name.startsWith("@self/")) return scriptAt(join(folder, name.slice("@self/".length)));
  if (!/^\.\.?\//.test(name)) return undefined;
  const standsForFolder = /^init\.luau?$/.test(basename(from));
  return scriptAt(resolve(standsForFolder ? dirname(folder) : folder, name));
}

/**
 * The script, or else the folder, of that name.
 * @param {string} folder
 * @param {string} name
 */
export function findChild(folder, name) {
  const path = join(folder, name);
  return scriptAt(path) ?? (stat(path)?.isDirectory() ? path : undefined);
}
