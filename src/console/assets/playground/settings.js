// What the playground sends beside the messages. The key stays in this page's memory alone.

import { h } from "../dom.js";
import { cause } from "../format.js";
import { parseExactly } from "./calls.js";

const MODEL = "clarigate.model";
const TOOLS = "clarigate.tools";

/**
 * @param {Preset} preset
 * @param {boolean} isScripted
 */
export function settings(preset, isScripted) {
  const plain = { autocapitalize: "off", spellcheck: "false" };
  const model = h("input", { ...plain, value: isScripted ? preset.model : localStorage.getItem(MODEL) ?? preset.model });
  const key = h("input", { type: "password", autocomplete: "off" });
  const system = h("textarea", { rows: 2 });
  const result = h("textarea", { ...plain, rows: 2, class: "mono" }, '{"status": "done"}');
  const tools = h("textarea", { ...plain, rows: 12, class: "mono" }, sessionStorage.getItem(TOOLS) || JSON.stringify(preset.tools, null, 2));
  tools.addEventListener("input", () => sessionStorage.setItem(TOOLS, tools.value));
  const field = (/** @type {string} */ label, /** @type {Child} */ control) => h("label", { class: "field" }, label, control);
  const node = h("details", { class: "card settings", open: !model.value || preset.needs_key },
    h("summary", {}, "Model, key and tools"),
    h("div", { class: "columns" },
      h("div", { class: "stack tight" },
        field("Model", model),
        field(preset.needs_key ? "Gateway key" : "Provider key, if the gateway holds none", key),
        field("System message (optional)", system),
        field("What a delivered call returns; no tool is run", result)),
      field("Tools, as a client would send them", tools)));

  /** @type {(control: HTMLElement, message: string) => never} */
  const refuse = (control, message) => {
    node.open = true;
    control.focus();
    throw new Error(message);
  };

  const readTools = () => {
    try {
      const given = parseExactly(tools.value.trim() || "[]");
      // One tool by itself, a whole request, and the flat forms of other APIs will do as well.
      return [given.tools ?? given].flat().map((tool) => {
        const { name, description, parameters, input_schema: schema, inputSchema } = tool;
        return name ? { type: "function", function: { name, description, parameters: parameters ?? schema ?? inputSchema } } : tool;
      });
    } catch (error) {
      return refuse(tools, `The tools are not valid JSON: ${cause(error)}`);
    }
  };

  const read = () => {
    if (!model.value.trim()) refuse(model, "Name the model to chat with.");
    if (!isScripted) localStorage.setItem(MODEL, model.value.trim());
    return { model: model.value.trim(), key: key.value.trim(), tools: readTools(), system: system.value.trim(), result: result.value };
  };

  return { node, read };
}
