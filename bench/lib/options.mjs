import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

export const FLAGS = `  --rounds N      rounds of each row (3); a row of CPU time takes twice as many and one more
  --items N       items in the large data sets (1000000); the varied inputs get a tenth
  --seconds S     length of a measuring window (0.3)
  --only REGEX    only the rows whose name matches
  --solo          Mayfly without its peers
  --profile FILE  with --solo: \`perf record\` Mayfly during the last window
  --pause         print Mayfly's pid before each row, and wait for Enter
  --write         put the latest figures of every row into docs/performance.md`;

/** @param {string} message @returns {never} */
export function refuse(message) {
  console.error(`${message}; see scripts/bench --help`);
  process.exit(2);
}

function parse() {
  const text = /** @type {const} */ ({ type: "string" });
  const flag = /** @type {const} */ ({ type: "boolean" });
  try {
    return parseArgs({
      allowPositionals: true,
      options: {
        rounds: text,
        items: text,
        seconds: text,
        only: text,
        profile: text,
        solo: flag,
        pause: flag,
        write: flag,
        help: flag,
      },
    });
  } catch (error) {
    return refuse(/** @type {Error} */ (error).message);
  }
}

const { values, positionals } = parse();

/** @param {"rounds" | "items" | "seconds"} name @param {number} usual @param {number} least */
function number(name, usual, least) {
  const value = Number(values[name] ?? usual);
  return value >= least ? value : refuse(`--${name} must be a number from ${least} on`);
}

export const options = {
  ...values,
  groups: positionals,
  rounds: Math.floor(number("rounds", 3, 1)),
  items: Math.floor(number("items", 1_000_000, 10_000)),
  seconds: number("seconds", 0.3, 0.01),
  only: new RegExp(values.only ?? "", "i"),
};

/** Whether this run follows the method that docs/performance.md describes. */
export const isByTheMethod =
  options.rounds >= 3 &&
  options.items === 1_000_000 &&
  options.seconds >= 0.3 &&
  !options.solo &&
  !options.profile;

/** @param {...string} names @returns {boolean} whether any of these rows is to be measured */
export const wanted = (...names) => names.some((name) => options.only.test(name));

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILD = process.env.MAYFLY_BUILD ?? join(ROOT, "build/release");
export const TOOLS = process.env.MAYFLY_TOOLS ?? join(homedir(), ".cache/mayfly");

/** @param {string} name */
export const program = (name) => join(BUILD, "bin", name);
