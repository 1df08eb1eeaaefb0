// .ci/lint copies this beside the packages that it imports. Paths count from the project's root.
import js from "@eslint/js";
import globals from "globals";

const IN_BROWSER = ["runtime/tool/report/html/page/*.js", "testing/integration/html/probes.js"];

// A user's text must never be read as markup.
const MARKUP = ["innerHTML", "outerHTML"].map(name => ({
    selector: `AssignmentExpression[left.property.name="${name}"]`,
    message: "Texts enter the page through element()."
}));

export default [
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "no-eval": "error",
            "no-var": "error",
            "prefer-const": ["error", {destructuring: "all"}],
            "no-restricted-syntax": ["error", ...MARKUP]
        }
    },
    {files: IN_BROWSER, languageOptions: {sourceType: "module", globals: globals.browser}},
    {files: ["**/*.js"], ignores: IN_BROWSER, languageOptions: {sourceType: "commonjs", globals: globals.node}},
];
