// Anthropic's TypeScript SDK, unchanged, through the gateway. test_programs.py runs this file with
// a native and a chat-only provider, and checks every reply that it leaves in $REPLIES.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { keepingReplies } from "./replies.mjs";

const tools = JSON.parse(readFileSync(new URL("../../examples/tools.json", import.meta.url))).map(
  ({ function: { parameters, ...tool } }) => ({ ...tool, input_schema: parameters }),
);
const QUESTION = "Which new date is it?";
const user = (content) => ({ role: "user", content });
const echoed = ({ role, content }) => ({ role, content });
const texts = ({ content }) => content.map((block) => block.text);
const PARTIAL = user("Rebook order A-1182");

assert.ok(process.env.CLARIGATE_URL, "run .ci/steps/sdk, which starts the gateway");
const options = { apiKey: "sk-test", maxRetries: 0, fetch: keepingReplies };
const client = new Anthropic({ baseURL: process.env.CLARIGATE_URL, ...options });

for (const streams of [false, true]) {
  const way = streams ? "streamed" : "whole";

  /** One turn's message and its `clarigate` object. */
  const send = async (model, messages, more = {}) => {
    const request = { model, messages, tools, max_tokens: 256, system: "Help.", ...more };
    if (!streams) {
      const reply = await client.messages.create(request);
      return [reply, reply.clarigate];
    }
    let report;
    const stream = client.messages.stream(request).on("streamEvent", (event) => {
      if (event.type === "message_delta") report = event.clarigate;
    });
    return [await stream.finalMessage(), report];
  };

  test(`${way}: ask, answer and deliver with the history echoed`, async () => {
    const [asked, asking] = await send("guess", [PARTIAL]);
    assert.deepEqual([texts(asked), asked.stop_reason], [[QUESTION], "end_turn"]);
    assert.equal(asking.pending.asked_field, "new_date");
    assert.deepEqual([asked.usage.input_tokens, asked.usage.output_tokens], [20, 10]);

    const messages = [PARTIAL, echoed(asked), user("2027-01-15")];
    const [called, delivery] = await send("guess", messages);
    const [call, ...others] = called.content;
    assert.deepEqual([call.input, others], [{ order_id: "A-1182", new_date: "2027-01-15" }, []]);
    assert.deepEqual([called.stop_reason, delivery.outcome], ["tool_use", "deliver"]);

    const result = { type: "tool_result", tool_use_id: call.id, content: "rebooked" };
    const [done] = await send("guess", [...messages, echoed(called), user([result])]);
    assert.deepEqual(texts(done), ["Done."]);
  });

  test(`${way}: echoed questions are counted until a person takes over`, async () => {
    const [messages, outcomes] = [[PARTIAL], []];
    for (const nonsense of ["qwzx", "zxqw", "xqzw"]) {
      const [reply, report] = await send("preamble", messages);
      messages.push(echoed(reply), user(nonsense));
      outcomes.push(report.outcome);
    }
    assert.deepEqual(outcomes, ["ask", "ask", "escalate"]);
  });

  test(`${way}: a forced tool gets the question as a 422`, async () => {
    await assert.rejects(send("guess", [PARTIAL], { tool_choice: { type: "any" } }), (thrown) => {
      assert.ok(thrown instanceof Anthropic.UnprocessableEntityError, thrown);
      const { code, message, clarigate } = thrown.error.error;
      assert.deepEqual([code, message, clarigate.outcome], ["clarification_required", QUESTION, "ask"]);
      return true;
    });
  });

  test(`${way}: the provider's error has Anthropic's shape`, async () => {
    await assert.rejects(send("limited", [PARTIAL]), (thrown) => {
      assert.ok(thrown instanceof Anthropic.RateLimitError, thrown);
      const { type, message } = thrown.error.error;
      assert.deepEqual([type, message], ["rate_limit_error", "Slow down."]);
      return true;
    });
  });
}

test("tokens are counted", async () => {
  const counted = await client.messages.countTokens({ model: "guess", messages: [PARTIAL], tools });
  assert.ok(counted.input_tokens > 50);
});
