// The escalation page: approving, giving another value, declining, and two people answering at once.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, chat, go, launch, mockedConsole, open, tool, waitForApi } from "./support.js";

const CONTRACT = `task = "refund_order"
approved_by = "finance lead"

[[field]]
name = "order_id"
why = "the order cannot be located"
on_silence = "stop"

[[field]]
name = "amount"
why = "a refund needs an approved amount"
on_silence = "stop"
owner = "support lead"
source = ["system"]
constraint = "number > 0"

[[rule]]
check = "args.amount <= 1000"
say = "No refund is over 1000."
`;
const tools = [tool("refund_order", { order_id: "string", amount: "number" })];

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** Escalates a refund of 45, and opens its entry. `turn` goes on with that conversation. */
async function escalated(t, settings = "[escalation]\nshow_arguments = true") {
  const files = { "gateway.toml": `contracts = "contracts"\n${settings}`, "contracts/refund_order.toml": CONTRACT };
  const { model, gateway, page } = await mockedConsole(t, browser, files);
  const texts = [];
  const turn = async (text, amount, order = "A-111") => {
    model.reply = [["refund_order", { order_id: order, amount }]];
    const reply = await chat(gateway, [...texts, text], { tools, session: "customer" });
    assert.ok(reply.choices, JSON.stringify(reply));
    texts.push(text, reply.choices[0].message.content ?? "");
    return { outcome: reply.clarigate.outcome, ...reply.choices[0].message };
  };
  assert.equal((await turn("Refund $45 on order A-111.", 45)).outcome, "escalate");
  await go(page, "Escalations");
  await page.getByRole("link", { name: "Amount" }).click();
  await page.getByRole("heading", { name: "Answer" }).waitFor();
  return { model, gateway, page, turn };
}

async function give(page, author, value) {
  await page.getByLabel("Answering as").fill(author);
  await page.getByRole("spinbutton").fill(value);
  await page.keyboard.press("Enter");
}

test("an approval delivers the proposed value", async (t) => {
  const { page, turn } = await escalated(t);
  assert.match(await page.locator(".panel").innerText(), /order_id\s+"A-111"\s+amount\s+45/);
  await assertUsableEverywhere(page);
  await page.getByRole("button", { name: "Approve 45" }).click();
  await page.getByText("The answer is ready").waitFor();
  assert.equal((await turn("Any news?", 45)).outcome, "deliver");
  await page.reload();
  await page.locator(".heading").getByText("Answer used").waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /needs your answer|If nobody answers/i);
});

test("an answer that no call used is not shown as used", async (t) => {
  const { page, turn } = await escalated(t);
  await give(page, "lead", "30");
  await page.getByText("The answer is ready").waitFor();
  await turn("Never mind.", 30);
  await page.reload();
  await page.getByText("the call did not run. The answer was not used.").waitFor();
});

test("a note leaves the answer that is being typed", async (t) => {
  const { page } = await escalated(t);
  await page.getByRole("spinbutton").fill("30");
  await page.getByLabel("Or decline").fill("Too much");
  await page.getByLabel("Note", { exact: true }).fill("Asked finance.");
  await page.getByRole("button", { name: "Add the note" }).click();
  await page.locator(".notes").getByText("Asked finance.").waitFor();
  assert.deepEqual([await page.getByRole("spinbutton").inputValue(), await page.getByLabel("Or decline").inputValue()], ["30", "Too much"]);
});

test("the queue shows each call's values, and a session's link lists that session alone", async (t) => {
  const { model, gateway, page } = await escalated(t);
  model.reply = [["refund_order", { order_id: "B-222", amount: 70 }]];
  await chat(gateway, ["Refund $70 on order B-222."], { tools, session: "customer-2" });
  await page.getByRole("link", { name: "customer" }).click();
  await page.getByText("1 escalation", { exact: true }).waitFor();
  await go(page, "Escalations");
  await page.getByText("2 escalations", { exact: true }).waitFor();
  assert.deepEqual(await page.locator("tbody .clamp").allTextContents(), ['amount: 70, order_id: "B-222"', 'amount: 45, order_id: "A-111"']);
  await assertUsableEverywhere(page);
});

test("an integer above 2^53 is shown and sent digit for digit", async (t) => {
  const [proposed, given] = ["9007199254740993", "9007199254740995"];
  const contract = 'task = "close_account"\napproved_by = "x"\n[[field]]\nname = "account_id"\nwhy = "w"\non_silence = "stop"\nowner = "lead"\nsource = ["system"]';
  const files = { "gateway.toml": 'contracts = "contracts"\n[escalation]\nshow_arguments = true', "contracts/close.toml": contract };
  const { model, gateway, page } = await mockedConsole(t, browser, files);
  const turn = async (id, ...texts) => {
    model.reply = [["close_account", `{"account_id":${id}}`]];
    const reply = await chat(gateway, ["Close my account.", ...texts], { tools: [tool("close_account", { account_id: "integer" })], session: "s" });
    return reply.choices[0].message;
  };
  const { content } = await turn(proposed);
  await go(page, "Escalations");
  await page.getByText(`account_id: ${proposed}`).waitFor();
  await page.locator("tbody a").click();
  await page.getByRole("button", { name: `Approve ${proposed}` }).waitFor();
  await page.locator(".panel").getByText(proposed).waitFor();
  await give(page, "lead", given);
  await page.getByText(`An answer came (${given})`).waitFor();
  assert.equal((await turn(given, content, "Any news?")).tool_calls[0].function.arguments, `{"account_id":${given}}`);
});

test("another value is checked as it is entered, and only that value is delivered", async (t) => {
  const { page, turn } = await escalated(t);
  await give(page, "lead", "-5");
  await page.getByRole("alert").getByText("greater than").waitFor();
  await give(page, "lead", "5000");
  await page.getByRole("alert").getByText("No refund is over 1000.").waitFor();
  assert.equal(await page.getByText("own words").filter({ visible: true }).count(), 0);
  await give(page, "lead", "30");
  await page.getByText("The answer is ready").waitFor();
  assert.equal((await turn("Any news?", 45)).tool_calls, undefined);
  assert.equal((await turn("And now?", 30)).outcome, "deliver");
});

test("an answer is not good for another order", async (t) => {
  const { page, turn } = await escalated(t);
  await give(page, "lead", "900");
  await page.getByText("The answer is ready").waitFor();
  assert.equal((await turn("Sorry, it is order B-222.", 900, "B-222")).outcome, "escalate");
});

test("the queue refreshes, and follows a switch to another order", async (t) => {
  const { gateway, page, turn } = await escalated(t);
  const first = page.url();
  await page.clock.install();
  await go(page, "Escalations");
  const link = await page.getByRole("link", { name: "Amount" }).getAttribute("href");
  await turn("Forget that one, refund $45 on order B-222.", 45, "B-222");
  await waitForApi(gateway, "escalations", ({ data }) => data.length === 2);
  await page.clock.fastForward("00:16");
  await page.locator(`a[href="${link}"]`).waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Amount" }).click();
  assert.match(await page.locator(".panel").innerText(), /B-222/);
  await page.goto(first);
  await page.locator(".heading").getByText("Cancelled").waitFor();
});

test("a decline ends the matter, and the person is told", async (t) => {
  const { page, turn } = await escalated(t);
  await page.getByLabel("Or decline").fill("45 is too much.");
  await page.keyboard.press("Enter");
  await page.locator(".heading").getByText("Declined").waitFor();
  const reply = await turn("Any news?", 45);
  assert.equal(reply.tool_calls, undefined);
  assert.match(reply.content, /45 is too much\./);
});

test("a stale page can neither overrule nor withdraw a colleague's answer", async (t) => {
  const { page, turn } = await escalated(t);
  const [answering, closing] = [await open(t, browser, page.url()), await open(t, browser, page.url())];
  await closing.getByText("Close without an answer").click();
  await answering.getByRole("spinbutton").waitFor();
  await give(page, "first lead", "20");
  await page.getByText("The answer is ready").waitFor();
  await give(answering, "second lead", "200");
  await closing.getByRole("button", { name: "Close the escalation" }).click();
  for (const stale of [answering, closing]) {
    await stale.getByText("Nothing was changed").waitFor();
    assert.match(await stale.locator(".timeline").innerText(), /An answer came \(20\), by first lead\n.*$/);
  }

  // Once the page shows the first answer, a second one replaces it, and the timeline keeps both.
  await give(answering, "second lead", "25");
  await answering.getByText("The answer is ready").waitFor();
  assert.match(await answering.locator(".timeline").innerText(), /\(20\), by first lead[^]*\(25\), by second lead/);
  assert.equal((await turn("Any news?", 25)).outcome, "deliver");
});

test("the page names the setting that shows the call, and an entry closes when the person calls it off", async (t) => {
  const { gateway, page, turn } = await escalated(t, "");
  await page.getByText("show_arguments = true").waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /A-111/);
  await go(page, "Overview");
  await page.locator(".ranking").getByRole("link", { name: "amount" }).click();
  await page.getByText("1 stop", { exact: true }).waitFor();
  await turn("Never mind.", 45);
  await waitForApi(gateway, "escalations", ({ data }) => data[0].state === "cancelled");
  await go(page, "Escalations");
  await page.getByText("Nothing is waiting").waitFor();
});
