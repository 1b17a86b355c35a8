// The real binary, a real Chromium, and checks that every page must pass.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };
export const MARKUP = "<img src=x onerror=alert(1)><i>hi</i>";

const BINARY = process.env.CLARIGATE_BINARY ?? join(ROOT, "target/debug/clarigate");

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Runs `clarigate` on free ports, in a folder of its own that holds `files`. */
export async function clarigate(args, { files = {}, env = {} } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), "clarigate-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const addresses = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"];
  const child = spawn(BINARY, [...args, ...addresses], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close").finally(() => rmSync(cwd, { recursive: true }));
  const stop = () => (child.kill("SIGKILL"), ended);
  const log = [];
  return new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      const [proxy, admin] = line.match(/http:\/\/127\.0\.0\.1:\d+/g) ?? [];
      if (line.includes("base_url")) resolve({ proxy, admin, stop });
    });
    ended.then(() => reject(new Error(`clarigate ended: ${log.join("\n")}`)), reject);
  });
}

export async function serve(handle) {
  const server = createServer(handle).listen(0, "127.0.0.1");
  await once(server, "listening");
  const stop = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** A provider whose model answers each request with the call `[name, arguments]` that `decide` gives. */
export const provider = (decide) => serve(async (request, response) => {
  const [name, values] = decide(await json(request));
  const call = { id: "call_1", type: "function", function: { name, arguments: JSON.stringify(values) } };
  const choice = { index: 0, finish_reason: "tool_calls", message: { role: "assistant", content: null, tool_calls: [call] } };
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ id: "1", object: "chat.completion", created: 1, model: "m", choices: [choice] }));
});

/** A page whose test fails on a script error, a breach of the policy, or a request to another address. */
export async function open(t, browser, url, options = {}) {
  const context = await browser.newContext({ viewport: DESKTOP, locale: "en-US", ...options });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy|Trusted/.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => {
    const asked = new URL(request.url());
    if (asked.protocol !== "data:" && asked.origin !== new URL(url).origin) faults.push(asked.href);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await page.goto(url);
  return page;
}

/** No axe violation, and nothing that scrolls sideways. */
export async function assertUsable(page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const { violations, passes } = await page.evaluate(() => window.axe.run({ preload: false }));
  const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
  assert.deepEqual(found, [], page.url());
  assert.ok(passes.length > 10);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth - innerWidth), 0, `${page.url()} is too wide`);
}

/** The same, on a phone in the dark theme and on a desktop in the light one. */
export async function assertUsableEverywhere(page) {
  for (const [viewport, colorScheme] of [[PHONE, "dark"], [DESKTOP, "light"]]) {
    await page.setViewportSize(viewport);
    await page.emulateMedia({ colorScheme });
    await assertUsable(page);
  }
}

export const hasFocus = (locator) => locator.evaluate((node) => node.matches(":focus"));

export async function tabTo(page, locator, key = "Tab") {
  await locator.waitFor();
  for (let presses = 0; !(await hasFocus(locator)); presses++) {
    assert.ok(presses < 40, `the keyboard never reaches ${locator}`);
    await page.keyboard.press(key);
  }
}

export async function say(page, text) {
  const turns = await page.locator(".behind").count();
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
  await page.locator(".behind").nth(turns).waitFor();
}
