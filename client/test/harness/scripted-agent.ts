// An ACP agent that the test drives step by step, so that no test waits on a timer.
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { onTestFinished, vi } from "vitest";
import type { AtEnd, Bench } from "./bench";

type Fields = Record<string, unknown>;

interface Incoming {
  id?: number | string;
  method?: string;
  params?: { prompt?: { text?: string }[] };
  result?: { outcome: { optionId?: string } };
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

export function outputOf(text: string) {
  return [{ type: "content", content: textBlock(text) }];
}

/** The agent's side of one prompt. */
export class Turn {
  readonly answers = new Map<unknown, string>();

  constructor(
    private readonly bench: Bench,
    private readonly socket: Socket,
    private readonly id: Incoming["id"],
    readonly prompt: string,
  ) {}

  update(sessionUpdate: string, fields: Fields): void {
    const params = { sessionId, update: { sessionUpdate, ...fields } };
    send(this.socket, { method: "session/update", params });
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
  ask(call: Fields): Promise<string> {
    const id = ++lastId;
    const params = { sessionId, toolCall: { toolCallId: `ask-${id}`, ...call }, options: OPTIONS };
    send(this.socket, { id, method: "session/request_permission", params });
    return vi.waitUntil(() => this.answers.get(id), WAIT_OPTIONS);
  }

  end(stopReason = "end_turn"): void {
    send(this.socket, { id: this.id, result: { stopReason } });
  }

  crash(stderr: string): void {
    send(this.socket, { crash: stderr });
  }
}

/** Declares an agent to the daemon. Returns a function that waits for its next prompt. */
export async function declareAgent(
  bench: Bench,
  name: string,
  description = "A scripted agent",
  atEnd: AtEnd = onTestFinished,
) {
  const address = join(bench.scratch, `${name}.sock`);
  const turns: Turn[] = [];
  const server = createServer((socket) => {
    let turn: Turn | undefined;
    // The daemon ends the process whenever it likes.
    const lines = createInterface({ input: socket }).on("error", () => socket.destroy());
    lines.on("line", (line) => {
      const { id, method, params, result } = JSON.parse(line) as Incoming;
      if (method === "session/prompt") {
        const prompt = params?.prompt?.map(({ text }) => text).join("\n") ?? "";
        turns.push((turn = new Turn(bench, socket, id, prompt)));
      } else if (method === "session/cancel") {
        turn?.end("cancelled");
      } else if (method === undefined) {
        turn?.answers.set(id, result?.outcome.optionId ?? "cancelled");
      } else if (method === "initialize") {
        send(socket, {
          id,
          result: { protocolVersion: 1, agentCapabilities: { loadSession: true } },
        });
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
