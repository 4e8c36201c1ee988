// An agent's process that a test starts by itself. It ends with that test.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { onTestFinished } from "vitest";
import type { Command } from "../agents/agent";
import type { AgentFixture } from "../fixture";

export class AgentProcess {
  readonly child: ChildProcessWithoutNullStreams;
  stdout = "";
  private stderr = "";

  constructor(
    { bench }: AgentFixture,
    [program, ...args]: Command,
    env: Record<string, string> = {},
  ) {
    // The agent gets its own process group, because most agents are wrappers around the real
    // program.
    const child = spawn(program, args, {
      cwd: bench.root,
      env: { ...bench.env, TERM: "xterm-256color", ...env },
      detached: true,
    });
    child.stdout.setEncoding("utf8").on("data", (chunk: string) => (this.stdout += chunk));
    child.stderr.setEncoding("utf8").on("data", (chunk: string) => (this.stderr += chunk));
    onTestFinished(() => {
      if (child.pid && !this.exit) process.kill(-child.pid, "SIGKILL");
    });
    this.child = child;
  }

  /** The exit status and the end of standard error, once the process has ended. */
  get exit(): string | undefined {
    const status = this.child.exitCode ?? this.child.signalCode;
    return status === null ? undefined : `exit ${status}: ${this.stderr.slice(-2000)}`;
  }
}
