// One conversation in an editor's agent panel. Several can share a panel, and so a process.
import type { NewSessionRequest } from "@agentclientprotocol/sdk";
import type { AgentFixture } from "../fixture";
import { Driver, type AgentState } from "./driver";
import type { Panel } from "./panel";

export class PanelConversation extends Driver {
  /** How the last turn ended, as in `AgentState`. */
  ending: string | undefined;
  private sessionId = "";

  constructor(
    fixture: AgentFixture,
    public panel: Panel,
  ) {
    super(fixture);
  }

  /** Goes on in another process, as after a restart of the editor. */
  async loadIn(panel: Panel): Promise<void> {
    this.panel = panel;
    await panel.agent.request("session/load", { sessionId: this.sessionId, ...this.setting() });
    await this.chooseMode();
  }

  /** Presses the panel's stop button. */
  cancel(): Promise<void> {
    return this.panel.agent.notify("session/cancel", { sessionId: this.sessionId });
  }

  protected async submit(text: string): Promise<void> {
    const { agent } = this.panel;
    if (!this.sessionId) {
      this.sessionId = (await agent.request("session/new", this.setting())).sessionId;
      await this.chooseMode();
    }
    this.ending = undefined;
    agent
      .request("session/prompt", { sessionId: this.sessionId, prompt: [{ type: "text", text }] })
      .then(
        ({ stopReason }) => (this.ending = stopReason === "end_turn" ? "completed" : stopReason),
        (error: unknown) => (this.ending = this.panel.process.exit ?? String(error)),
      );
  }

  protected state(): AgentState {
    return { ending: this.ending, answer: this.panel.questions.get(this.sessionId) };
  }

  private setting(): NewSessionRequest {
    return { cwd: this.fixture.bench.root, mcpServers: [] };
  }

  private async chooseMode(): Promise<void> {
    const modeId = this.fixture.agent.acp.mode;
    if (!modeId) return;
    await this.panel.agent.request("session/set_mode", { sessionId: this.sessionId, modeId });
  }
}
