// Lint rules: type-aware for source, syntactic for tests and configuration.
import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const PLAIN_CONTROL_FLOW = [
  { selector: "CallExpression[callee.property.name='forEach']", message: "Use a for loop." },
  {
    selector:
      "VariableDeclarator[id.type='ArrayPattern'][init.type='ArrayExpression'], AssignmentExpression[left.type='ArrayPattern'][right.type='ArrayExpression']",
    message: "Write one binding to a line.",
  },
];

export default defineConfig(
  { ignores: ["**/dist", "client/src/schema.ts"] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    rules: {
      curly: ["error", "multi-line", "consistent"],
      "no-nested-ternary": "error",
      "no-restricted-syntax": ["error", ...PLAIN_CONTROL_FLOW],
    },
  },
  {
    files: [
      "agent-tests/src/**",
      "canvases/{starter,task-board}/*.mjs",
      "client/src/**",
      "components/src/**",
      "editors/vscode/{src,webview}/**",
      "web/src/**",
    ],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: {
      parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname },
    },
    rules: {
      "@typescript-eslint/no-non-null-assertion": "error",
      "@typescript-eslint/switch-exhaustiveness-check": [
        "error",
        { considerDefaultExhaustiveForUnions: true },
      ],
      "no-restricted-syntax": [
        "error",
        ...PLAIN_CONTROL_FLOW,
        {
          selector:
            "JSXAttribute[name.name='dangerouslySetInnerHTML'], MemberExpression[property.name=/^(inner|outer)HTML$/]",
          message: "File names, file text and agent output stay text.",
        },
        {
          selector:
            "CallExpression[callee.name='setInterval'], Property[key.name='refetchInterval']",
          message: "The page follows the event stream and polls nothing.",
        },
      ],
    },
  },
  // These are type-checked, which finds an undefined name and knows the globals.
  { files: ["canvases/**/*.mjs"], rules: { "no-undef": "off" } },
  {
    files: ["components/src/**", "editors/vscode/webview/**", "web/src/**"],
    plugins: { "react-hooks": reactHooks },
    rules: { "react-hooks/rules-of-hooks": "error", "react-hooks/exhaustive-deps": "error" },
  },
);
