// Plays the model's side of a conversation, and the user who is asked for permission. A subclass
// says how the agent is started and watched.
import type { AgentFixture } from "../fixture";
import type { HeldRequest } from "../model";
import type { Reply, ToolCall } from "../model/api";
import { until } from "../until";

export type Answer = (allow: boolean) => Promise<void>;

export interface AgentState {
  /** Answers the permission request that is pending. */
  answer?: Answer;
  /** How the turn ended: `completed`, or else what went wrong. */
  ending?: string;
}

export abstract class Driver {
  private request: HeldRequest | undefined;

  constructor(protected readonly fixture: AgentFixture) {}

  protected abstract submit(prompt: string): Promise<void> | void;
  protected abstract state(): Promise<AgentState> | AgentState;

  /** Starts a turn, and returns the agent's first request to the model. */
  async prompt(prompt: string): Promise<string> {
    await this.submit(prompt);
    return (await this.nextRequest()).body;
  }

  /** Has the model call a tool or speak, and does not wait for what follows. */
  async begin(reply: Reply): Promise<void> {
    (await this.nextRequest()).reply(reply);
  }

  /** Has the model call a tool, allows that if asked, and returns what the model is told. */
  async use(call: ToolCall, beforeAllowing?: () => Promise<void> | void): Promise<string> {
    await this.begin(call);
    const request = await this.nextRequest(async (answer) => {
      await beforeAllowing?.();
      await answer(true);
    });
    return request.toolResult;
  }

  /** Has the model call a tool, allows that if asked, and waits only until it is under way. */
  async start(call: ToolCall, isUnderWay: () => boolean): Promise<void> {
    await this.begin(call);
    await until("the tool to start", async () => {
      await (await this.state()).answer?.(true);
      return isUnderWay();
    });
  }

  /** Starts a subagent, whose model `work` then plays, and waits until its parent goes on. */
  async delegate(work: () => Promise<void>): Promise<void> {
    const { agent, model } = this.fixture;
    await this.begin(agent.subagent.start("Look at the lists."));
    if (agent.subagent.wait) {
      const parent = await until("the parent's request", () => model.take((it) => !it.isOpening));
      parent.reply(agent.subagent.wait);
    }
    const first = await this.nextRequest((answer) => answer(true));
    if (!first.isOpening) throw new Error(`No subagent started: ${first.toolResult}`);
    await work();
    await this.begin(agent.subagent.end ?? "Done.");
    await this.nextRequest();
  }

  /** Waits for a permission request. */
  asked(): Promise<Answer> {
    return until("a permission request", async () => {
      const { answer, ending } = await this.state();
      const next = this.held();
      if (ending || next) throw new Error(`The agent did not ask: ${ending ?? next?.toolResult}`);
      return answer;
    });
  }

  /** Has the model say its last words, if the agent wants any, and waits for the turn to end. */
  async finish(words = "Finished."): Promise<void> {
    const ending = await until("the turn to end", async () => {
      this.held()?.reply(words);
      return (await this.state()).ending;
    });
    if (ending !== "completed") throw new Error(`The turn ended as ${ending}`);
  }

  /** Has the model fail every request, and waits for the turn to end. */
  async failTurn(): Promise<void> {
    await until("the turn to end", async () => {
      this.held()?.fail();
      return (await this.state()).ending;
    });
  }

  /** Waits for the agent's next request to the model. */
  nextRequest(onAsked?: (answer: Answer) => Promise<void>): Promise<HeldRequest> {
    return until("the agent to turn to the model", async () => {
      const { answer, ending } = await this.state();
      if (ending) throw new Error(`The turn ended early, as ${ending}`);
      if (answer) await onAsked?.(answer);
      return this.held();
    });
  }

  /**
   * The request that this conversation is waiting on. Only one conversation moves at a time, so a
   * new request belongs to the driver that looks for it.
   */
  private held(): HeldRequest | undefined {
    if (!this.request?.isPending) this.request = this.fixture.model.take();
    return this.request;
  }
}
