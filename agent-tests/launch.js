// Node 20 cannot run TypeScript by itself, so Vite loads the launcher.
import { runnerImport } from "vite";

await runnerImport(`${import.meta.dirname}/src/launcher/main.ts`);
