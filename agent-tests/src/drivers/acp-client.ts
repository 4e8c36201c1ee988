// A minimal ACP client, with one process of an agent and no Sidebench between them.
import { createInterface } from "node:readline";
import type { AgentFixture } from "../fixture";
import { until } from "../until";
import { AgentProcess } from "./process";

interface Message {
  id?: number | string;
  method?: string;
  params?: { options?: { optionId: string; kind: string }[] };
  result?: { sessionId?: string; stopReason?: string };
  error?: { message: string };
}

export class AcpClient {
  readonly process: AgentProcess;
  readonly responses = new Map<Message["id"], Message>();
  permissionRequest: Message | undefined;
  private lastId = 0;

  static async start(fixture: AgentFixture, env: Record<string, string> = {}): Promise<AcpClient> {
    const client = new AcpClient(fixture, env);
    await client.call("initialize", { protocolVersion: 1, clientCapabilities: {} });
    return client;
  }

  private constructor(fixture: AgentFixture, env: Record<string, string>) {
    const { acp } = fixture.agent;
    this.process = new AgentProcess(fixture, acp.command, { ...acp.env, ...env });
    createInterface(this.process.child.stdout).on("line", (line) => {
      this.receive(JSON.parse(line) as Message);
    });
  }

  async call(method: string, params: object): Promise<Message["result"]> {
    const id = this.request(method, params);
    const { result, error } = await until(`the response to ${method}`, () => {
      if (this.process.exit) throw new Error(`The agent ended with ${this.process.exit}`);
      return this.responses.get(id);
    });
    if (error) throw new Error(`${method} failed: ${error.message}`);
    return result;
  }

  /** Returns the id under which the response will be found. */
  request(method: string, params: object): number {
    this.send({ id: ++this.lastId, method, params });
    return this.lastId;
  }

  answer({ id, params }: Message, allow: boolean): void {
    const wanted = allow ? "allow_once" : "reject_once";
    const optionId = params?.options?.find(({ kind }) => kind === wanted)?.optionId;
    this.permissionRequest = undefined;
    this.send({ id, result: { outcome: { outcome: "selected", optionId } } });
  }

  send(message: object): void {
    this.process.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  private receive(message: Message): void {
    if (!message.method) this.responses.set(message.id, message);
    else if (message.method === "session/request_permission") this.permissionRequest = message;
    // opencode asks the client to write a file, and also writes it by itself.
    else if (message.id !== undefined) this.send({ id: message.id, result: {} });
  }
}
