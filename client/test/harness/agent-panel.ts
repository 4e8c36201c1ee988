// An editor's agent panel, which talks to a declared agent through `sidebench acp`.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { onTestFinished } from "vitest";
import { daemonBinary, type AtEnd, type Bench } from "./bench";

/** Starts a conversation with this prompt. */
export async function promptFromPanel(
  bench: Bench,
  agent: string,
  text: string,
  atEnd: AtEnd = onTestFinished,
): Promise<void> {
  const proxy = spawn(daemonBinary(), ["acp", agent], {
    cwd: bench.root,
    env: bench.env,
    stdio: ["pipe", "pipe", "inherit"],
  });
  atEnd(() => void proxy.kill());
  const answers = createInterface({ input: proxy.stdout })[Symbol.asyncIterator]();
  const send = (method: string, params: object) =>
    proxy.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: method, method, params })}\n`);
  send("initialize", { protocolVersion: 1, clientCapabilities: {} });
  await answers.next();
  send("session/new", { cwd: bench.root, mcpServers: [] });
  await answers.next();
  send("session/prompt", { sessionId: "session", prompt: [{ type: "text", text }] });
}
