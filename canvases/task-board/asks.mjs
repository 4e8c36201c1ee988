// Asks the agent to work on a card, and follows what becomes of the prompt.
import { join } from "node:path";
import { CanvasError } from "@github/copilot-sdk/extension";
import { handOver, takeOver } from "./store.mjs";

/** @import { CopilotSession, SessionEvent } from "@github/copilot-sdk" */
/** @import { Card } from "./board.mjs" */

/**
 * @typedef {object} Ask
 * @property {"waiting" | "working" | "answered" | "dismissed" | "failed"} stage
 * @property {string} text The agent's latest words, or why it failed.
 */
/** @typedef {Ask & { prompt: string, messageId?: string, turnId?: string }} Followed */

export class Asks {
  /** @type {Map<number, Followed>} The latest of each card, oldest first. */
  #asks;
  /** A prompt outlasts a reload, so the next process must know of it. */
  #file;
  /** @type {Followed | undefined} An ending names no prompt, but the event before it does. */
  #subject;
  #session;
  #onChange;

  /**
   * @param {CopilotSession} session
   * @param {() => void} onChange
   */
  constructor(session, onChange) {
    this.#session = session;
    this.#onChange = onChange;
    this.#file = session.workspacePath && join(session.workspacePath, "asks.json");
    const earlier = this.#file ? takeOver(this.#file) : undefined;
    this.#asks = new Map(/** @type {[number, Followed][] | undefined} */ (earlier));
    session.on((event) => this.#hear(event));
  }

  /** @type {(cardId: number) => Ask | null} */
  of(cardId) {
    const ask = this.#asks.get(cardId);
    return ask ? { stage: ask.stage, text: ask.text } : null;
  }

  /** @param {Card} card */
  async send(card) {
    const earlier = this.#asks.get(card.id)?.stage;
    if (earlier === "waiting" || earlier === "working") {
      throw new CanvasError("already_asked", `The agent has been asked about card ${card.id}.`);
    }
    /** @type {Followed} */
    const ask = { stage: "waiting", text: "", prompt: promptFor(card) };
    this.#asks.delete(card.id);
    this.#asks.set(card.id, ask);
    this.#onChange();
    try {
      ask.messageId = await this.#session.send({ prompt: ask.prompt });
      this.#store();
    } catch (error) {
      this.#move(ask, "failed", error instanceof Error ? error.message : String(error));
    }
  }

  /** @param {SessionEvent} event */
  #hear({ type, data }) {
    const asks = [...this.#asks.values()];
    const subject = this.#subject;
    if (type === "user.message") {
      // This event can arrive before `send` has returned the prompt's id.
      this.#subject = asks.find(({ messageId, prompt }) =>
        messageId ? messageId === data.messageId : data.content.startsWith(prompt),
      );
      if (this.#subject) this.#subject.messageId = data.messageId;
    } else if (type === "assistant.turn_start" && subject) {
      subject.turnId = data.turnId;
      this.#subject = undefined;
      this.#move(subject, "working", "");
    } else if (type === "assistant.message" && data.originatingMessageId) {
      const ask = asks.find(({ messageId }) => messageId === data.originatingMessageId);
      if (ask) this.#move(ask, ask.stage, data.content);
    } else if (type === "assistant.turn_end") {
      this.#subject = asks.find(
        ({ stage, turnId }) => stage === "working" && turnId === data.turnId,
      );
    } else if (type === "session.idle" && subject) {
      this.#subject = undefined;
      this.#move(subject, "answered", subject.text);
    } else if (type === "session.error") {
      this.#subject = undefined;
      const ask = subject ?? asks.find(({ stage }) => stage === "waiting");
      if (ask && data.errorType === "dismissed") this.#move(ask, "dismissed", "");
      else if (ask) this.#move(ask, "failed", data.message);
    }
  }

  /** @type {(ask: Ask, stage: Ask["stage"], text: string) => void} */
  #move(ask, stage, text) {
    Object.assign(ask, { stage, text });
    this.#store();
    this.#onChange();
  }

  #store() {
    try {
      if (this.#file) handOver(this.#file, [...this.#asks]);
    } catch (error) {
      // The prompt is on its way all the same, so this must not mark it as failed.
      console.error("The prompts could not be stored for a reload:", error);
    }
  }
}

/** @param {Card} card */
function promptFor({ id, title, notes }) {
  const upkeep =
    `Keep the board current with its update_card action: {"id": ${id}, "column": "doing"} as you ` +
    `start, and "done" once it is finished. If you cannot finish, add the reason to its notes. ` +
    `Record any further work that you find with add_cards.`;
  return [`Work on card #${id} of the task board: ${title}`, notes, upkeep]
    .filter(Boolean)
    .join("\n\n");
}
