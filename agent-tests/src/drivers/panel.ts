// An editor's agent panel, built on the official ACP SDK, with one process of an agent.
import * as fs from "node:fs";
import { dirname } from "node:path";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";
import type { Command } from "../agents/agent";
import type { AgentFixture } from "../fixture";
import { until } from "../until";
import type { Answer } from "./driver";
import { AgentProcess } from "./process";

export interface PanelOptions {
  /** Offers to read and write files for the agent, as Zed does. */
  offersFiles?: boolean;
  /** What to start in place of `sidebench acp AGENT`. */
  command?: Command;
  env?: Record<string, string>;
}

export class Panel {
  readonly process: AgentProcess;
  readonly agent: acp.ClientContext;
  /** The pending permission request of each conversation. */
  readonly questions = new Map<acp.SessionId, Answer>();
  /** The paths that the agent has had the editor write. */
  readonly written: string[] = [];

  static async start(fixture: AgentFixture, options: PanelOptions = {}): Promise<Panel> {
    const panel = new Panel(fixture, options);
    const { offersFiles = true } = options;
    await panel.agent.request("initialize", {
      protocolVersion: acp.PROTOCOL_VERSION,
      clientCapabilities: { fs: { readTextFile: offersFiles, writeTextFile: offersFiles } },
    });
    return panel;
  }

  private constructor(fixture: AgentFixture, { command, env }: PanelOptions) {
    const { name, acp: own } = fixture.agent;
    command ??= ["sidebench", "acp", name];
    this.process = new AgentProcess(fixture, command, { ...own.env, ...env });
    const { stdin, stdout } = this.process.child;
    // The process's output is decoded already, and the SDK takes bytes.
    const bytes = Readable.toWeb(stdout).pipeThrough(new TextEncoderStream());
    this.agent = acp
      .client({ name: "panel" })
      .onRequest("session/request_permission", ({ params }) => this.ask(params))
      .onRequest("fs/read_text_file", ({ params }) => read(params))
      .onRequest("fs/write_text_file", ({ params }) => this.write(params))
      .onNotification("session/update", () => {})
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), bytes)).agent;
  }

  /** Hangs up, as an editor does when it quits. */
  async close(): Promise<void> {
    this.process.child.stdin.end();
    await until("the agent to exit", () => this.process.exit);
  }

  private ask({ sessionId, options }: acp.RequestPermissionRequest) {
    return new Promise<acp.RequestPermissionResponse>((resolve) => {
      this.questions.set(sessionId, (allow) => {
        const option = options.find(({ kind }) => kind === (allow ? "allow_once" : "reject_once"));
        if (!option) throw new Error(`The agent offers only ${JSON.stringify(options)}`);
        this.questions.delete(sessionId);
        resolve({ outcome: { outcome: "selected", optionId: option.optionId } });
        return Promise.resolve();
      });
    });
  }

  private write({ path, content }: acp.WriteTextFileRequest): acp.WriteTextFileResponse {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(path, content);
    this.written.push(path);
    return {};
  }
}

function read({ path, line, limit }: acp.ReadTextFileRequest): acp.ReadTextFileResponse {
  // Gemini reads a file before it creates it, and gives up on any error.
  if (!fs.existsSync(path)) return { content: "" };
  const lines = fs.readFileSync(path, "utf8").split(/(?<=\n)/);
  return {
    content: lines
      .slice((line ?? 1) - 1)
      .slice(0, limit ?? undefined)
      .join(""),
  };
}
