// An agent that the user starts by themselves, after `sidebench connect`.
import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import type { Run } from "../../../client/src";
import type { AgentFixture } from "../fixture";
import { until } from "../until";
import { Driver, type AgentState } from "./driver";
import { AgentProcess } from "./process";

export class TerminalAgent extends Driver {
  private process: AgentProcess | undefined;
  private prompts = 0;

  static connect(fixture: AgentFixture): TerminalAgent {
    const { root: cwd, env } = fixture.bench;
    execFileSync("sidebench", ["connect", fixture.agent.name, "--yes"], {
      cwd,
      env,
      stdio: "pipe",
    });
    return new TerminalAgent(fixture);
  }

  /** Every run in the workspace. */
  async runs(): Promise<Run[]> {
    const { api, client } = this.fixture.bench;
    const { runs } = await api.call("runs::list", {});
    return Promise.all(runs.map(({ id }) => client.call("runs::get", { run_id: id })));
  }

  protected async submit(prompt: string): Promise<void> {
    const { command, dialogue } = this.fixture.agent.terminal;
    this.prompts += 1;
    if (!dialogue) {
      this.process = new AgentProcess(this.fixture, [...command, prompt]);
      this.process.child.stdin.end();
      return;
    }
    const process = (this.process ??= new AgentProcess(this.fixture, command));
    await until("the agent to take input", () => {
      if (process.exit) throw new Error(`The agent ended with ${process.exit}`);
      return dialogue.ready?.test(process.stdout) ?? true;
    });
    for (const keys of dialogue.keys(prompt)) {
      // The agent treats an Enter that follows the text at once as part of a paste.
      await sleep(500);
      process.child.stdin.write(keys);
    }
  }

  protected async state(): Promise<AgentState> {
    if (this.process?.exit) {
      return { ending: this.process.child.exitCode === 0 ? "completed" : this.process.exit };
    }
    if (!this.fixture.agent.terminal.dialogue) return {};
    // An interactive agent reports the end of a turn only through its hooks.
    const statuses = (await this.runs()).map((run) => run.invocations[this.prompts - 1]?.status);
    return statuses.includes("completed") ? { ending: "completed" } : {};
  }
}
