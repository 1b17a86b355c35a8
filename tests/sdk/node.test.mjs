// The official Node SDK, unchanged, through the gateway. test_programs.py runs this file, and
// checks every reply that it leaves in $REPLIES.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat } from "openai/helpers/zod";
import { z } from "zod";
import { keepingReplies } from "./replies.mjs";

const TOOLS = JSON.parse(readFileSync(new URL("../../examples/tools.json", import.meta.url)));
const REBOOKING = { order_id: "A-1182", new_date: "2027-01-15" };
const QUESTION = "Which new date is it?";
const user = (content) => ({ role: "user", content });
const PARTIAL = user("Rebook order A-1182");
const WHOLE = user("Rebook order A-1182 for 2027-01-15.");
const parameters = z.object({ order_id: z.string(), new_date: z.string() });

assert.ok(process.env.CLARIGATE_URL, "run .ci/steps/sdk, which starts the gateway");
const options = { baseURL: process.env.CLARIGATE_URL, maxRetries: 0, fetch: keepingReplies };
const { completions } = new OpenAI(options).chat;

function assertAsks({ message, finish_reason }, question = QUESTION) {
  assert.deepEqual([message.content, finish_reason], [question, "stop"]);
  assert.ok(!message.tool_calls?.length && !message.function_call);
}

function argumentsOf({ message }) {
  return JSON.parse((message.function_call ?? message.tool_calls[0].function).arguments);
}

const raises = (kind, code) => (error) => {
  assert.ok(error instanceof kind, error);
  assert.equal(error.code, code);
  return true;
};

for (const stream of [false, true]) {
  const way = stream ? "streamed" : "whole";
  const complete = (model, messages, more = {}) => {
    const request = { model, messages, ...(more.functions ? {} : { tools: TOOLS }), ...more };
    return stream ? completions.stream(request).finalChatCompletion() : completions.create(request);
  };

  test(`${way}: ask, answer and deliver with the history echoed`, async () => {
    const asked = await complete("guess", [PARTIAL]);
    assertAsks(asked.choices[0]);
    assert.equal(asked.clarigate.pending.asked_field, "new_date");
    const messages = [PARTIAL, asked.choices[0].message, user("2027-01-15")];
    const called = await complete("guess", messages);
    assert.deepEqual(argumentsOf(called.choices[0]), REBOOKING);
    assert.equal(called.clarigate.outcome, "deliver");
    const { message } = called.choices[0];
    messages.push(message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "rebooked" });
    assert.equal((await complete("guess", messages)).choices[0].message.content, "Done.");
  });

  test(`${way}: echoed questions are counted until a person takes over`, async () => {
    const [messages, outcomes] = [[PARTIAL], []];
    for (const nonsense of ["qwzx", "zxqw", "xqzw"]) {
      const reply = await complete("preamble", messages);
      messages.push(reply.choices[0].message, user(nonsense));
      outcomes.push(reply.clarigate.outcome);
    }
    assert.deepEqual(outcomes, ["ask", "ask", "escalate"]);
  });

  test(`${way}: runTools stops at the question, and runs the tool once answered`, async () => {
    const ran = [];
    const rebook = (given) => ran.push(given) && "rebooked";
    const tools = [zodFunction({ name: "rebook_order", parameters, function: rebook })];
    const first = completions.runTools({ model: "guess", messages: [PARTIAL], tools, stream });
    assert.equal(await first.finalContent(), QUESTION);
    assert.deepEqual(ran, []);
    const messages = [...first.messages, user("2027-01-15")];
    const second = completions.runTools({ model: "guess", messages, tools, stream });
    assert.equal(await second.finalContent(), "Done.");
    assert.deepEqual(ran, [REBOOKING]);
  });

  test(`${way}: runTools asks through the client's own clarify tool`, async () => {
    const ran = [];
    const tool = (name, shape, result) =>
      zodFunction({ name, parameters: shape, function: (given) => ran.push(given) && result });
    const tools = [
      tool("rebook_order", parameters, "rebooked"),
      tool("clarify", z.object({ field: z.string(), question: z.string() }), "2027-01-15"),
    ];
    const runner = completions.runTools({ model: "guess", messages: [PARTIAL], tools, stream });
    assert.equal(await runner.finalContent(), "Done.");
    assert.deepEqual(ran, [{ field: "new_date", question: QUESTION }, REBOOKING]);
  });

  test(`${way}: a forced tool gets the question as a 422`, async () => {
    const tool_choice = { type: "function", function: { name: "rebook_order" } };
    await assert.rejects(complete("guess", [PARTIAL], { tool_choice }), (error) => {
      assert.equal(error.error.message, QUESTION);
      assert.equal(error.error.clarigate.pending.asked_field, "new_date");
      return raises(OpenAI.UnprocessableEntityError, "clarification_required")(error);
    });
  });

  test(`${way}: faults are the SDK's usual errors`, async () => {
    for (const [model, kind, code] of [
      ["broken", OpenAI.UnprocessableEntityError, "contract_violation"],
      ["cut", OpenAI.InternalServerError, "upstream_error"],
      ["limited", OpenAI.RateLimitError, "slow"],
    ]) {
      await assert.rejects(complete(model, [WHOLE]), raises(kind, code));
    }
  });

  test(`${way}: legacy functions are governed in their own form`, async () => {
    const functions = TOOLS.map((tool) => tool.function);
    assertAsks((await complete("guess", [PARTIAL], { functions })).choices[0]);
    const [called] = (await complete("guess", [WHOLE], { functions })).choices;
    assert.deepEqual([argumentsOf(called), called.finish_reason], [REBOOKING, "function_call"]);
  });

  test(`${way}: each of several choices is judged`, async () => {
    const reply = await complete("mixed", [PARTIAL], { n: 2 });
    assert.equal(reply.choices[0].message.content, "Gladly.");
    assertAsks(reply.choices[1], "What new date should I use?");
    assert.equal(reply.clarigate.outcome, "ask");
    const { choices } = await complete("guess", [WHOLE], { n: 2 });
    assert.deepEqual(choices.map(argumentsOf), [REBOOKING, REBOOKING]);
  });
}

test("parse gives a question, and then typed arguments", async () => {
  const tools = [zodFunction({ name: "rebook_order", parameters })];
  const [asked] = (await completions.parse({ model: "guess", messages: [PARTIAL], tools })).choices;
  assertAsks(asked);
  const messages = [PARTIAL, asked.message, user("2027-01-15")];
  const [called] = (await completions.parse({ model: "guess", messages, tools })).choices;
  assert.deepEqual(called.message.tool_calls[0].function.parsed_arguments, REBOOKING);
});

test("parse with a response format gets JSON or a 422", async () => {
  const request = {
    messages: [PARTIAL],
    tools: [zodFunction({ name: "rebook_order", parameters })],
    response_format: zodResponseFormat(z.object({ status: z.string() }), "status"),
  };
  const reply = await completions.parse({ ...request, model: "json" });
  assert.deepEqual(reply.choices[0].message.parsed, { status: "packed" });
  await assert.rejects(
    completions.parse({ ...request, model: "guess" }),
    raises(OpenAI.UnprocessableEntityError, "clarification_required"),
  );
});

for (const [model, code] of [["cut-late", "upstream_error"], ["broken-late", "contract_violation"]]) {
  test(`${model}: a stream that has begun throws, and holds no call`, async () => {
    const deltas = [];
    const read = async () => {
      const stream = await completions.create({ model, messages: [WHOLE], tools: TOOLS, stream: true });
      for await (const chunk of stream) deltas.push(chunk.choices[0].delta);
    };
    await assert.rejects(read, raises(OpenAI.APIError, code));
    assert.equal(deltas.map((delta) => delta.content ?? "").join(""), "One moment.");
    assert.ok(deltas.every((delta) => !delta.tool_calls));
  });
}
