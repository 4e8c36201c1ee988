// The launcher runs Vitest with this. Agents run one at a time, since each takes hundreds of
// megabytes.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL(".", import.meta.url));
const patient = { testTimeout: 180_000, hookTimeout: 90_000 };
const agents = process.env.SIDEBENCH_AGENTS?.split(",") ?? [];
// A folder named after an agent holds the tests of what only that agent does.
const suite = ["test/*.test.ts", ...agents.map((name) => `test/${name}/*.test.ts`)];
if (process.env.SIDEBENCH_SLOW_TESTS) suite.push("test/slow/*.test.ts");

export default defineConfig({
  root,
  cacheDir: "../node_modules/.vite",
  test: {
    maxWorkers: 1,
    reporters: ["verbose"],
    projects: [
      { root, test: { name: "suite", include: suite, ...patient } },
      { root, test: { name: "lost-edits", include: ["test/lost-edits.measure.ts"], ...patient } },
    ],
  },
});
