// Talks to $OPENAI_BASE_URL with the AI SDK's defaults, under which it sends no telemetry.
// Usage: node ai-sdk.mjs MODEL stream|whole MESSAGE...
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [model, mode, ...said] = process.argv.slice(2);
const ran = [];
const messages = [];
const options = {
  model: openai(model),
  system: "Help.",
  messages,
  stopWhen: stepCountIs(3),
  tools: {
    rebook_order: tool({
      description: "Move an order to another day.",
      inputSchema: z.object({ order_id: z.string(), new_date: z.string() }),
      execute: async (input) => {
        ran.push(input);
        return "rebooked-ok";
      },
    }),
  },
};

function onError({ error }) {
  console.error(error);
  process.exitCode = 1;
}

for (const content of said) {
  messages.push({ role: "user", content });
  const result =
    mode === "stream" ? streamText({ ...options, onError }) : await generateText(options);
  console.log(JSON.stringify({ text: await result.text, ran }));
  messages.push(...(await result.response).messages);
}
