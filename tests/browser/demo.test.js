// The console of `clarigate demo`.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { MARKUP, assertUsableEverywhere, chat, clarigate, go, hasFocus, launch, open, say, tabTo, tile } from "./support.js";

let browser, demo;
before(async () => ([browser, demo] = await Promise.all([launch(), clarigate(["demo"])])));
after(() => Promise.all([browser.close(), demo.stop()]));

test("a meeting is booked by keyboard alone, and each value stands beside its words", async (t) => {
  const page = await open(t, browser, demo.admin);
  await page.getByText("The model is scripted").waitFor();
  await assertUsableEverywhere(page);
  await tabTo(page, page.getByRole("button", { name: "Book a meeting." }));
  await page.keyboard.press("Enter");
  for (const [question, answer] of [["Who should I invite?", "ann@x.io"], ["How many minutes", "45"], ["Which time zone", "Europe/Berlin"]]) {
    await page.getByLabel(question).waitFor();
    assert.ok(await hasFocus(page.getByLabel(question)), question);
    if (answer === "45") {
      assert.doesNotMatch(await page.locator("clarigate-question dl").innerText(), /duration.min/i);
      await assertUsableEverywhere(page);
    }
    await page.keyboard.type(`${answer}\n`);
  }
  const delivered = page.locator(".panel", { hasText: "Delivered" });
  await delivered.waitFor();
  assert.match((await delivered.locator("mark").allTextContents()).join(" "), /^ann@x\.io 45 (Europe\/)?Berlin$/);
  assert.match(await delivered.innerText(), /topic\s+"Catch-up"\s+Assumed/);
  assert.match(await page.locator(".panel", { hasText: "Held back" }).first().innerText(), /john\.doe@acme\.com"\s+Nobody gave it/);
  assert.ok(await hasFocus(page.getByLabel("Message", { exact: true })));
  await assertUsableEverywhere(page);
});

test("an escalation is answered and noted, and the conversation then completes", async (t) => {
  const page = await open(t, browser, demo.admin);
  for (const text of [`Rebook order A-1182. ${MARKUP}`, "blorp", "blorp"]) await say(page, text);
  await page.getByRole("link", { name: "Answer the escalation" }).click();
  await page.getByLabel("Note", { exact: true }).fill(MARKUP);
  await page.getByLabel("Or give another value").fill("2040-01-15");
  await page.getByRole("button", { name: "Send the answer" }).click();
  await page.getByText("The answer is ready").waitFor();
  await page.getByRole("button", { name: "Add the note" }).click();
  await page.locator(".notes").getByText(MARKUP).waitFor();
  assert.match(await page.locator(".timeline").innerText(), /Handed to a person[^]*An answer came/);
  assert.equal(await page.locator("main :is(img, i)").count(), 0);
  await assertUsableEverywhere(page);

  await go(page, "Playground");
  await say(page, "Go on, please.");
  assert.match(await page.locator(".panel.good").innerText(), /Delivered[^]*2040-01-15[^]*the escalation's answer/);
  assert.equal(await page.locator("main :is(img, i)").count(), 0);
});

test("typed text outlives another page, a failed turn and a new conversation", async (t) => {
  const page = await open(t, browser, demo.admin);
  await say(page, "Where is my order?");
  await page.keyboard.type("NVT-20");
  await go(page, "Contracts");
  await go(page, "Playground");
  await page.context().setOffline(true);
  await page.getByLabel("Order number", { exact: true }).press("Enter");
  await page.getByRole("alert").getByText("The gateway does not answer").waitFor();
  assert.equal(await page.getByLabel("Order number", { exact: true }).inputValue(), "NVT-20");
  await page.getByRole("button", { name: "New conversation" }).click();
  assert.equal(await page.getByLabel("Message", { exact: true }).inputValue(), "order number: NVT-20");
});

test("the overview, the lists and the contracts show what the gate did", async (t) => {
  const page = await open(t, browser, `${demo.admin}/#/overview`);
  await page.getByRole("img", { name: "Turns by outcome" }).waitFor();
  const { calls } = await (await fetch(`${demo.admin}/api/measures`)).json();
  assert.ok(calls.delivered > 0);
  assert.equal(parseInt(await tile(page, "Calls delivered")), calls.delivered);
  await assertUsableEverywhere(page);

  await page.locator(".ranking").getByRole("link", { name: "new_date" }).click();
  await page.getByLabel("Session").fill("tour");
  await page.keyboard.press("Enter");
  await page.getByText("1 question", { exact: true }).waitFor();
  await assertUsableEverywhere(page);
  await page.reload();
  await page.getByRole("link", { name: "New date" }).click();
  assert.match(await page.locator(".timeline").innerText(), /was asked[^]*held the value[^]*was delivered/);

  await go(page, "Contracts");
  assert.match(await page.locator("section", { hasText: "rebook_order" }).innerText(), /Approved by\s+support lead\s+Reversible until\s+dispatch/);
  await assertUsableEverywhere(page);
});

test("a long list comes a page at a time, and an escalation with no session can only be closed", async (t) => {
  const tools = (await (await fetch(`${demo.admin}/api/console/playground`)).json()).tools;
  const send = (texts, session) => chat(demo, texts, { tools, session });
  for (let n = 0; n < 52; n++) await send(["Book 5 minutes with ann@x.io."], `paged-${n}`);
  const page = await open(t, browser, `${demo.admin}/#/questions?field=timezone&state=waiting`);
  await page.getByRole("button", { name: "Show more" }).click();
  await page.getByText("52 questions", { exact: true }).waitFor();
  assert.ok(await hasFocus(page.locator("tbody a").nth(50)));

  const texts = ["Rebook order B-7001."];
  let reply = await send(texts);
  for (let asks = 0; asks < 2; asks++) {
    texts.push(reply.choices[0].message.content, "blorp");
    reply = await send(texts);
  }
  await page.goto(`${demo.admin}/#/escalations/${reply.clarigate.id}`);
  await page.getByText("no answer can reach it").waitFor();
  await page.locator(".said").getByText("Rebook order B-7001.").waitFor();
  await page.getByText("Close without an answer").click();
  await page.getByRole("button", { name: "Close the escalation" }).click();
  await page.locator(".heading").getByText("Cancelled").waitFor();
});

test("the chosen theme outlives a reload", async (t) => {
  const page = await open(t, browser, demo.admin, { colorScheme: "light" });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.getByRole("button", { name: "Switch between light and dark" }).click();
  await page.reload();
  assert.notEqual(await background(), light);
});
