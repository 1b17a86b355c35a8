// A contract's rules in the console: denials, approvals, and what no rule or contract sees.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { MARKUP, assertUsableEverywhere, chat, go, launch, mockedConsole, say, tool, waitForApi } from "./support.js";

const tools = [tool("refund_order", { order_id: "string", amount: "number" }), tool("execute", { code: "string" })];
const RULE = `small refunds ${MARKUP}`;
const REFUND = `task = "refund_order"
required = ["order_id", "amount"]

[[record]]
name = "order"
tool = "get_order"
where = "call.args.order_id == args.order_id"

[[rule]]
name = "${RULE}"
check = "args.amount <= 500"
say = "That is more than I can refund."
on_fail = "deny"

[[rule]]
check = "args.amount <= 1000 || args.amount <= order.total"

[[rule]]
check = "args.amount <= 100"
on_fail = "escalate"`;

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

async function shop(t, config = "") {
  const files = {
    "gateway.toml": `contracts = "contracts"\n${config}`,
    "contracts/refund.toml": REFUND,
    "contracts/typo.toml": 'task = "cancel_ordre"',
  };
  const { model, gateway, page } = await mockedConsole(t, browser, files);
  const refund = (amount) => {
    model.reply = [["refund_order", { order_id: "A-111", amount }]];
    return chat(gateway, [`Refund ${amount} euros on order A-111.`], { tools, session: `s${amount}` });
  };
  return { model, gateway, page, refund };
}

const card = (page, title) => page.locator(".card", { has: page.getByRole("heading", { name: title, exact: true }) });
const cells = async (row) => (await row.locator("td").allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());

test("a denial is counted under its rule and reviewed, and the gate's blind spots are shown", async (t) => {
  const { model, gateway, page, refund } = await shop(t);
  assert.equal((await refund(900)).clarigate.outcome, "deny");
  assert.equal((await refund(200)).clarigate.outcome, "escalate");
  model.reply = [["execute", { code: "tidy()" }]];
  await chat(gateway, ["Tidy up."], { tools });
  await waitForApi(gateway, "measures", ({ calls }) => calls.unjudged === 1);

  await page.reload();
  const rules = card(page, "Rules of your contracts");
  await page.locator(".legend li", { hasText: /^Denied1$/ }).waitFor();
  assert.deepEqual(await cells(card(page, "Calls that could not be judged").locator("tbody tr")), ["execute", "1"]);
  await assertUsableEverywhere(page);
  await rules.getByRole("link", { name: RULE }).click();
  await page.getByRole("status").getByText("1 stop", { exact: true }).waitFor();
  assert.deepEqual((await cells(page.locator("tbody tr"))).slice(2, 4), [RULE, "Denied"]);
  await page.locator("tbody a").click();
  await page.getByText("The person was told what the rule says").waitFor();
  await page.getByRole("button", { name: "Right to stop" }).click();
  await page.locator(".notice", { hasText: "marked right" }).waitFor();
  await go(page, "Overview");
  assert.deepEqual(await cells(rules.locator("tr", { hasText: RULE })), [`${RULE} refund_order`, "1", "1", "1", "100%"]);

  await go(page, "Escalations");
  await page.getByRole("cell", { name: "A rule wants it approved" }).waitFor();

  await go(page, "Contracts");
  assert.match(await card(page, "cancel_ordre").innerText(), /No recorded call has matched this contract/);
  const contract = await card(page, "refund_order").innerText();
  assert.match(contract, /Calls matched\s+2[^]*The record order is the latest result of get_order[^]*Deny/);
  assert.doesNotMatch(contract, /No recorded call/);
  await assertUsableEverywhere(page);

  model.reply = [["refund_order", { order_id: "A-111", amount: 900 }]];
  await go(page, "Playground");
  await page.getByLabel("Model", { exact: true }).fill("m");
  await page.getByLabel("Tools, as a client would send them").fill(JSON.stringify(tools));
  await say(page, "Refund 900 euros on order A-111.");
  assert.match(await page.locator(".panel.denied").innerText(), /The rule small refunds <img/);
});

test("in observe mode a call goes ahead, and is listed as one that would be denied", async (t) => {
  const { gateway, page, refund } = await shop(t, 'mode = "observe"');
  assert.equal((await refund(900)).choices[0].message.tool_calls.length, 1);
  await waitForApi(gateway, "stops", ({ data }) => data.length === 1);
  await page.reload();
  await page.getByRole("link", { name: "See the 1 denial" }).click();
  await page.getByRole("cell", { name: "Would be denied" }).waitFor();
});
