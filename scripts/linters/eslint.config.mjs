import js from "@eslint/js";

export default [
  js.configs.recommended,
  // tsc finds undefined names, and knows each file's globals.
  { rules: { "no-undef": "off", eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" } },
  {
    // Page scripts share one scope, so a top-level name may be used by another file.
    files: ["browser/scripts/**"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
];
