// The overview and the frame: health, cost, refreshing, and the state of the config.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, chat, go, launch, mockedConsole, tile, tool, waitForApi } from "./support.js";

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

test("traffic without tools has a cost, and a provider that refuses is not shown as up", async (t) => {
  const { model, gateway, page } = await mockedConsole(t, browser, { "gateway.toml": '[[price]]\nmodel = "m"\ninput_per_million = 1000\noutput_per_million = 1000' });
  await chat(gateway, ["Hello."]);
  await waitForApi(gateway, "measures", ({ spend }) => spend.length > 0);
  await page.goto(`${gateway.admin}/#/overview?since=1h`);
  assert.match(await page.locator(".card", { hasText: "Tokens and cost" }).innerText(), /Cost\s+1\.00/);
  for (const status of [402, 429]) {
    model.reply = "Hello.";
    await chat(gateway, ["Hello."]);
    await page.reload();
    await page.getByText(/Provider \S+ is up/).waitFor();
    model.reply = { status, body: { error: { message: "Not now." } } };
    await chat(gateway, ["Hello."]);
    await page.reload();
    await page.getByText(/Provider \S+ is failing/).waitFor();
  }
});

test("the page refreshes with a table open, and lists every task, however long its name", async (t) => {
  const { model, gateway, page } = await mockedConsole(t, browser);
  const tools = [..."abcdefghij"].map((letter) => tool(`cancel_${"very_long_".repeat(5)}${letter}`, { order_id: "string" }));
  const turn = async (total) => {
    model.reply = tools.map(({ function: { name } }) => [name, { order_id: "A-1001" }]);
    await chat(gateway, ["Cancel order A-1001."], { tools, session: `s${total}` });
    await waitForApi(gateway, "measures", ({ turns }) => turns.total === total);
  };
  await turn(1);
  await page.clock.install();
  await page.reload();
  assert.match(await tile(page, "Calls delivered"), /^10\s+in 1 turn/);
  await page.getByText("Show the other tasks").click();
  await turn(2);
  await page.clock.fastForward("00:16");
  await page.getByText("in 2 turns").waitFor();
  assert.equal(await page.getByRole("link", { name: "cancel_" }).count(), 10);
  await assertUsableEverywhere(page);
});

test("a refused reload and a task in another mode are shown", async (t) => {
  const contract = 'task = "refund_order"\napproved_by = "finance lead"\nmode = "enforce"';
  const files = { "gateway.toml": 'mode = "observe"\ncontracts = "contracts"', "contracts/refund_order.toml": contract };
  const { gateway, page } = await mockedConsole(t, browser, files);
  await page.getByText("Mixed modes").waitFor();
  await page.getByText("Observing, except for the task refund_order").waitFor();
  await page.clock.install();
  await page.reload();
  await page.getByText("No turns in this span of time").waitFor();
  gateway.write("gateway.toml", 'mode = "obsrve"');
  await waitForApi(gateway, "console/gateway", ({ reload_fault: fault }) => fault !== null);
  await page.clock.fastForward("00:16");
  await page.getByText("The latest reload was refused").waitFor();
  await assertUsableEverywhere(page);
});

test("a provider is not up before its first answer, and a spent budget stands above every page", async (t) => {
  const key = "the-key-of-the-shop-in-this-test";
  const config = '[[key]]\nname = "shop"\nsecret_env = "SHOP_KEY"\nmodels = ["m"]\nbudget = { cost = 0.5, per = "day" }\n'
    + '[[price]]\nmodel = "m"\ninput_per_million = 1000\noutput_per_million = 1000';
  const { gateway, page } = await mockedConsole(t, browser, { "gateway.toml": config }, { SHOP_KEY: key });
  await page.getByText(/Provider \S+ has answered no call yet/).waitFor();
  await chat(gateway, ["Hello."], { key });
  await waitForApi(gateway, "console/gateway", ({ budgets }) => budgets[0].spent > 0);
  for (const name of ["Stops", "Overview"]) {
    await go(page, name);
    await page.getByRole("alert").getByText("The key shop has spent its budget.").waitFor();
  }
  await page.getByText(/Provider \S+ is up/).waitFor();
  await assertUsableEverywhere(page);
});

test("the Contracts page follows a reload", async (t) => {
  const contract = (approver) => `task = "refund_order"\napproved_by = "${approver}"`;
  const { gateway, page } = await mockedConsole(t, browser, { "gateway.toml": 'contracts = "contracts"', "contracts/refund.toml": contract("Ann") });
  await page.clock.install();
  await go(page, "Contracts");
  assert.match(await page.locator("section").innerText(), /Approved by\s+Ann[^]*Other fields\s+checked as inferred/);
  gateway.write("contracts/refund.toml", contract("the finance lead"));
  await waitForApi(gateway, "console/contracts", ({ contracts }) => contracts[0].approved_by !== "Ann");
  await page.clock.fastForward("00:16");
  await page.getByText("the finance lead").waitFor();
});
