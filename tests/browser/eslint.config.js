// Run from the repository's root, so that the console's own files are in reach.

import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property, message: "Text must stay text." }))],
    },
  },
  { files: ["tests/browser/**"], languageOptions: { globals: globals.node } },
];
