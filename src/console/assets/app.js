// The console's entry point: draws the sidebar, and routes the URL's hash to a page.

import { get, isSignedIn, signOut } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { MODES, capital, cause, moment } from "./format.js";
import { contracts } from "./pages/contracts.js";
import { overview } from "./pages/overview.js";
import { escalations, questions } from "./pages/queue.js";
import { deliveries, stops } from "./pages/stops.js";
import { badge, empty, heading, notice } from "./parts.js";
import { playground } from "./playground/page.js";
import { keepFresh, redraw } from "./refresh.js";

/** @type {{name: string, sign: import("./dom.js").Icon, draw: (route: Route) => Promise<Child>}[]} */
const PAGES = [
  { name: "overview", sign: "overview", draw: overview },
  { name: "stops", sign: "held", draw: stops },
  { name: "deliveries", sign: "check", draw: deliveries },
  { name: "questions", sign: "question", draw: questions },
  { name: "escalations", sign: "person", draw: escalations },
  { name: "contracts", sign: "contract", draw: contracts },
  { name: "playground", sign: "play", draw: playground },
];
const THEME = "clarigate.theme";

const [main, nav, foot] = ["main", "nav", ".side-foot"].map((part) => /** @type {HTMLElement} */ (document.querySelector(part)));
const links = PAGES.map(({ name, sign }) => h("a", { href: `#/${name}` }, icon(sign), capital(name)));
const troubles = h("div", { class: "stack tight", role: "alert" });
let leaving = new AbortController();

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const theme = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = theme === system ? "" : theme;
  localStorage.setItem(THEME, root.dataset.theme);
}

/** Shows the mode in the sidebar, and a refused reload or a spent budget above every page. @param {Gateway} gateway */
function drawFrame({ mode, mode_exceptions: exceptions, version, reload_fault: fault, budgets }) {
  const spent = budgets.filter((line) => line.spent >= line.cost);
  const texts = [
    ...(fault ? [`The latest reload was refused, so the older settings are still in force.\n${fault}`] : []),
    ...spent.map((line) => `The key ${line.key} has spent its budget. Its requests are refused until ${moment(line.resets_at)}.`),
  ];
  if (troubles.textContent !== texts.join("")) fill(troubles, texts.map((text) => notice("bad", text)));
  redraw(foot,
    exceptions.length > 0 ? badge("info", "Mixed modes") : badge(mode === "enforce" ? "good" : "warn", MODES[mode]),
    h("span", { class: "version muted" }, `v${version}`),
    isSignedIn() && h("button", { class: "quiet", "aria-label": "Sign out", title: "Sign out", click: signOut }, icon("key")),
    h("button", { class: "quiet", "aria-label": "Switch between light and dark", title: "Light or dark", click: switchTheme }, icon("theme")));
}

/** @param {Event} [event] None when the console has just been opened. */
async function navigate(event) {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [name, id] = path.split("/");
  let page = PAGES.find((page) => page.name === name);
  /** @type {Child} */
  let content;
  main.ariaBusy = "true";
  try {
    /** @type {Gateway} */
    const gateway = await get("console/gateway");
    drawFrame(gateway);
    // A page that refreshes says itself when the gateway does not answer.
    keepFresh(signal, h("div"), async () => drawFrame(await get("console/gateway")));
    page ??= PAGES[gateway.scripted ? PAGES.length - 1 : 0];
    content = [troubles, await page.draw({ id, query: new URLSearchParams(query), gateway, signal })];
  } catch (error) {
    const retry = h("button", { click: navigate }, "Try again");
    content = [heading(capital(page?.name ?? "console"), ""), empty("alert", "This page could not be loaded", cause(error), retry)];
  }
  if (signal.aborted) return;
  links.forEach((link, at) => (link.ariaCurrent = PAGES[at] === page ? "page" : null));
  document.title = page ? `${capital(page.name)} · Clarigate` : "Clarigate";
  fill(main, content);
  main.ariaBusy = null;
  main.querySelector(/** @type {"h1"} */ ("h1[data-first-focus]"))?.focus();
  if (!event) return;
  scrollTo(0, 0);
  main.querySelector("h1")?.focus({ preventScroll: true });
}

document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? "";
fill(nav, links);
addEventListener("hashchange", navigate);
navigate();
