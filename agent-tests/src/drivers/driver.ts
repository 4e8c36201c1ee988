// Plays the model's side of a conversation, and the user who is asked for permission. A subclass
// says how the agent is started and watched.
import type { AgentFixture } from "../fixture";
import type { HeldRequest } from "../model";
import type { ToolCall } from "../model/api";
import { until } from "../until";

export type Answer = (allow: boolean) => Promise<void>;

export interface AgentState {
  /** Answers the permission request that is pending. */
  answer?: Answer;
  /** How the turn ended: `completed`, or else what went wrong. */
  ending?: string;
}

export abstract class Driver {
  constructor(protected readonly fixture: AgentFixture) {}

  protected abstract submit(prompt: string): Promise<void> | void;
  protected abstract state(): Promise<AgentState> | AgentState;

  /** Starts a turn, and returns the agent's first request to the model. */
  async prompt(prompt: string): Promise<string> {
    await this.submit(prompt);
    return (await this.nextRequest()).body;
  }

  /** Has the model call a tool, and does not wait for it. */
  async begin(call: ToolCall): Promise<void> {
    (await this.nextRequest()).reply(call);
  }

  /** Has the model call a tool, allows that if asked, and returns what the model is told. */
  async use(call: ToolCall, beforeAllowing?: () => Promise<void>): Promise<string> {
    await this.begin(call);
    const request = await this.nextRequest(async (answer) => {
      await beforeAllowing?.();
      await answer(true);
    });
    return request.toolResult;
  }

  /** Waits for a permission request. */
  asked(): Promise<Answer> {
    return until("a permission request", async () => {
      const { answer, ending } = await this.state();
      if (ending || this.fixture.model.held) throw new Error("The agent went on without asking.");
      return answer;
    });
  }

  /** Has the model say its last words, if the agent wants any, and waits for the turn to end. */
  async finish(words = "Finished."): Promise<void> {
    const ending = await until("the turn to end", async () => {
      this.fixture.model.held?.reply(words);
      return (await this.state()).ending;
    });
    if (ending !== "completed") throw new Error(`The turn ended as ${ending}`);
  }

  /** Waits for the agent's next request to the model. */
  nextRequest(onAsked?: (answer: Answer) => Promise<void>): Promise<HeldRequest> {
    return until("the agent to turn to the model", async () => {
      const { answer, ending } = await this.state();
      if (ending) throw new Error(`The turn ended early, as ${ending}`);
      if (answer) await onAsked?.(answer);
      return this.fixture.model.held;
    });
  }
}
