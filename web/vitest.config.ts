// The four suites: no daemon, a real daemon, that with a real browser, and that with a real VS
// Code.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL("..", import.meta.url));
const patient = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 15_000 } } };
// A window can take over a minute to start its extensions on a busy machine.
const editor = {
  testTimeout: 180_000,
  hookTimeout: 180_000,
  expect: { poll: { timeout: 30_000 } },
};

export default defineConfig({
  root,
  test: {
    maxWorkers: 2,
    projects: [
      {
        root,
        test: { name: "unit", include: ["{client,components,editors/vscode,web}/test/*.test.ts"] },
      },
      {
        root,
        test: {
          name: "daemon",
          include: ["{client,editors/vscode}/test/daemon/*.test.ts", "canvases/test/*.test.ts"],
          ...patient,
        },
      },
      { root, test: { name: "e2e", include: ["{canvases,web}/e2e/*.test.ts"], ...patient } },
      { root, test: { name: "vscode", include: ["editors/vscode/e2e/*.test.ts"], ...editor } },
    ],
  },
});
