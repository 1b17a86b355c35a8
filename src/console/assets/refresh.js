// Periodic refresh that keeps the reader's focus and open sections.

import { fill } from "./dom.js";
import { cause } from "./format.js";
import { notice } from "./parts.js";

const REFRESH_MS = 15_000;
const FOCUSABLE = "a, button, summary";

/**
 * Runs `refresh` until the page is left, and says in `alert` when it fails.
 * @param {AbortSignal} signal
 * @param {HTMLElement} alert
 * @param {() => Promise<unknown>} refresh
 */
export function keepFresh(signal, alert, refresh) {
  if (signal.aborted) return;
  const stale = (/** @type {unknown} */ error) => fill(alert, notice("bad", `This page is out of date. ${cause(error)}`));
  const timer = setInterval(() => document.hidden || refresh().then(() => fill(alert), stale), REFRESH_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

/**
 * Like `fill`, but the open tables stay open and the focus stays where it was.
 * @param {HTMLElement} parent
 * @param {...Child} children
 */
export function redraw(parent, ...children) {
  const focusable = () => /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(FOCUSABLE)]);
  const name = (/** @type {Element} */ node) => node.getAttribute("href") ?? `${node.closest("section")?.querySelector("h2")?.textContent} ${node.ariaLabel ?? node.textContent}`;
  const open = [...parent.querySelectorAll("details[open] > summary")].map(name);
  const focused = focusable().filter((node) => node === document.activeElement).map(name);
  fill(parent, children);
  for (const summary of parent.querySelectorAll("summary")) summary.parentElement?.toggleAttribute("open", open.includes(name(summary)));
  focusable().find((node) => focused.includes(name(node)))?.focus({ preventScroll: true });
}
