// The buttons and keys with which a call is marked right or wrong, and the way on to the next one.

import { get, post } from "../api.js";
import { h } from "../dom.js";
import { action, notice } from "../parts.js";

export const NOUNS = { stops: "stop", deliveries: "delivery" };
const LABELS = { stops: ["Right to stop", "Wrong to stop"], deliveries: ["Right to deliver", "Should have been held"] };

/** The second click of a double click must not land on a call that nobody has seen. */
const SETTLE_MS = 700;

/**
 * What was done last, for the page after it. `was` is the review that a mark replaced.
 * @type {{id: string, said: string, verdict?: Mark, was?: Mark | null, rest: Child} | undefined}
 * @typedef {"right" | "wrong"} Mark
 */
let latest;

/**
 * @param {Reviewed} of
 * @param {Stop} entry
 * @param {URLSearchParams} query The list's filters, as they stand in the address.
 * @param {Record<string, string>} filters The same, as the admin API takes them.
 */
export function verdicts(of, entry, query, filters) {
  const [noun, before] = [NOUNS[of], latest];
  const alert = h("div", { role: "alert" });
  const address = (/** @type {string} */ id) => `#/${of}/${encodeURIComponent(id)}?${query}`;
  latest = undefined;

  const open = (/** @type {string} */ id) =>
    (id === entry.id ? dispatchEvent(new HashChangeEvent("hashchange")) : (location.hash = address(id)));
  const review = (/** @type {string} */ id, /** @type {Mark | null} */ verdict) => post(`${of}/${encodeURIComponent(id)}/review`, { verdict });

  /** @type {(within: Record<string, string>) => Promise<Stop | undefined>} */
  const unreviewed = async (within) =>
    (await get(of, { ...within, review: "none", limit: "2" })).data.find((/** @type {Stop} */ other) => other.id !== entry.id);

  /** Goes on to the next older call, so that skipped ones come round last. @param {Omit<NonNullable<typeof latest>, "id" | "rest">} done */
  const moveOn = async (done) => {
    const next = await unreviewed({ ...filters, cursor: `${Date.parse(entry.at)}.${entry.id}` }) ?? await unreviewed(filters);
    const elsewhere = !next && await unreviewed({});
    const rest = !next && (elsewhere
      ? [` No other ${noun} within your filters waits for a review, but `, h("a", { href: `#/${of}?review=none` }, "some outside them do"), "."]
      : ` No other ${noun} waits for a review.`);
    latest = { ...done, id: entry.id, rest };
    open((next ?? entry).id);
  };

  // A key that is pressed before the next call is drawn must not act on this one again.
  let isLeaving = false;
  const once = (/** @type {() => Promise<unknown>} */ work) => action(alert, async () => {
    if (isLeaving) return;
    isLeaving = true;
    await work().catch((error) => {
      isLeaving = false;
      throw error;
    });
  });
  const mark = (/** @type {Mark} */ verdict) => once(async () => {
    await review(entry.id, verdict);
    await moveOn({ said: `marked ${verdict}`, verdict, was: entry.review });
  });
  /** @type {Record<string, (event: Event) => unknown>} */
  const keys = { r: mark("right"), w: mark("wrong"), s: once(() => moveOn({ said: "skipped" })) };
  if (before?.verdict) {
    keys.u = once(async () => {
      await review(before.id, before.was ?? null);
      latest = { id: before.id, said: "as it was before your mark", rest: false };
      open(before.id);
    });
  }

  const button = (/** @type {string} */ key, /** @type {string} */ text) => {
    const click = (/** @type {MouseEvent} */ event) => event.detail > 1 || keys[key](event);
    const made = h("button", { click, "aria-keyshortcuts": key, disabled: Boolean(before) }, text, " ", h("kbd", {}, key.toUpperCase()));
    setTimeout(() => (made.disabled = false), SETTLE_MS);
    return made;
  };
  const way = before && before.id !== entry.id
    && [" ", h("a", { href: address(before.id) }, of === "stops" && before.verdict === "wrong" ? "See what would end it" : "Go back to it"), "."];
  return {
    // The keys work only while the focus is on this page, so that they get in nobody's way.
    keydown: (/** @type {KeyboardEvent} */ event) =>
      event.ctrlKey || event.metaKey || event.altKey || event.repeat || keys[event.key.toLowerCase()]?.(event),
    buttons: h("div", { class: "row verdicts" }, button("r", LABELS[of][0]), button("w", LABELS[of][1]), button("s", "Skip"), keys.u && button("u", "Undo")),
    news: [alert, before && notice("good", way ? `The ${noun} before this one is ${before.said}.` : `This ${noun} is ${before.said}.`, before.rest, way)],
  };
}
