// The review loop: see the stops, judge them, mend the contract, and keep the cases as tests.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, test } from "node:test";

import { BINARY, DESKTOP, PHONE, ROOT, assertUsableEverywhere, chat, go, launch, mockedConsole, tabTo, tile, tool, waitForApi } from "./support.js";

const tools = [tool("refund_order", { order_id: "string", amount: "number" }), tool("ship_order", { order_id: "string", warehouse_id: "string" })];
const refund = (id, amount) => ["refund_order", { order_id: id, amount }];
const ship = (id) => ["ship_order", { order_id: id, warehouse_id: "WH-7731" }];

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function press(page, locator) {
  await tabTo(page, locator);
  await page.keyboard.press("Enter");
}

async function goByKeyboard(page, name) {
  await tabTo(page, page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }), "Shift+Tab");
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { level: 1, name }).waitFor();
}

test("from an empty start in observe mode, stops are seen, judged, mended and kept by keyboard", async (t) => {
  const config = 'mode = "observe"\ncontracts = "contracts"\n[ledger]\nstore_cases = true';
  const { model, gateway, page } = await mockedConsole(t, browser, { "gateway.toml": config, "contracts/ping.toml": 'task = "ping"\nexempt = true' });
  await page.getByText("No turns in this span of time").waitFor();

  for (const [text, calls] of [
    ["Ship order A-1001.", [ship("A-1001")]],
    ["Ship order A-1002.", [ship("A-1002")]],
    ["Refund $20 on order B-2001, and refund order B-2002 too.", [refund("B-2001", 20), refund("B-2002", 99)]],
    ["Refund $15 on order C-3001 and $35 on order C-3002.", [refund("C-3001", 15), refund("C-3002", 35)]],
  ]) {
    model.reply = calls;
    const reply = await chat(gateway, [text], { tools });
    assert.equal(reply.choices[0].message.tool_calls.length, calls.length, "observe mode holds nothing back");
  }
  await waitForApi(gateway, "measures", ({ turns }) => turns.total === 4);

  // See. Of the two parallel refunds, only the one with the invented amount is a stop.
  await press(page, page.getByRole("link", { name: "Stops", exact: true }));
  await page.getByText("3 stops", { exact: true }).waitFor();
  assert.deepEqual(await page.locator("tbody a").allTextContents(), ["refund_order", "ship_order", "ship_order"]);
  await assertUsableEverywhere(page);
  await press(page, page.getByRole("link", { name: "refund_order" }));
  await page.locator(".bubble").getByText("Refund $20 on order B-2001").waitFor();
  assert.deepEqual(await page.locator(".panel s").allTextContents(), ["99"]);
  assert.deepEqual(await page.locator(".bubble mark").allTextContents(), ["B-2002"]);
  await assertUsableEverywhere(page);

  // Judge. Each key leads on to the next stop that has no review.
  for (const [key, next] of [["r", "Ship order A-1002."], ["w", "Ship order A-1001."], ["w", "No other stop waits for a review."]]) {
    await page.keyboard.press(key);
    await page.locator(".bubble, .notice").getByText(next).waitFor();
  }

  // Mend.
  await page.getByText("Of 2 stored cases, it ends 2 wrong stops and 0 unreviewed stops, and loses 0 right stops.").waitFor();
  await assertUsableEverywhere(page);
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await press(page, page.getByRole("button", { name: "Copy the lines" }));
  await page.getByText("Copied.").waitFor();
  const lines = await page.evaluate(() => navigator.clipboard.readText());

  await goByKeyboard(page, "Overview");
  assert.match(await tile(page, "Calls stopped"), /^3\s+33\.3% right, of 3 reviewed/);
  assert.match(await tile(page, "Calls delivered"), /^3\s+in 4 turns/);
  assert.match(await page.getByRole("row", { name: "refund_order" }).innerText(), /3\s+1\s+1\s+100%/);
  assert.equal(await page.locator(".tile.bad").count(), 0);

  // Keep. The exported cases fail until the copied lines are in the contracts folder.
  await goByKeyboard(page, "Stops");
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, page.getByRole("button", { name: "Export reviewed stops" }))]);
  const file = join(gateway.cwd, download.suggestedFilename());
  await download.saveAs(file);
  assert.deepEqual(readFileSync(file, "utf8").trim().split("\n").map((line) => JSON.parse(line).expect), ["stop", "deliver", "deliver"]);
  const check = () => spawnSync(BINARY, ["eval", "--check", "--contracts", "contracts", file], { cwd: gateway.cwd, env: {}, encoding: "utf8" });
  assert.equal(check().status, 3);
  gateway.write("contracts/ship_order.toml", lines);
  const { status, stdout, stderr } = check();
  assert.equal(status, 0, stdout + stderr);

  await waitForApi(gateway, "console/contracts", ({ contracts }) => contracts.length === 2);
  model.reply = [ship("A-1003")];
  await chat(gateway, ["Ship order A-1003."], { tools });
  assert.equal((await waitForApi(gateway, "measures", ({ turns }) => turns.total === 5)).calls.stops, 3);
});

test("a stop with no stored text names the setting, and filters match a part of a name and outlive Back", async (t) => {
  const { model, gateway, page } = await mockedConsole(t, browser);
  for (const call of [ship("A-1001"), refund("A-1001", 99), ["drop_tables", {}]]) {
    model.reply = [call];
    await chat(gateway, ["See to order A-1001."], { tools });
  }
  await waitForApi(gateway, "measures", ({ turns }) => turns.total === 3);
  await go(page, "Stops");
  await page.getByRole("link", { name: "An undeclared tool" }).first().click();
  await page.getByText("No such tool was offered").waitFor();
  await page.goBack();
  await page.getByLabel("Field").fill("WAREH");
  await page.keyboard.press("Enter");
  await page.getByText("1 stop", { exact: true }).waitFor();
  await page.getByRole("link", { name: "ship_order" }).click();
  await page.getByText("set store_cases = true under [ledger] and restart the gateway").waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /A-1001|WH-7731/);
  await page.keyboard.press("w");
  await page.getByText("To see its effect on stored cases").waitFor();
  await assertUsableEverywhere(page);
  await page.goBack();
  assert.equal(await page.getByLabel("Field").inputValue(), "WAREH");
  await page.getByRole("button", { name: "Export reviewed stops" }).click();
  await page.getByRole("alert").getByText("No reviewed stop within these filters has a stored case yet.").waitFor();
});

/** Stops these calls in observe mode, and opens the latest stop that the filters leave. */
async function stopped(t, calls, { filters = "", earlier = [] } = {}) {
  const { model, gateway, page } = await mockedConsole(t, browser, { "gateway.toml": 'mode = "observe"\n[ledger]\nstore_cases = true' });
  for (const call of calls) {
    model.reply = [call];
    await chat(gateway, [...earlier, `See to order ${call[1].order_id}.`], { tools });
  }
  await page.goto(`${gateway.admin}/#/stops?${filters}`);
  await page.locator("tbody a").first().click();
  const shows = (order) => page.locator(".request").getByText(order).waitFor();
  const reviews = async () => (await waitForApi(gateway, "stops", () => true)).data.map(({ review }) => review);
  return { page, shows, reviews };
}

test("a double click reviews one stop, a skipped stop comes round again, and a mark can be undone", async (t) => {
  const { page, shows, reviews } = await stopped(t, ["A-1001", "A-1002", "A-1003"].map(ship));
  const right = page.getByRole("button", { name: "Right to stop" });
  const { x, y } = await right.boundingBox();
  await page.mouse.click(x + 9, y + 9);
  await shows("A-1002");
  await right.click({ trial: true });
  await page.mouse.move(x + 9, y + 9);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });

  await page.getByRole("button", { name: "Skip" }).click();
  await shows("A-1001");
  await page.keyboard.press("w");
  await shows("A-1002");
  assert.deepEqual(await reviews(), ["right", null, "wrong"]);
  await page.getByRole("button", { name: "Undo" }).click();
  await shows("A-1001");
  assert.deepEqual(await reviews(), ["right", null, null]);
});

test("the last stop within a filter is not taken for the last of all, and the export names the filter", async (t) => {
  const { page } = await stopped(t, [ship("A-1001"), refund("A-1002", 99)], { filters: "task=ship" });
  await page.getByRole("button", { name: "Right to stop" }).click();
  await page.getByText("No other stop within your filters waits for a review, but some outside them do.").waitFor();
  await page.getByRole("link", { name: "some outside them do" }).click();
  await page.getByRole("link", { name: "refund_order" }).click();
  await page.getByRole("button", { name: "Right to stop" }).click();
  await page.getByText("No other stop waits for a review.").waitFor();
  await go(page, "Stops");
  await page.getByRole("button", { name: "Export reviewed stops", exact: true }).click();
  await page.getByText("Exported 2 cases.").waitFor();
  await page.getByLabel("Task").fill("ship");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Export reviewed stops within these filters" }).click();
  await page.getByText("Exported 1 case within these filters.").waitFor();
});

test("the call, the person's words and the buttons are on one screen, after a long conversation too", async (t) => {
  const earlier = Array.from({ length: 40 }, () => "Let us talk about the weather for a while. ".repeat(8));
  const { page, shows } = await stopped(t, [ship("A-1001")], { earlier });
  await shows("A-1001");
  for (const viewport of [DESKTOP, PHONE]) {
    await page.setViewportSize(viewport);
    for (const part of [".verdicts", ".request", ".panel s"]) {
      const { y, height } = await page.locator(part).boundingBox();
      assert.ok(y >= 0 && y + height <= viewport.height, `${part} ends at ${y + height} of ${viewport.height}`);
    }
  }
});

test("a stop and a free-text answer from a ledger of schema 2 still read well", async (t) => {
  const load = "import sqlite3, sys; db = sqlite3.connect(':memory:'); db.executescript(sys.stdin.read()); sys.stdout.buffer.write(db.serialize())";
  const ledger = execFileSync("python3", ["-c", load], { input: readFileSync(`${ROOT}src/ledger/tests/released/sqlite_2.sql`) });
  const { gateway, page } = await mockedConsole(t, browser, { "gateway.toml": '[ledger]\nretention = "36500d"', "clarigate-data/ledger.sqlite": ledger });
  await go(page, "Stops");
  await page.getByRole("link", { name: "book_room" }).click();
  await page.getByText("computed, of an earlier version: it could be worked out from the conversation").waitFor();
  await assertUsableEverywhere(page);
  await page.goto(`${gateway.admin}/#/escalations?state=answered&session=text`);
  await page.getByRole("link", { name: "Amount" }).click();
  await page.getByText("An answer came (150), by desk").waitFor();
});
