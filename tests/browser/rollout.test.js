// What a team sees before it enforces: look-ups and actions, second looks, sampled deliveries and readiness.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, chat, go, launch, mockedConsole, post, tile, tool, waitForApi } from "./support.js";

const tools = [tool("get_order", { order_id: "string" }), tool("cancel_order", { order_id: "string" }), tool("move_to", { city: "string" })];
const SAID = "Cancel order A-1001. I am moving to the Big Easy, or to Boston.";
const call = (name, id = "A-1001") => [name, { order_id: id }];

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function observing(t, files = {}) {
  const { model, gateway, page } = await mockedConsole(t, browser, { "gateway.toml": 'mode = "observe"\n[ledger]\nsample_actions = true', ...files });
  const send = async (times, ...calls) => {
    model.reply = calls;
    for (let sent = 0; sent < times; sent++) await chat(gateway, [SAID], { tools, session: crypto.randomUUID() });
  };
  const reviewAll = async (of, verdict) => {
    for (const { id } of (await waitForApi(gateway, `${of}?review=none`, () => true)).data) await post(gateway, `${of}/${id}/review`, { verdict });
  };
  const row = async (name) => {
    await page.goto(`${gateway.admin}/#/overview`);
    await page.reload();
    return (await page.getByRole("row", { name }).innerText()).replace(/\s+/g, " ").trim();
  };
  return { page, send, reviewAll, row };
}

test("look-ups stand apart from actions, and a stop that a second look would decide says so", async (t) => {
  const { page, send, row } = await observing(t);
  await send(1, call("get_order"), call("cancel_order"), call("cancel_order", "Z-99887"));
  await send(1, ["move_to", { city: "New Orleans" }]);
  assert.equal(await row("Look-ups"), "Look-ups 1 0 0 (0%)");
  assert.equal(await row("Actions"), "Actions 1 2 1 (33.4%)");
  await assertUsableEverywhere(page);
  await page.getByRole("link", { name: "1 of the 2 stops" }).click();
  await page.getByText("1 stop", { exact: true }).waitFor();
  await page.getByRole("link", { name: "move_to" }).click();
  await page.getByText("A second look would decide this stop.").waitFor();
  assert.match(await page.locator(".heading").innerText(), /Would be held\s+Action/);
});

test("where modes are mixed, each parallel call counts once", async (t) => {
  const files = { "gateway.toml": 'contracts = "contracts"', "contracts/cancel.toml": 'task = "cancel_order"\nmode = "observe"' };
  const { page, send, row } = await observing(t, files);
  await send(1, call("get_order"), call("cancel_order"), call("cancel_order", "Z-99887"));
  assert.match(await row("cancel_order"), /Too few calls\. 1 1 0 /);
  assert.match(await tile(page, "Calls delivered"), /^2\s+in 1 turn/);
});

test("a task with its checks off is not ready until its deliveries are reviewed, and not after a miss", async (t) => {
  const config = 'mode = "observe"\ncontracts = "contracts"\n[ledger]\nsample_actions = true';
  const contract = 'task = "cancel_order"\noptional = ["order_id"]';
  const { page, send, reviewAll, row } = await observing(t, { "gateway.toml": config, "contracts/cancel.toml": contract });
  await send(50, call("cancel_order", "Z-99887"), call("get_order"));
  assert.match(await row("get_order"), /Ready to enforce/);
  assert.match(await row("cancel_order"), /Not ready: Review its deliveries\. 50 0 /);

  await page.getByRole("link", { name: "Review its deliveries" }).click();
  await page.locator("tbody a").first().waitFor();
  await assertUsableEverywhere(page);
  await page.locator("tbody a").first().click();
  assert.match(await page.locator(".card", { hasText: "latest words" }).innerText(), /Cancel order A-1001[^]*Z-99887/);
  await assertUsableEverywhere(page);
  const missed = page.url();
  await page.getByRole("button", { name: "Should have been held" }).click();
  await page.getByText("The delivery before this one is marked wrong.").waitFor();
  await reviewAll("deliveries", "right");
  assert.match(await row("cancel_order"), /Not ready: [\d.]+% of its calls should have been held\..* 1 of \d+$/);

  await go(page, "Deliveries");
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("button", { name: "Export reviewed deliveries" }).click()]);
  const cases = readFileSync(await download.path(), "utf8").trim().split("\n").map((line) => JSON.parse(line));
  assert.equal(cases.filter(({ expect }) => expect === "stop").length, 1);

  await page.goto(missed);
  await page.getByRole("button", { name: "Right to deliver" }).click();
  await page.getByText("This delivery is marked right.").waitFor();
  assert.match(await row("cancel_order"), /Ready to enforce/);
});

test("a share just over the threshold is neither ready nor shown as meeting it", async (t) => {
  const { send, reviewAll, row } = await observing(t);
  await send(2, call("get_order", "Z-99887"));
  await send(97, call("get_order"));
  await reviewAll("stops", "wrong");
  assert.match(await row("get_order"), /Not ready: 2\.1% of its calls are stopped wrongly/);
  await send(1, call("get_order"));
  assert.match(await row("get_order"), /Ready to enforce/);
});
