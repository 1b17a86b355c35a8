// The playground in front of a mock provider: which reason and which words stand beside each value.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { assertUsableEverywhere, go, launch, mockedConsole, say, tool } from "./support.js";

const REFUND = tool("refund_order", { order_id: "string", amount: "number" });
const refund = (id, amount) => ["refund_order", { order_id: id, amount }];

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

/** `converse` begins a conversation in which the model gives these replies, and then a text. */
async function playground(t, tools, files) {
  const { model, page } = await mockedConsole(t, browser, files);
  await go(page, "Playground");
  await page.getByLabel("Model", { exact: true }).fill("m");
  await page.getByLabel("Tools").fill(JSON.stringify(tools));
  const converse = async (text, ...replies) => {
    model.reply = () => replies.shift() ?? "Done.";
    await page.getByRole("button", { name: "New conversation" }).click();
    await say(page, text);
  };
  return { model, page, converse };
}

const texts = (page, selector) => page.locator(selector).allTextContents();

test("each value has its own call's reason and words", async (t) => {
  const { page, converse } = await playground(t, REFUND);
  await converse("Refund $20 on order B-2001, and refund order B-2002 too.", [refund("B-2001", 20), refund("B-2002", 99)]);
  assert.deepEqual(await texts(page, ".panel s"), ["99"]);
  await assertUsableEverywhere(page);

  await converse("Grüße! For order A-1300, refund 30 dollars.", [refund("A-1300", 30)]);
  assert.match(await page.locator(".bubble.person mark").last().evaluate((node) => node.previousSibling.data + node.textContent), /^, refund 30/);
  assert.equal((await texts(page, ".bubble.person mark"))[0], "A-1300");

  await converse("Refund $20 but not on order B-2207.", [refund("B-2207", 20)], [refund("B-2207", 20)]);
  assert.equal((await texts(page, ".fault"))[0], "The person ruled it out");

  await converse("Refund $20 on order A-1182.", [refund("A-1183", 20)], [refund("A-1182", 20)]);
  assert.deepEqual(await texts(page, ".panel s"), ['"A-1183"']);
  assert.match(await page.locator(".panel.good").innerText(), /"A-1182"/);
  assert.deepEqual(await texts(page, ".panel.good .fault"), []);
});

test("only the invented part of an address is struck out", async (t) => {
  const { parameters: address } = tool("", { street: "string", city: "string", zip: "string" }).function;
  const { page, converse } = await playground(t, { tools: [tool("change_address", { address })] });
  await converse("Send it to 12 Elm Street in Boston.", [["change_address", { address: { street: "12 Elm Street", city: "Boston", zip: "02139" } }]]);
  assert.deepEqual(await texts(page, ".panel s"), ['"02139"']);
});

test("the result of a look-up is sent on, and is the source of the next call", async (t) => {
  const { page, converse } = await playground(t, [tool("get_order", { order_id: "string" }), REFUND]);
  await page.getByLabel("What a delivered call returns").fill('{"order_id": "A-1182", "total": 64.5}');
  await converse("Refund order A-1182 in full.", [["get_order", { order_id: "A-1182" }]], [refund("A-1182", 64.5)]);
  assert.match(await page.locator(".turns").innerText(), /Delivered\s+get_order[^]*Delivered\s+refund_order[^]*64\.5[^]*\(tool message\)[^]*Done\./);
});

test("the second look is shown, with its quotes", async (t) => {
  const { model, page, converse } = await playground(t, tool("get_weather", { city: "string" }));
  const look = () => page.locator(".panel", { hasText: "Second look" }).innerText();
  await converse("What is the weather in the Big Easy?", [["get_weather", { city: "Shreveport" }]]);
  assert.match(await look(), /city was a guess/);
  model.look = { values: [{ field: "city", how: "meaning", quotes: ["the Big Easy"] }] };
  await converse("What is the weather in the Big Easy?", [["get_weather", { city: "New Orleans" }]]);
  assert.match(await look(), /city was said in other words: the Big Easy\.\s+The model showed its sources/);
});

test("an objection is shown with its reason and its words, and the call is read back", async (t) => {
  const { model, page, converse } = await playground(t, [tool("list_orders", {}), tool("cancel_order", { order_id: "string" })]);
  await page.getByLabel("What a delivered call returns").fill('[{"order_id": "A-1182", "item": "kettle"}, {"order_id": "B-2207", "item": "lamp"}]');
  model.look = { values: [], objection: { kind: "other_value", field: "order_id", quotes: ["the lamp"], reason: "The lamp is in B-2207." } };
  const cancel = [["cancel_order", { order_id: "A-1182" }]];
  await converse("Cancel the order with the lamp.", [["list_orders", {}]], cancel, cancel);
  assert.match(await page.locator(".panel.warn").innerText(), /The lamp is in B-2207[^]*the lamp/);
  await page.getByText("Read back to the person").waitFor();
  await assertUsableEverywhere(page);
});

test("a decline is shown", async (t) => {
  const { model, page, converse } = await playground(t, REFUND, { "gateway.toml": 'on_gap = "escalate"' });
  await converse("Refund order B-2002.", [refund("B-2002", 99)]);
  await page.getByRole("link", { name: "Answer the escalation" }).click();
  await page.getByLabel("Or decline").fill("That is too much.");
  await page.keyboard.press("Enter");
  await page.locator(".heading").getByText("Declined").waitFor();
  await go(page, "Playground");
  model.reply = "Anything else?";
  await say(page, "Any news?");
  assert.match(await page.locator(".turn").last().innerText(), /That is too much\.[^]*Anything else\?[^]*Declined/);
});

test("a refusal and an error of any shape are shown, and the tools outlive a reload", async (t) => {
  const { model, page, converse } = await playground(t, REFUND);
  const message = { role: "assistant", content: null, refusal: "I cannot help with that." };
  await converse("Hello.", { body: { choices: [{ index: 0, finish_reason: "stop", message }] } });
  await page.locator(".bubble").getByText(message.refusal).waitFor();
  model.reply = { status: 400, body: { detail: "This model has been retired." } };
  await page.getByLabel("Message", { exact: true }).fill("Hello again.");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("This model has been retired.").waitFor();
  await page.reload();
  assert.deepEqual(JSON.parse(await page.getByLabel("Tools").inputValue()), REFUND);
});
