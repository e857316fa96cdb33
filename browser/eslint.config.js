// Paths are from the top of the repository, where `run` starts ESLint.

import js from "@eslint/js";
import globals from "globals";

/** @type {import("eslint").Linter.Config[]} */
export default [
  // These predate the checks. tsconfig.json leaves out the same ones.
  { ignores: ["web/dist", "crates/panzer/src/monitor/page/{main,map,table,units}.js", "crates/sim/src/yardstick/report.js"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["{crates,web}/**/*.js"], languageOptions: { globals: globals.browser } },
  // The report is one file, so its scripts are joined and not imported.
  { files: ["crates/sim/**/*.js"], languageOptions: { sourceType: "script" } },
  // Tests run in Node, and hand functions to the page.
  { files: ["browser/**/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
