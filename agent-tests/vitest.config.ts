// The launcher runs Vitest with this. Agents run one at a time, since each takes hundreds of
// megabytes.
import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const root = fileURLToPath(new URL(".", import.meta.url));
const patient = { testTimeout: 180_000, hookTimeout: 90_000 };

export default defineConfig({
  root,
  cacheDir: "../node_modules/.vite",
  test: {
    maxWorkers: 1,
    reporters: ["verbose"],
    projects: [
      { root, test: { name: "suite", include: ["test/*.test.ts"], ...patient } },
      { root, test: { name: "lost-edits", include: ["test/lost-edits.measure.ts"], ...patient } },
    ],
  },
});
