// The web component, as an app would use it: one copied file, under a strict policy.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";

import { MARKUP, ROOT, assertUsable, hasFocus, launch, open, serve } from "./support.js";

const PAGE = `<!doctype html><html lang="en"><title>Shop</title><script type="module" src="/copy.js"></script>
  <main><h1>Shop</h1><clarigate-question></clarigate-question></main>`;
const PENDING = {
  asked_field: "new_date",
  why_blocking: "a rebooking needs a target date",
  on_silence: "the agent halts and changes nothing",
  owner: "requester",
  stop_condition: "no new date within 15 minutes",
};

let browser, app;
before(async () => {
  browser = await launch();
  app = await serve((request, response) => {
    const isPage = request.url === "/";
    response.writeHead(200, { "content-type": `text/${isPage ? "html" : "javascript"}; charset=utf-8`, "content-security-policy": "default-src 'self'" });
    response.end(isPage ? PAGE : readFileSync(`${ROOT}src/console/assets/clarigate-question.js`));
  });
});
after(() => (app.stop(), browser.close()));

async function embedded(t) {
  const page = await open(t, browser, app.url);
  await page.evaluate(() => {
    window.answers = [];
    addEventListener("clarigate-answer", (event) => window.answers.push(event.detail.text));
  });
  const element = page.locator("clarigate-question");
  const show = (question, schema, pending = PENDING) =>
    element.evaluate((node, args) => node.show(...args), [question, { pending, response_schema: schema }]);
  return { page, element, show, answers: () => page.evaluate(() => window.answers.splice(0)) };
}

async function alerts(page) {
  const { nodes } = await (await page.context().newCDPSession(page)).send("Accessibility.getFullAXTree");
  const text = (node) => (node.role?.value === "StaticText"
    ? node.name.value
    : node.childIds.map((id) => text(nodes.find((other) => other.nodeId === id))).join(""));
  const isLive = (node) => node.properties?.some(({ name, value }) => name === "live" && value.value === "assertive");
  return nodes.filter((node) => node.role?.value === "alert" && isLive(node)).map(text);
}

test("each kind of answer has its own input, which has the focus and works by keyboard", async (t) => {
  const { page, show, answers } = await embedded(t);
  const text = { type: "string" };
  const email = { ...text, format: "email" };
  for (const [schema, type, keys, expected] of [
    [text, "text", ["A-1182"], "A-1182"],
    [{ ...text, format: "date" }, "date", ["01152027"], "2027-01-15"],
    [{ anyOf: [{ type: "integer" }, { type: "null" }] }, "number", ["0"], "0"],
    [{ type: "array", items: email }, "email", ["ann@x.io,bo@x.io"], "ann@x.io, bo@x.io"],
    [{ ...text, format: "timezone" }, "text", ["UTC"], "UTC"],
    [{ enum: ["economy", "business"] }, "radio", ["ArrowDown"], "business"],
    [{ type: "array", items: { enum: ["tea", "milk"] } }, "checkbox", ["Space", "Tab", "Space"], "tea, milk"],
    [{ enum: [..."abcdefghi"] }, "select-one", ["ArrowDown", "Tab"], "a"],
    [{ type: "boolean" }, "radio", ["Space"], "Yes"],
    [{ type: "object", properties: { order_number: text, email }, anyOf: [{ required: ["email"] }] }, "text", ["Tab", "ann@x.io"], "email: ann@x.io"],
  ]) {
    await show("Which one?", schema);
    const input = page.locator("input:focus, select:focus");
    assert.equal(await input.evaluate((node) => node.type), type);
    const named = page.getByLabel("Which one?").or(page.getByRole("group", { name: "Which one?" }));
    assert.ok(await named.evaluate((node) => node.matches(":focus-within")), `the question does not name ${type}`);
    await assertUsable(page);
    for (const key of keys) await (/^(Tab|Space|ArrowDown)$/.test(key) ? page.keyboard.press(key) : page.keyboard.type(key));
    await page.keyboard.press("Enter");
    assert.deepEqual(await answers(), [expected]);
  }
});

test("the five keys of pending stand in plain words", async (t) => {
  const { page, show } = await embedded(t);
  await show("When?", {});
  assert.deepEqual(await page.locator("dd").allTextContents(), [
    "New date", "A rebooking needs a target date", "You", "The agent halts and changes nothing", "No new date within 15 minutes",
  ]);
});

test("the halt is announced in words, keeps the text and the focus, and a late answer is sent", async (t) => {
  const { page, show, answers } = await embedded(t);
  await page.clock.install();
  await show("When?", {});
  await page.keyboard.type("next Fri");
  await page.clock.fastForward("14:00");
  assert.deepEqual(await alerts(page), ["", ""], "a live region must be there before its text");
  await page.clock.fastForward("01:01");
  assert.deepEqual(await alerts(page), ["Halted: no new date within 15 minutes. The agent halts and changes nothing. You can still answer.", ""]);
  await assertUsable(page);
  await page.keyboard.type("day\n");
  assert.deepEqual(await answers(), ["next Friday"]);
});

test("a window longer than any timer does not halt at once", async (t) => {
  const { page, show } = await embedded(t);
  await page.clock.install();
  await show("When?", {}, { ...PENDING, stop_condition: "no new date within 40 days" });
  await page.clock.fastForward("01:00");
  assert.deepEqual(await alerts(page), ["", ""]);
});

test("typed text stays with its question, and does not pass to the next", async (t) => {
  const { page, element, show, answers } = await embedded(t);
  const minutes = { type: "integer", exclusiveMinimum: 0 };
  await show("How long?", minutes);
  await page.keyboard.type("0\n");
  assert.deepEqual(await answers(), []);
  assert.match((await alerts(page))[1], /greater than or equal to 1/);
  await page.keyboard.type("5");
  await show("How long?", minutes);
  await element.evaluate((node) => node.parentNode.append(node));
  assert.equal(await page.getByLabel("How long?").inputValue(), "05");

  await show("How many guests?", minutes);
  assert.equal(await element.evaluate((node) => node.draft), "");
  await page.keyboard.type("3");
  await show("When?", { type: "string", format: "date" });
  assert.equal(await element.evaluate((node) => node.draft), "");
  await page.getByRole("button", { name: "Answer in your own words" }).click();
  await page.getByLabel("Answer in your own words").fill("never mind");
  await page.keyboard.press("Enter");
  await element.evaluate((node) => (node.busy = true));
  await page.keyboard.press("Enter");
  assert.deepEqual(await answers(), ["never mind"]);
  assert.equal(await page.getByLabel("Answer in your own words").inputValue(), "never mind");
});

test("a yes to one read-back is not ready for the next", async (t) => {
  const { page, show, answers } = await embedded(t);
  await show("Pay 10?", { type: "boolean" });
  await page.keyboard.press("Space");
  await show("Pay 1000?", { type: "boolean" });
  await page.keyboard.press("Enter");
  assert.deepEqual(await answers(), []);
  assert.ok(await hasFocus(page.getByLabel("Yes")));
});

test("markup stays text", async (t) => {
  const { page, element, show } = await embedded(t);
  await show(MARKUP, { enum: [MARKUP] }, Object.fromEntries(Object.keys(PENDING).map((key) => [key, MARKUP])));
  await element.evaluate((node) => node.halt());
  assert.equal(await page.locator("img, i").count(), 0);
  assert.equal(await page.getByText(MARKUP).count(), 8);
});

test("a reused element does not hold the answer that was sent, and a closed one never halts", async (t) => {
  const { page, element, show, answers } = await embedded(t);
  await page.clock.install();
  await element.evaluate((node) => node.addEventListener("clarigate-halt", () => window.answers.push("halted")));
  const date = { type: "string", format: "date" };
  await show("When?", date);
  await page.getByRole("button", { name: "Answer in your own words" }).click();
  await page.keyboard.type("15 January 2027\n");
  assert.deepEqual(await answers(), ["15 January 2027"]);

  await show("And the second order?", date);
  await page.keyboard.type("02202027\n");
  assert.deepEqual(await answers(), ["2027-02-20"]);

  await show("And the third?", date);
  await page.keyboard.type("03012027");
  await element.evaluate((node) => node.close());
  assert.ok(await page.getByText("And the third?").isHidden());
  await page.clock.fastForward("20:00");
  assert.deepEqual(await answers(), []);

  await show("And the fourth?", date);
  assert.equal(await page.getByLabel("And the fourth?").inputValue(), "");
  await page.clock.fastForward("20:00");
  assert.deepEqual(await answers(), ["halted"]);
});

test("a refused or half-typed value gives way to the person's own words", async (t) => {
  const { page, element, show, answers } = await embedded(t);
  for (const [schema, typed] of [[{ type: "integer", minimum: 1 }, "0"], [{ type: "string", format: "date" }, "01"]]) {
    await show("Which one?", schema);
    await page.keyboard.type(typed);
    await page.getByRole("button", { name: "Answer in your own words" }).click();
    await page.keyboard.type("never mind\n");
    assert.deepEqual(await answers(), ["never mind"]);
    await element.evaluate((node) => node.close());
  }
});

test("an answer carries the typed value of its input", async (t) => {
  const { page, element, show } = await embedded(t);
  await element.evaluate((node) => node.addEventListener("clarigate-answer", (event) => (window.value = event.detail.value)));
  for (const [schema, keys, expected] of [
    [{ type: "number" }, ["7"], 7],
    [{ enum: [1, 2] }, ["ArrowDown"], 2],
    [{ enum: [..."abcdefghi"] }, ["ArrowDown", "Tab"], "a"],
    [{ type: "array", items: { enum: ["tea", "milk"] } }, ["Space"], ["tea"]],
    [{ type: "boolean" }, ["ArrowDown"], false],
    [{ type: "string" }, ["x"], undefined],
  ]) {
    await show("Which one?", schema);
    for (const key of [...keys, "Enter"]) await page.keyboard.press(key);
    assert.deepEqual(await page.evaluate(() => window.value), expected);
  }
});

test("the example in the manual asks, sends the answer, and hands the focus back", async (t) => {
  const [, example] = /```html\n([^]*?)```/.exec(readFileSync(`${ROOT}docs/clients.md`, "utf8"));
  const own = `const chat = async (text) => ((document.title = text), {});
    onReply({ choices: [{ message: { content: "When?" } }], clarigate: { outcome: "ask" } });`;
  const site = await serve((request, response) => {
    const isPage = request.url === "/";
    response.writeHead(200, { "content-type": `text/${isPage ? "html" : "javascript"}; charset=utf-8` });
    response.end(isPage ? example.replace("</script>", `${own}</script>`) : readFileSync(`${ROOT}src/console/assets/clarigate-question.js`));
  });
  t.after(site.stop);
  const page = await open(t, browser, site.url);
  await page.keyboard.type("Friday\n");
  await page.getByText("When?").waitFor({ state: "hidden" });
  assert.equal(await page.title(), "Friday");
  assert.ok(await hasFocus(page.getByLabel("Message")));
});
