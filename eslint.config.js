import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      "eqeqeq": "error",
      "no-implied-eval": "error",
      "no-eval": "error",
      "no-new-func": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-unused-vars": ["error", { argsIgnorePattern: "^_" }],
      /* tsc knows the browser's names. */
      "no-undef": "off",
      /* Users' text must never be parsed as markup. */
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"].map(property => ({ property }))],
    },
  },
];
