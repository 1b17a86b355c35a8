// Calls to the admin address. A 401 asks for the token over the page, so nothing typed is lost.

import { h, icon } from "./dom.js";
import { exactNumber } from "./format.js";

const TOKEN = "clarigate.token";

/** @type {Promise<void> | undefined} */
let signingIn;

export const isSignedIn = () => sessionStorage.getItem(TOKEN) !== null;

export function signOut() {
  sessionStorage.removeItem(TOKEN);
  location.reload();
}

/** @returns {Promise<void>} */
function askForToken() {
  const input = h("input", { type: "password", required: true, autocomplete: "current-password", pattern: "[ -~]+" });
  const form = h("form", { class: "stack" },
    h("span", { class: "emblem" }, icon("key")),
    h("h2", { id: "sign-in" }, "This console needs the admin token"),
    h("p", { class: "muted" }, "It is the token that the gateway was started with. This tab keeps it until it is closed."),
    isSignedIn() && h("p", { class: "notice bad", role: "alert" }, "That token was not accepted."),
    h("label", { class: "field" }, "Admin token", input),
    h("button", { class: "primary" }, "Sign in"));
  const dialog = h("dialog", { "aria-labelledby": "sign-in", closedby: "none" }, form);
  // Where `closedby` is unknown, Escape would leave every call waiting for ever.
  dialog.addEventListener("close", () => dialog.isConnected && dialog.showModal());
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => form.addEventListener("submit", (event) => {
    event.preventDefault();
    sessionStorage.setItem(TOKEN, input.value.trim());
    dialog.close();
    dialog.remove();
    signingIn = undefined;
    resolve();
  }));
}

/**
 * @param {string} path
 * @param {string} [body] JSON, for a POST.
 * @returns {Promise<Response>}
 */
async function send(path, body) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  // The address is relative, so the console also works under a reverse proxy's prefix.
  const response = await fetch(`api/${path}`, { method: body ? "POST" : "GET", headers, body, cache: "no-store" })
    .catch(() => Promise.reject(new Error("The gateway does not answer. Check that it is still running.")));
  if (response.status === 401) {
    if (token === sessionStorage.getItem(TOKEN)) await (signingIn ??= askForToken());
    return send(path, body);
  }
  if (response.ok) return response;
  const reply = await response.json().catch(() => undefined);
  throw new Error(reply?.error?.message ?? `The gateway answered with status ${response.status}, and no JSON.`, { cause: response.status });
}

/** @type {(key: string, value: unknown, context?: {source: string}) => unknown} */
const keepLongIntegers = (_, value, context) =>
  (Number.isInteger(value) && !Number.isSafeInteger(value) && context ? exactNumber(context.source) : value);

/** @type {(path: string, body?: string) => Promise<any>} */
const call = async (path, body) => JSON.parse(await (await send(path, body)).text(), keepLongIntegers);

/**
 * Saves a reply as a file, unless it is empty, and returns its number of lines. A plain link could not carry the token.
 * @param {string} path
 * @param {string} name
 */
export async function download(path, name) {
  const file = await (await send(path)).blob();
  if (file.size === 0) return 0;
  const link = h("a", { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return (await file.text()).trimEnd().split("\n").length;
}

/**
 * @param {string} path
 * @param {Record<string, string>} [parameters]
 */
export const get = (path, parameters) => call(parameters ? `${path}?${new URLSearchParams(parameters)}` : path);

/**
 * @param {string} path
 * @param {object} body
 */
export const post = (path, body = {}) => call(path, JSON.stringify(body));
