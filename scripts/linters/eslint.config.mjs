import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc finds undefined names, and knows each file's globals.
  { rules: { "no-undef": "off", eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
];
