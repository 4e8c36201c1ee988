// The three suites: no daemon, a real daemon, and a real daemon with a real browser.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL("..", import.meta.url));
const patient = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 15_000 } } };

export default defineConfig({
  root,
  test: {
    maxWorkers: 2,
    projects: [
      { root, test: { name: "unit", include: ["{client,web}/test/*.test.ts"] } },
      { root, test: { name: "daemon", include: ["client/test/daemon/*.test.ts"], ...patient } },
      { root, test: { name: "e2e", include: ["web/e2e/*.test.ts"], ...patient } },
    ],
  },
});
