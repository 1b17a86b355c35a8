// The console of `clarigate serve`: a token, keys, an empty ledger and observe mode.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";

import { MARKUP, ROOT, assertUsable, assertUsableEverywhere, clarigate, launch, open, provider, say } from "./support.js";

const CONTRACTS = ["--contracts", `${ROOT}config/contracts`];
const QUESTION = `Which date ${MARKUP}?`;

let browser, model;
before(async () => {
  browser = await launch();
  model = await provider(({ messages }) => (messages.at(-1).role === "tool"
    ? "Done."
    : [["rebook_order", { order_id: "A-1182", new_date: "2040-01-05", customer_note: MARKUP }]]), { question: QUESTION });
});
after(() => (model.stop(), browser.close()));

async function consoleOf(t, args, options) {
  const gateway = await clarigate(["serve", "--upstream", `${model.url}/v1`, ...args], options);
  t.after(gateway.stop);
  return { gateway, page: await open(t, browser, gateway.admin) };
}

test("the token is asked for, and each empty page says what to do", async (t) => {
  const token = "the-admin-token-of-this-test";
  const { page } = await consoleOf(t, ["--admin-token", token]);
  await page.getByLabel("Admin token", { exact: true }).fill("a-wrong-token");
  await page.keyboard.press("Enter");
  await page.getByText("That token was not accepted.").waitFor();
  await assertUsable(page);
  await page.keyboard.type(`${token}\n`);
  for (const [name, text] of [
    ["Overview", "OPENAI_BASE_URL=http://127.0.0.1"],
    ["Stops", "No stops yet"],
    ["Deliveries", "set sample_actions = true under [ledger] and restart"],
    ["Questions", "No questions yet"],
    ["Escalations", "Nothing is waiting"],
    ["Contracts", "--contracts DIR"],
    ["Playground", "Paste your app's tools"],
  ]) {
    await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
    await page.getByText(text).waitFor();
    await assertUsable(page);
  }
});

test("a refused key keeps the message, and a model's markup stays text", async (t) => {
  const key = "the-key-of-the-shop-in-this-test";
  const files = { "gateway.toml": "[[key]]\nname = 'shop'\nsecret_env = 'SHOP_KEY'" };
  const { page } = await consoleOf(t, [...CONTRACTS, "--config", "gateway.toml"], { files, env: { SHOP_KEY: key } });
  await page.getByRole("link", { name: "Playground", exact: true }).click();
  await page.getByLabel("Model", { exact: true }).fill("m");
  await page.getByLabel("Message", { exact: true }).fill("Rebook order A-1182.");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("This gateway needs an API key").waitFor();
  await assertUsableEverywhere(page);
  await page.getByLabel("Gateway key").fill(key);
  await page.getByLabel("Message", { exact: true }).press("Enter");
  await page.getByLabel(QUESTION).waitFor();
  await page.locator(".panel").getByText(MARKUP).waitFor();
  assert.equal(await page.locator("main :is(img, i)").count(), 0);
  assert.ok(!(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, location.href]))).includes(key));
});

test("observe mode says what would have happened", async (t) => {
  const { page } = await consoleOf(t, [...CONTRACTS, "--mode", "observe"]);
  await page.getByRole("link", { name: "Playground", exact: true }).click();
  await page.getByLabel("Model", { exact: true }).fill("m");
  await say(page, "Rebook order A-1182.");
  assert.match(await page.locator(".turn").first().innerText(), /The app gets the call[^]*Would be held back[^]*The conversation holds no value of that kind/);
  await page.getByRole("link", { name: "Overview" }).click();
  await page.getByText("turns ran in observe mode").waitFor();
});

test("an unknown record and a gateway that has gone are said in words", async (t) => {
  const { page, gateway } = await consoleOf(t, []);
  await page.goto(`${gateway.admin}/#/questions/ask_0`);
  await page.getByText("This page could not be loaded").waitFor();
  await gateway.stop();
  await page.getByRole("button", { name: "Try again" }).click();
  await page.getByText("The gateway does not answer").waitFor();
});
