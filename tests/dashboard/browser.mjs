import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { chromium } from "playwright-core";
import { until } from "../support/server.mjs";

const axeSource = readFileSync(
  createRequire(import.meta.url).resolve("axe-core/axe.min.js"),
  "utf8",
);

export function launchBrowser() {
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  return chromium.launch({
    executablePath: executablePath.trim(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
}

/**
 * A tab that has signed in. `page.faults` gathers script errors, breaches of the content security
 * policy, and requests to anywhere but the server.
 */
export async function signIn(browser, url, key, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  page.setDefaultTimeout(60_000);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.message));
  page.on("console", (line) => /Policy|Trusted/.test(line.text()) && page.faults.push(line.text()));
  page.on("request", (sent) => sent.url().startsWith(`${url}/`) || page.faults.push(sent.url()));
  const unanswered = new Set();
  page.on("request", (sent) => unanswered.add(sent));
  page.on("requestfinished", (sent) => unanswered.delete(sent));
  page.on("requestfailed", (sent) => unanswered.delete(sent));
  const drawn = () =>
    page.evaluate(async () => {
      for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    });
  page.show = async (route) => {
    await page.evaluate((hash) => {
      location.hash = hash;
    }, `#/${route}`);
    await drawn();
    await page.waitForFunction(() => !document.querySelector(".loading"));
    // Some parts, such as the health and the advice, show nothing until their data has come.
    const asked = [...unanswered];
    await until(() => asked.every((sent) => !unanswered.has(sent)));
    await drawn();
  };
  await page.goto(url);
  await page.getByLabel("API key").fill(key);
  await page.keyboard.press("Enter");
  await page.getByRole("navigation").waitFor();
  return page;
}

export async function assertAccessible(page, where) {
  if (await page.evaluate(() => !window.axe)) await page.evaluate(axeSource);
  const { violations } = await page.evaluate(() =>
    window.axe.run({ preload: false, resultTypes: ["violations"] }),
  );
  const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
  assert.deepEqual(found, [], where);
}
