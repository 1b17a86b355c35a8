// Helpers for the browser tests: they start the binary, a mock provider and Chromium, and check pages.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const ROOT = fileURLToPath(new URL("../../", import.meta.url));
export const DESKTOP = { width: 1280, height: 800 };
export const PHONE = { width: 360, height: 740 };
export const MARKUP = "<img src=x onerror=alert(1)><i>hi</i>";

export const BINARY = process.env.CLARIGATE_BINARY ?? join(ROOT, "target/debug/clarigate");

export function launch() {
  const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** Runs `clarigate` on free ports, in a folder of its own that holds `files`. */
export async function clarigate(args, { files = {}, env = {} } = {}) {
  // A claim waits for the disk, which a build beside these tests can stall for longer than it may wait.
  const cwd = mkdtempSync(join(existsSync("/dev/shm") ? "/dev/shm" : tmpdir(), "clarigate-"));
  const write = (name, text) => {
    mkdirSync(dirname(join(cwd, name)), { recursive: true });
    writeFileSync(join(cwd, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  const addresses = ["--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"];
  const child = spawn(BINARY, [...args, ...addresses], { cwd, env, stdio: ["ignore", "ignore", "pipe"] });
  const ended = once(child, "close").finally(() => rmSync(cwd, { recursive: true }));
  const stop = () => (child.kill("SIGKILL"), ended);
  const log = [];
  return new Promise((resolve, reject) => {
    createInterface(child.stderr).on("line", (line) => {
      log.push(line);
      const [proxy, admin] = line.match(/http:\/\/127\.0\.0\.1:\d+/g) ?? [];
      if (line.includes("base_url")) resolve({ proxy, admin, cwd, write, stop });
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

/** The call with which a model answers the gate's own forced request, if this is one. It admits every guess. */
function forcedCall({ tools = [] }, { question, look }) {
  const { name, parameters } = tools.length === 1 ? tools[0].function : {};
  if (name === "clarify") return [name, { field: parameters.properties.field.enum[0], question }];
  if (name !== "cite") return undefined;
  const fields = parameters.properties.values.items.properties.field.enum ?? [];
  return [name, look ?? { values: fields.map((field) => ({ field, how: "guessed" })), question }];
}

/**
 * A mock provider. `decide` gets each request, and gives a text, a list of calls `[name, arguments]`,
 * or `{status, body}` for a reply of any other shape. The model asks `own.question` when it must, and
 * answers a second look with `own.look` if there is one.
 */
export const provider = (decide, own = {}) => serve(async (request, response) => {
  const body = await json(request);
  const forced = forcedCall(body, own);
  const reply = forced ? [forced] : await decide(body);
  response.writeHead(reply.status ?? 200, { "content-type": "application/json" });
  response.end(JSON.stringify(reply.body ?? completion(reply)));
});

function completion(reply) {
  const text = (values) => (typeof values === "string" ? values : JSON.stringify(values));
  const call = ([name, values]) => ({ id: `call_${randomUUID()}`, type: "function", function: { name, arguments: text(values) } });
  const [message, reason] = Array.isArray(reply) ? [{ content: null, tool_calls: reply.map(call) }, "tool_calls"] : [{ content: reply }, "stop"];
  const choices = [{ index: 0, finish_reason: reason, message: { role: "assistant", ...message } }];
  return { id: "1", object: "chat.completion", created: 1, model: "m", choices, usage: { prompt_tokens: 900, completion_tokens: 100, total_tokens: 1000 } };
}

/** A gateway in front of a mock model that gives `model.reply`, and a page with its console. All end with the test. */
export async function mockedConsole(t, browser, files, env) {
  const model = { reply: "Hello." };
  const upstream = await provider((request) => (typeof model.reply === "function" ? model.reply(request) : model.reply), model);
  t.after(upstream.stop);
  const args = ["serve", "--upstream", `${upstream.url}/v1`, "--config", "gateway.toml"];
  const gateway = await clarigate(args, { files: { "gateway.toml": "", ...files }, env });
  t.after(gateway.stop);
  return { model, gateway, page: await open(t, browser, gateway.admin) };
}

/** A tool whose properties are all required. A property is a schema, or the name of a type. */
export function tool(name, properties) {
  const schemas = Object.entries(properties).map(([field, type]) => [field, typeof type === "string" ? { type } : type]);
  return { type: "function", function: { name, parameters: { type: "object", properties: Object.fromEntries(schemas), required: Object.keys(properties) } } };
}

/** Sends a turn as a client would. `texts` are the person's and the assistant's in turn. */
export async function chat({ proxy }, texts, { tools, session, key, model = "m" } = {}) {
  const messages = texts.map((content, at) => ({ role: at % 2 ? "assistant" : "user", content }));
  const headers = { "content-type": "application/json", ...(session && { "x-clarigate-session": session }), ...(key && { authorization: `Bearer ${key}` }) };
  const response = await fetch(`${proxy}/v1/chat/completions`, { method: "POST", headers, body: JSON.stringify({ model, tools, messages }) });
  return response.json();
}

/** Polls a route of the admin API until its reply passes `isReady`. */
export async function waitForApi({ admin }, path, isReady) {
  for (const deadline = Date.now() + 20_000; ; await setTimeout(50)) {
    const reply = await (await fetch(`${admin}/api/${path}`)).json();
    if (isReady(reply)) return reply;
    assert.ok(Date.now() < deadline, `${path} stays at ${JSON.stringify(reply)}`);
  }
}

export async function post({ admin }, path, body) {
  const response = await fetch(`${admin}/api/${path}`, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) });
  assert.ok(response.ok, await response.text());
}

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
  // A page that is being left is dimmed, which would fail the check of contrast.
  await page.locator("body:not(:has(dialog)) main[aria-busy]").waitFor({ state: "detached" });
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

/** Opens a page from the navigation. */
export async function go(page, name) {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { level: 1, name }).waitFor();
}

/** Sends a message in the playground, and waits until the model has nothing more to do. */
export async function say(page, text) {
  const turns = await page.locator(".behind").count();
  await page.getByLabel("Message", { exact: true }).fill(text);
  await page.keyboard.press("Enter");
  await page.locator(".behind").nth(turns).waitFor();
  await page.locator(".waiting").waitFor({ state: "detached" });
}

export const tile = (page, name) => page.locator(".tile", { hasText: name }).locator("dd").innerText();
