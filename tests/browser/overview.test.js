// The overview and the frame: health, cost, refreshing, and the state of the config.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, chat, launch, mockedConsole, tile, tool, waitForApi } from "./support.js";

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
