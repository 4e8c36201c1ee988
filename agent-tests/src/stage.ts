// Everything that one test needs: a workspace, a fresh home set up for an agent, and the model.
import * as fs from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { Bench, type Files } from "../../client/test/harness/bench";
import type { Agent } from "./agents/agent";
import { ScriptedModel } from "./model";
import { assertOffline } from "./offline";
import { commandsIn } from "./processes";
import { until } from "./until";

export interface Stage {
  agent: Agent;
  bench: Bench;
  model: ScriptedModel;
}

export async function setStage(agent: Agent, files: Files, { daemon = true } = {}): Promise<Stage> {
  assertOffline();
  const model = await ScriptedModel.start();
  const bench = await Bench.start(files, { git: true });
  onTestFinished(async () => {
    await bench.stop("SIGTERM");
    await until("the agent's processes to end", () => commandsIn(bench.root).length === 0);
  });

  const setup = agent.offline(model.url);
  for (const [path, content] of Object.entries(setup.files ?? {}))
    bench.write(`../home/${path}`, typeof content === "string" ? content : JSON.stringify(content));
  const TMPDIR = join(bench.scratch, "tmp");
  fs.mkdirSync(TMPDIR);

  // Launched agents inherit the daemon's environment, so it has to start again with theirs.
  await bench.stop("SIGTERM");
  Object.assign(bench.env, setup.env, { TMPDIR, SHELL: "/bin/bash" });
  if (daemon) await bench.serve();
  return { agent, bench, model };
}
