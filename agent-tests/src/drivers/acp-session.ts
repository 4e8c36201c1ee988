// One conversation of an agent that Sidebench has not launched. Several can share a process.
import type { AgentFixture } from "../fixture";
import type { AcpClient } from "./acp-client";
import { Driver, type AgentState } from "./driver";

export class AcpSession extends Driver {
  private sessionId: string | undefined;
  private promptId: number | undefined;

  constructor(
    fixture: AgentFixture,
    private readonly client: AcpClient,
  ) {
    super(fixture);
  }

  /** Interrupts the turn, as the user's Escape does. */
  interrupt(): void {
    this.client.send({ method: "session/cancel", params: { sessionId: this.sessionId } });
  }

  protected async submit(text: string): Promise<void> {
    const sessionId = (this.sessionId ??= await this.open());
    const prompt = [{ type: "text", text }];
    this.promptId = this.client.request("session/prompt", { sessionId, prompt });
  }

  protected state(): AgentState {
    const response = this.client.responses.get(this.promptId);
    if (response) {
      return {
        ending: response.result?.stopReason === "end_turn" ? "completed" : JSON.stringify(response),
      };
    }
    const request = this.client.permissionRequest;
    return {
      ending: this.client.process.exit,
      answer: request && ((allow) => Promise.resolve(this.client.answer(request, allow))),
    };
  }

  private async open(): Promise<string | undefined> {
    const { agent, bench } = this.fixture;
    const session = await this.client.call("session/new", { cwd: bench.root, mcpServers: [] });
    const sessionId = session?.sessionId;
    const modeId = agent.acp.mode;
    if (modeId) await this.client.call("session/set_mode", { sessionId, modeId });
    return sessionId;
  }
}
