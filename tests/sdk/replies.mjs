import { appendFileSync } from "node:fs";

/** A `fetch` that leaves each reply in $REPLIES, for test_programs.py to check. */
export async function keepingReplies(url, init) {
  const response = await fetch(url, init);
  const reply = [response.headers.get("content-type"), await response.clone().text()];
  appendFileSync(process.env.REPLIES, `${JSON.stringify(reply)}\n`);
  return response;
}
