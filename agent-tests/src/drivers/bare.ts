// Drives an agent without Sidebench, through a minimal ACP client.
import { createInterface } from "node:readline";
import type { AgentFixture } from "../fixture";
import { until } from "../until";
import { Driver, type AgentState } from "./driver";
import { AgentProcess } from "./process";

interface Message {
  id?: number | string;
  method?: string;
  params?: { options?: { optionId: string; kind: string }[] };
  result?: { sessionId?: string; stopReason?: string };
  error?: { message: string };
}

export class BareAgent extends Driver {
  private readonly process: AgentProcess;
  private readonly responses = new Map<Message["id"], Message>();
  private lastId = 0;
  private sessionId: string | undefined;
  private permissionRequest: Message | undefined;

  static async start(fixture: AgentFixture): Promise<BareAgent> {
    const bare = new BareAgent(fixture);
    await bare.call("initialize", { protocolVersion: 1, clientCapabilities: {} });
    const session = await bare.call("session/new", { cwd: fixture.bench.root, mcpServers: [] });
    bare.sessionId = session?.sessionId;
    const modeId = fixture.agent.acp.mode;
    if (modeId) await bare.call("session/set_mode", { sessionId: bare.sessionId, modeId });
    return bare;
  }

  private constructor(fixture: AgentFixture) {
    super(fixture);
    this.process = new AgentProcess(fixture, fixture.agent.acp.command, fixture.agent.acp.env);
    createInterface(this.process.child.stdout).on("line", (line) => {
      this.receive(JSON.parse(line) as Message);
    });
  }

  protected submit(text: string): void {
    this.request("session/prompt", { sessionId: this.sessionId, prompt: [{ type: "text", text }] });
  }

  protected state(): AgentState {
    const response = this.responses.get(this.lastId);
    if (response) {
      return {
        ending: response.result?.stopReason === "end_turn" ? "completed" : JSON.stringify(response),
      };
    }
    const request = this.permissionRequest;
    return {
      ending: this.process.exit,
      answer: request && ((allow) => Promise.resolve(this.answer(request, allow))),
    };
  }

  private answer({ id, params }: Message, allow: boolean): void {
    const wanted = allow ? "allow_once" : "reject_once";
    const optionId = params?.options?.find(({ kind }) => kind === wanted)?.optionId;
    this.permissionRequest = undefined;
    this.send({ id, result: { outcome: { outcome: "selected", optionId } } });
  }

  private receive(message: Message): void {
    if (!message.method) this.responses.set(message.id, message);
    else if (message.method === "session/request_permission") this.permissionRequest = message;
    // opencode asks the client to write a file, and also writes it by itself.
    else if (message.id !== undefined) this.send({ id: message.id, result: {} });
  }

  private async call(method: string, params: object): Promise<Message["result"]> {
    const id = this.request(method, params);
    const { result, error } = await until(`the response to ${method}`, () => {
      if (this.process.exit) throw new Error(`The agent ended with ${this.process.exit}`);
      return this.responses.get(id);
    });
    if (error) throw new Error(`${method} failed: ${error.message}`);
    return result;
  }

  private request(method: string, params: object): number {
    this.send({ id: ++this.lastId, method, params });
    return this.lastId;
  }

  private send(message: object): void {
    this.process.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }
}
