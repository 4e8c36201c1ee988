// Everything that one test needs: a workspace, a fresh home set up for an agent, and the model.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { Bench, type Files } from "../../client/test/harness/bench";
import { commandsIn } from "../../client/test/harness/processes";
import type { Agent, Setup } from "./agents/agent";
import { ScriptedModel } from "./model";
import { assertOffline } from "./offline";
import { until } from "./until";

export const TRACED = process.env.SIDEBENCH_TRACE !== "off";

export interface AgentFixture {
  agent: Agent;
  bench: Bench;
  model: ScriptedModel;
}

interface Options {
  daemon?: boolean;
  traced?: boolean;
  /** The name of the workspace's folder. */
  folder?: string;
  /** Variables that replace or add to those of the agent's usual setup. */
  env?: Record<string, string>;
}

export async function setUpFixture(
  agent: Agent,
  files: Files,
  { daemon = true, traced = TRACED, folder, env }: Options = {},
): Promise<AgentFixture> {
  assertOffline();
  const model = await ScriptedModel.start();
  const bench = await Bench.start(files, { git: true, folder });
  onTestFinished(async () => {
    await bench.stop("SIGTERM");
    await until("the agent's processes to end", () => commandsIn(bench.root).length === 0);
  });

  if (!traced) await bench.stopTracing();
  const setup = agent.offline(model.url);
  writeAgentHome(dirname(bench.home), setup);
  const TMPDIR = join(bench.scratch, "tmp");
  fs.mkdirSync(TMPDIR);

  // The daemon restarts with the agent's environment, because launched agents inherit it.
  await bench.stop("SIGTERM");
  Object.assign(bench.env, setup.env, env, { TMPDIR, SHELL: "/bin/bash" });
  if (daemon) await bench.serve();
  return { agent, bench, model };
}

/** Writes an agent's files into a home folder. */
export function writeAgentHome(home: string, { files = {} }: Pick<Setup, "files">): void {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(home, path)), { recursive: true });
    fs.writeFileSync(
      join(home, path),
      typeof content === "string" ? content : JSON.stringify(content),
    );
  }
}
