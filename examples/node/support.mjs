// A support conversation with the official SDK. Only the base URL points at Clarigate.

import { readFileSync } from "node:fs";
import OpenAI from "openai";

/** @typedef {{clarigate?: {pending?: {asked_field: string, why_blocking: string}}}} Governed */

/** @type {OpenAI.ChatCompletionTool[]} */
const TOOLS = JSON.parse(readFileSync(new URL("../tools.json", import.meta.url), "utf8"));
const CUSTOMER = ["Where is my order?", "It is order A-1182.", "Please rebook it.", "15 January 2027"];
/** @type {Record<string, object>} */
const RESULTS = { lookup_order: { status: "packed" }, rebook_order: { status: "rebooked" } };
const MOST_STEPS = 4;

/**
 * The usual tool loop: carry out calls until the model has words for the customer.
 * @param {OpenAI} client
 * @param {string} model
 * @param {OpenAI.ChatCompletionMessageParam[]} messages
 * @returns {Promise<void>}
 */
async function answer(client, model, messages) {
  for (let step = 0; step < MOST_STEPS; step++) {
    /** @type {OpenAI.ChatCompletion & Governed} */
    const reply = await client.chat.completions.create({ model, messages, tools: TOOLS });
    const { message } = reply.choices[0];
    messages.push(message);
    if (!message.tool_calls?.length) {
      console.log(`agent: ${message.content}`);
      // Optional: Clarigate says which field a question is about, and why.
      const pending = reply.clarigate?.pending;
      if (pending) console.log(`  (${pending.asked_field}: ${pending.why_blocking})`);
      return;
    }
    for (const call of message.tool_calls.filter((made) => made.type === "function")) {
      console.log(`call: ${call.function.name} ${call.function.arguments}`);
      const content = JSON.stringify(RESULTS[call.function.name]);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  throw new Error("the model keeps calling tools");
}

const model = process.env.MODEL;
if (!model) throw new Error("set MODEL to the model's name");
const client = new OpenAI({ baseURL: process.env.CLARIGATE_URL ?? "http://127.0.0.1:8787/v1" });
/** @type {OpenAI.ChatCompletionMessageParam[]} */
const messages = [{ role: "system", content: "You are a shop's support agent." }];
for (const line of CUSTOMER) {
  console.log(`customer: ${line}`);
  messages.push({ role: "user", content: line });
  await answer(client, model, messages);
}
