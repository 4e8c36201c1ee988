// `launch.js PROJECT [VITEST ARGUMENTS]`: installs the chosen agents, then runs Vitest offline.
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { assetOverrides } from "../../../client/test/harness/assets";
import { areAllChosen, chosenAgents } from "../agents";
import { runOffline } from "../offline";
import { findNode, install } from "./install";

const SUITE = resolve(import.meta.dirname, "../..");
const VITEST = join(SUITE, "../node_modules/vitest/vitest.mjs");

function launch(scratch: string, vitestArguments: string[]): number {
  const sidebench = process.env.SIDEBENCH_BIN;
  if (!sidebench || !fs.existsSync(sidebench)) {
    throw new Error("Set SIDEBENCH_BIN to a sidebench binary.");
  }

  const bin = join(scratch, "bin");
  fs.mkdirSync(bin);
  fs.symlinkSync(resolve(sidebench), join(bin, "sidebench"));
  fs.symlinkSync(findNode(), join(bin, "node"));

  const agents = chosenAgents();
  const installed = resolve(process.env.SIDEBENCH_AGENTS_DIR ?? join(SUITE, "../target/agents"));
  for (const { name, programs } of agents) {
    const packages = install(join(SUITE, "pinned", name), join(installed, name));
    for (const [program, path] of Object.entries(programs)) {
      fs.symlinkSync(join(packages, path), join(bin, program));
    }
  }

  const report = join(scratch, "report.md");
  const config = join(SUITE, "vitest.config.ts");
  const chromium = process.env.SIDEBENCH_CHROMIUM;
  const status = runOffline(
    [process.execPath, VITEST, "run", "--config", config, "--project", ...vitestArguments],
    {
      PATH: `${bin}:/usr/bin:/bin:/usr/sbin:/sbin`,
      HOME: scratch,
      SIDEBENCH_BIN: resolve(sidebench),
      SIDEBENCH_AGENTS: agents.map(({ name }) => name).join(),
      SIDEBENCH_REPORT: report,
      SIDEBENCH_TRACE: process.env.SIDEBENCH_TRACE ?? "on",
      NO_COLOR: "1",
      ...(areAllChosen() && { SIDEBENCH_SLOW_TESTS: "1" }),
      ...(chromium && { SIDEBENCH_CHROMIUM: resolve(chromium) }),
      ...assetOverrides(),
    },
  );
  if (fs.existsSync(report)) process.stdout.write(fs.readFileSync(report));
  return status;
}

const scratch = fs.mkdtempSync(join(tmpdir(), "sidebench-agents-"));
try {
  process.exitCode = launch(scratch, process.argv.slice(2));
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
} finally {
  fs.rmSync(scratch, { recursive: true });
}
