// An agent that the user starts by themselves, after `sidebench connect`. Each prompt in
// a workspace must differ from the others, since it identifies its invocation.
import { setTimeout as sleep } from "node:timers/promises";
import { runsIn } from "../connected";
import { until } from "../until";
import { Driver, type AgentState } from "./driver";
import { AgentProcess } from "./process";

export class TerminalAgent extends Driver {
  private process: AgentProcess | undefined;
  private lastPrompt = "";

  /** Types a command of the agent's own, such as `/clear`, which starts no turn. */
  command(text: string): Promise<void> {
    return this.submit(text);
  }

  protected async submit(prompt: string): Promise<void> {
    const { command, dialogue } = this.fixture.agent.terminal;
    this.lastPrompt = prompt;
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
      // A full-screen agent treats an Enter that follows the text at once as part of a paste.
      if (dialogue.ready) await sleep(500);
      process.child.stdin.write(keys);
    }
  }

  protected async state(): Promise<AgentState> {
    if (this.process?.exit) {
      return { ending: this.process.child.exitCode === 0 ? "completed" : this.process.exit };
    }
    if (!this.fixture.agent.terminal.dialogue) return {};
    // An interactive agent reports the end of a turn only through its hooks.
    const invocations = (await runsIn(this.fixture.bench)).flatMap((run) => run.invocations);
    const own = invocations.find(({ prompt }) => prompt === this.lastPrompt);
    return own?.status === "completed" ? { ending: "completed" } : {};
  }
}
