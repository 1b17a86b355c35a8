// A filtered list that comes a page at a time. Its filters are in the address, so a view can be shared.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { capital, cause, counted } from "../format.js";
import { action, empty, notice, select } from "../parts.js";
import { keepFresh, redraw } from "../refresh.js";

/**
 * @template Entry
 * @typedef {object} List
 * @property {string} name In the address and in the admin API.
 * @property {string} noun For one entry.
 * @property {(query: URLSearchParams) => void} [onFilter] Gets the filters whenever they change.
 * @property {Record<string, [value: string, label: string][]>} menus The first option is the usual one.
 * @property {string[]} texts Filters that match any part of a name.
 * @property {(entries: Entry[]) => Child} rows
 * @property {() => Child} none
 */

/** @type {[string, string][]} */
const SPANS = [["", "Any time"], ["1h", "Last hour"], ["24h", "Last day"], ["7d", "Last week"], ["30d", "Last month"]];

/** @type {Record<string, string>} */
const LABELS = { since: "Time", look: "Second look" };

/** Each list's latest filters, for the way back to it. @type {Map<string, URLSearchParams>} */
const latestQuery = new Map();

/** @param {string} name */
export const backTo = (name) => h("a", { class: "back", href: `#/${name}?${latestQuery.get(name) ?? ""}` }, `← All ${name}`);

/**
 * The filters as the admin API takes them. A name in quotes must match in full.
 * @param {Iterable<[string, FormDataEntryValue]>} chosen
 * @param {string[]} texts
 * @returns {Record<string, string>}
 */
export function parameters(chosen, texts) {
  const pattern = (/** @type {string} */ text) => /^"(.*)"$/.exec(text)?.[1] ?? (text && `*${text}*`);
  return Object.fromEntries([...chosen].map(([name, value]) => [name, texts.includes(name) ? pattern(String(value).trim()) : String(value)]));
}

/**
 * @template Entry
 * @param {List<Entry>} list
 * @param {Route} route
 */
export async function filteredList({ name, noun, texts, rows, none, ...list }, { query, signal }) {
  /** @type {List<Entry>["menus"]} */
  const menus = { ...list.menus, since: SPANS };
  const results = h("div", { class: "stack" });
  const count = h("p", { class: "muted", role: "status" });
  const alert = h("div", { role: "alert" });
  const changed = (/** @type {FormData} */ all) => [...all].filter(([filter, value]) => value !== (menus[filter]?.[0][0] ?? ""));
  let [latest, isPaged] = [0, false];
  /** What was last applied, and not what is being typed. @type {FormData} */
  let applied;

  /** @type {(cursor?: string, earlier?: Entry[]) => Promise<void>} */
  const load = async (cursor = "", earlier = []) => {
    const mine = ++latest;
    /** @type {{data: Entry[], next: string | null}} */
    const { data, next } = await get(name, { ...parameters(applied, texts), cursor });
    if (mine !== latest) return;
    const all = [...earlier, ...data];
    const noMatch = () => empty("question", "Nothing matches these filters", "", h("a", { class: "button", href: `#/${name}` }, "Clear the filters"));
    const total = all.length > 0 ? `${next ? "The latest " : ""}${counted(all.length, noun, name)}` : "";
    if (count.textContent !== total) count.textContent = total;
    isPaged = cursor !== "";
    fill(alert);
    redraw(results,
      all.length > 0 ? h("div", { class: "card flush" }, rows(all)) : (changed(applied).length > 0 ? noMatch : none)(),
      next && h("button", { click: action(alert, () => load(next, all)) }, "Show more"));
    if (cursor) results.querySelectorAll("a")[earlier.length]?.focus();
  };

  const apply = (/** @type {Event} */ event) => {
    event.preventDefault();
    if (signal.aborted) return;
    applied = new FormData(form);
    latestQuery.set(name, new URLSearchParams(/** @type {string[][]} */ (changed(applied))));
    history.replaceState(null, "", `#/${name}?${latestQuery.get(name)}`);
    list.onFilter?.(latestQuery.get(name) ?? query);
    load().catch((error) => fill(alert, notice("bad", cause(error))));
  };
  const labelled = (/** @type {string} */ filter, /** @type {Child} */ control) =>
    h("label", { class: "field" }, LABELS[filter] ?? capital(filter), control);
  const form = h("form", { class: "filters", role: "search", "aria-label": "Filters", change: apply, submit: apply },
    Object.entries(menus).map(([filter, options]) => labelled(filter, select(filter, options, query.get(filter) ?? options[0][0]))),
    texts.map((filter) => labelled(filter, h("input", { name: filter, value: query.get(filter), autocapitalize: "off", spellcheck: "false" }))),
    h("button", {}, "Apply"));

  applied = new FormData(form);
  latestQuery.set(name, query);
  list.onFilter?.(query);
  await load();
  keepFresh(signal, alert, async () => isPaged || load());
  const isOpen = matchMedia("(min-width: 761px)").matches || query.size > 0;
  return [h("details", { class: "on-phone", open: isOpen }, h("summary", {}, "Filters"), form), alert, results, count];
}
