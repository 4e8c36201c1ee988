// An agent that the daemon launches. Its first prompt makes the run, and later ones resume it.
import type { Run, WorkspaceRequestOf } from "../../../client/src";
import type { AgentFixture } from "../fixture";
import { until } from "../until";
import { Driver, type AgentState } from "./driver";

const LIVE: Run["status"][] = ["queued", "running", "waiting", "cancelling"];

export class LaunchedRun extends Driver {
  id = "";

  /** `options` go into the launch that the first prompt makes. */
  constructor(
    fixture: AgentFixture,
    private readonly options: WorkspaceRequestOf<"runs::launch"> = {},
  ) {
    super(fixture);
  }

  get(): Promise<Run> {
    return this.fixture.bench.client.call("runs::get", { run_id: this.id });
  }

  async launch(request: WorkspaceRequestOf<"runs::launch">): Promise<void> {
    const { api } = this.fixture.bench;
    await api.call("trust::grant", {});
    this.id = (await api.call("runs::launch", request)).id;
  }

  /** Waits for a question. An agent that goes on without the answer first ends its turn. */
  async question(): Promise<NonNullable<Run["pending_question"]>> {
    const question = await until("a question", async () => (await this.get()).pending_question);
    if (!this.fixture.agent.acp.asksWithoutWaiting) return question;
    await this.begin("I will wait.");
    await until("its last words", async () => {
      const { messages } = await this.fixture.bench.client.call("runs::messages", {
        run_id: this.id,
      });
      return JSON.stringify(messages).includes("I will wait.");
    });
    return question;
  }

  protected async submit(prompt: string): Promise<void> {
    const { agent, bench } = this.fixture;
    if (this.id) {
      await bench.client.call("runs::resume", { run_id: this.id, prompt });
      return;
    }
    await this.launch({ agent: agent.name, prompt, permissions: "ask", ...this.options });
  }

  protected async state(): Promise<AgentState> {
    const { status, reason, pending_permission } = await this.get();
    if (status === "completed") return { ending: status };
    if (!LIVE.includes(status)) return { ending: `${status}: ${JSON.stringify(reason)}` };
    if (!pending_permission) return {};
    const request = { run_id: this.id, request_id: pending_permission.request_id };
    return {
      answer: async (allow) => {
        await this.fixture.bench.client.call("runs::answer", { ...request, allow });
      },
    };
  }
}
