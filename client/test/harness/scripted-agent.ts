// An ACP agent that the test drives step by step, so that no test waits on a timer.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import { COMMANDS, configOptions } from "./agent-offers";
import type { AtEnd, Bench } from "./bench";

type Fields = Record<string, unknown>;

/** A part of a prompt: text, a link to a file, or an image. */
interface Block {
  type: string;
  text?: string;
  name?: string;
  data?: string;
}

interface Incoming {
  id?: number | string;
  method?: string;
  params?: { prompt?: Block[]; configId: string; value: string };
  result?: { outcome?: { optionId?: string } };
}

const PROCESS = fileURLToPath(new URL("scripted-agent-process.js", import.meta.url));
const sessionId = "session";
const WAIT_OPTIONS = { timeout: 15_000, interval: 10 };
const OPTIONS = [
  { optionId: "yes", name: "Yes", kind: "allow_once" },
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "no", name: "No", kind: "reject_once" },
];

let lastId = 0;

function send(socket: Socket, message: Fields): void {
  socket.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

function textBlock(text: string) {
  return { type: "text", text };
}

function sendUpdate(socket: Socket, sessionUpdate: string, fields: Fields): void {
  const params = { sessionId, update: { sessionUpdate, ...fields } };
  send(socket, { method: "session/update", params });
}

function textOf(blocks: Block[]): string {
  return blocks.map(({ text }) => text).join("\n");
}

export function outputOf(text: string) {
  return [{ type: "content", content: textBlock(text) }];
}

/** The agent's side of one prompt. */
export class Turn {
  readonly answers = new Map<unknown, Incoming["result"]>();
  readonly prompt: string;
  /** The prompts that were steered into this turn. */
  readonly steered: string[] = [];
  takesSteering = true;

  constructor(
    private readonly bench: Bench,
    private readonly socket: Socket,
    private readonly id: Incoming["id"],
    readonly blocks: Block[],
    /** The options that the daemon has set in this process. */
    readonly options: Record<string, string>,
  ) {
    this.prompt = textOf(blocks);
  }

  /** The images of the prompt, in Base64. */
  get images() {
    return this.blocks.filter(({ type }) => type === "image").map(({ data }) => data);
  }

  update(sessionUpdate: string, fields: Fields): void {
    sendUpdate(this.socket, sessionUpdate, fields);
  }

  say(text: string): void {
    this.update("agent_message_chunk", { content: textBlock(text) });
  }

  think(text: string): void {
    this.update("agent_thought_chunk", { content: textBlock(text) });
  }

  plan(steps: Record<string, "pending" | "in_progress" | "completed">): void {
    const entries = Object.entries(steps).map(([content, status]) => {
      return { content, status, priority: "medium" };
    });
    this.update("plan", { entries });
  }

  /** Starts a tool call. Returns the function that ends it. */
  tool(fields: Fields): (ending?: Fields) => void {
    const toolCallId = `call-${++lastId}`;
    this.update("tool_call", { toolCallId, status: "in_progress", ...fields });
    return (ending) =>
      this.update("tool_call_update", { toolCallId, status: "completed", ...ending });
  }

  /** The fields of a tool call that gives a file this text. */
  edit(path: string, newText: string): Fields {
    const file = resolve(this.bench.root, path);
    const oldText = existsSync(file) ? readFileSync(file, "utf8") : null;
    const diff = { type: "diff", path: file, oldText, newText };
    return {
      title: `Edit ${path}`,
      kind: "edit",
      locations: [{ path: diff.path }],
      content: [diff],
    };
  }

  read(path: string): void {
    const locations = [{ path: this.bench.path(path) }];
    this.tool({ title: `Read ${path}`, kind: "read", locations })();
  }

  /** Writes straight to disk, as real agents do. An absolute path reaches into a worktree. */
  write(path: string, text: string): void {
    const finish = this.tool(this.edit(path, text));
    send(this.socket, { write: { path: resolve(this.bench.root, path), text } });
    finish();
  }

  /** Resolves to the id of the option that was chosen. */
  async ask(call: Fields): Promise<string> {
    const id = ++lastId;
    const params = { sessionId, toolCall: { toolCallId: `ask-${id}`, ...call }, options: OPTIONS };
    send(this.socket, { id, method: "session/request_permission", params });
    return (await this.answerTo(id)).outcome?.optionId ?? "cancelled";
  }

  /** Resolves to the answer's `action` and `content`. */
  question(message: string, requestedSchema: Fields): Promise<unknown> {
    const id = ++lastId;
    const params = { sessionId, mode: "form", message, requestedSchema };
    send(this.socket, { id, method: "elicitation/create", params });
    return this.answerTo(id);
  }

  private answerTo(id: number) {
    return vi.waitUntil(() => this.answers.get(id), WAIT_OPTIONS);
  }

  /** Says what runs in the background, as Claude does. */
  background(...descriptions: string[]): void {
    const tasks = descriptions.map((description) => ({ description }));
    this.asClaude({ subtype: "background_tasks_changed", tasks });
  }

  /** Says that the agent goes on by itself after its turn, or has stopped again. */
  goOn(state: "running" | "idle"): void {
    this.asClaude({ subtype: "session_state_changed", state });
  }

  private asClaude(message: Fields): void {
    send(this.socket, { method: "_claude/sdkMessage", params: { sessionId, message } });
  }

  end(stopReason = "end_turn"): void {
    send(this.socket, { id: this.id, result: { stopReason } });
  }

  crash(stderr: string): void {
    send(this.socket, { crash: stderr });
  }
}

function greeting(offersAll: boolean): Fields {
  const agentCapabilities = { loadSession: true, promptCapabilities: { image: offersAll } };
  return { protocolVersion: 1, agentCapabilities, _meta: { steering: { supported: offersAll } } };
}

/**
 * Declares an agent to the daemon. Returns a function that waits for its next prompt. With
 * `offersAll` it has steering, images, options and commands.
 */
export async function declareAgent(
  bench: Bench,
  name: string,
  description = "A scripted agent",
  atEnd: AtEnd = onTestFinished,
  { offersAll = false } = {},
) {
  const address = join(bench.scratch, `${name}.sock`);
  const turns: Turn[] = [];
  const server = createServer((socket) => {
    let turn: Turn | undefined;
    const chosen: Record<string, string> = {};
    // The daemon ends the process whenever it likes.
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    lines.on("line", (line) => {
      const { id, method, params, result } = JSON.parse(line) as Incoming;
      if (method === "session/prompt") {
        turns.push((turn = new Turn(bench, socket, id, params?.prompt ?? [], { ...chosen })));
      } else if (method === "_session/steering") {
        if (turn?.takesSteering) turn.steered.push(textOf(params?.prompt ?? []));
        send(socket, {
          id,
          result: { outcome: turn?.takesSteering ? "injected" : "promptRequired" },
        });
      } else if (method === "session/set_config_option" && params) {
        chosen[params.configId] = params.value;
        send(socket, { id, result: { configOptions: configOptions(chosen) } });
      } else if (method === "session/cancel") {
        turn?.end("cancelled");
      } else if (method === undefined) {
        turn?.answers.set(id, result ?? {});
      } else if (method === "initialize") {
        send(socket, { id, result: greeting(offersAll) });
      } else if (id !== undefined && offersAll) {
        send(socket, { id, result: { sessionId, configOptions: configOptions(chosen) } });
        sendUpdate(socket, "available_commands_update", { availableCommands: COMMANDS });
      } else if (id !== undefined) {
        send(socket, { id, result: { sessionId } });
      }
    });
  });
  await once(server.listen(address), "listening");
  atEnd(() => void server.close());

  const command = JSON.stringify([process.execPath, PROCESS, address]);
  const definition = `---\ndescription: ${description}\ncommand: ${command}\n---\n`;
  bench.write(`../home/.sidebench/agents/${name}.md`, definition);
  return () => vi.waitUntil(() => turns.shift(), WAIT_OPTIONS);
}
