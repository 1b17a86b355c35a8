// The advice on a wrong stop. Each test saves what the page shows, and sends the call again.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, chat, go, launch, mockedConsole, tool, waitForApi } from "./support.js";

const tools = ["ship_small", "ship_large"].map((name) => tool(name, { parcel_id: "string", depot_id: "string", route_id: "string" }));
const SOUND = { parcel_id: "P-1001", depot_id: "D-4040", route_id: "R-7007" };

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function depot(t, file, contract) {
  const files = { "gateway.toml": 'contracts = "contracts"\n[ledger]\nstore_cases = true', [`contracts/${file}`]: contract };
  const { model, gateway, page } = await mockedConsole(t, browser, files);
  /** Whether a call with these invented values is a stop. */
  const isStopped = async (invented, name = "ship_small") => {
    const count = async () => (await waitForApi(gateway, "stops", () => true)).data.length;
    const before = await count();
    model.reply = [[name, { ...SOUND, ...invented }]];
    await chat(gateway, ["Ship parcel P-1001 from depot D-4040 on route R-7007."], { tools, session: crypto.randomUUID() });
    return await count() > before;
  };
  const markLatestWrong = async () => {
    await go(page, "Stops");
    await page.locator("tbody a").first().click();
    await page.getByRole("button", { name: "Wrong to stop" }).click();
    await page.locator(".notice", { hasText: "marked wrong" }).waitFor();
    const link = page.getByRole("link", { name: "See what would end it" });
    if (await link.isVisible()) await link.click();
    await page.locator(".remedy").first().waitFor();
  };
  const follow = async () => {
    assert.match(await page.locator(".remedy").innerText(), new RegExp(`Replace all of \\S*${file} with these lines`));
    const [lines, old] = [await page.locator(".remedy pre").textContent(), await waitForApi(gateway, "console/contracts", () => true)];
    gateway.write(`contracts/${file}`, lines);
    await waitForApi(gateway, "console/contracts", (now) => JSON.stringify(now) !== JSON.stringify(old));
    await page.reload();
    await page.getByText("would no longer make this stop").waitFor();
    assert.equal(await page.locator(".remedy").count(), 0);
    return lines;
  };
  return { page, isStopped, markLatestWrong, follow };
}

test("under a contract that sets only the mode, the advice relaxes one field and no other", async (t) => {
  const { isStopped, markLatestWrong, follow } = await depot(t, "ship.toml", '# Ours.\ntask = "ship_small"\nmode = "observe"\n');
  assert.ok(await isStopped({ depot_id: "X-98765" }));
  await markLatestWrong();
  assert.match(await follow(), /^# Ours\.[^]*mode = "observe"/);
  assert.deepEqual([await isStopped({ depot_id: "X-98765" }), await isStopped({ parcel_id: "X-98765" })], [false, true]);
});

test("under a pattern, the effect is that on every tool that it matches", async (t) => {
  const { page, isStopped, markLatestWrong, follow } = await depot(t, "ship.toml", 'task = "ship_*"\nmode = "observe"\n');
  for (const name of ["ship_large", "ship_small"]) assert.ok(await isStopped({ depot_id: "X-98765" }, name));
  await markLatestWrong();
  await page.getByText("Of 2 stored cases of ship_large, ship_small, it ends 1 wrong stop and 1 unreviewed stop, and loses 0 right stops.").waitFor();
  await follow();
  assert.equal(await isStopped({ depot_id: "X-98765" }, "ship_large"), false);
});

test("two wrong fields under a JSON contract get one JSON file", async (t) => {
  const { page, isStopped, markLatestWrong, follow } = await depot(t, "ship.json", JSON.stringify({ task: "ship_small", required: Object.keys(SOUND) }));
  const invented = { depot_id: "X-98765", route_id: "Y-55511" };
  assert.ok(await isStopped(invented));
  await markLatestWrong();
  await assertUsableEverywhere(page);
  assert.deepEqual(JSON.parse(await follow()), { task: "ship_small", required: ["parcel_id"], optional: ["depot_id", "route_id"] });
  assert.equal(await isStopped(invented), false);
});
