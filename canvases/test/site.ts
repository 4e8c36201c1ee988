// Talks to one of our own canvases as its page does.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";

export function post(url: string, command: string, input: unknown = {}): Promise<Response> {
  return fetch(new URL(command, url), { method: "POST", body: JSON.stringify(input) });
}

/** Follows the event stream. `state` is always the latest. */
export async function watch<State>(url: string) {
  const request = get(new URL("events", url));
  onTestFinished(() => void request.destroy());
  const [response] = (await once(request, "response")) as [IncomingMessage];
  const watcher = { state: undefined as State, hasEnded: false };
  response.on("close", () => (watcher.hasEnded = true));
  createInterface({ input: response })
    .on("error", () => response.destroy()) // Closing a canvas cuts the stream.
    .on("line", (line) => line && (watcher.state = JSON.parse(line.replace("data: ", ""))));
  await vi.waitUntil(() => watcher.state, { timeout: 15_000, interval: 5 });
  return watcher;
}

/** Unlike `fetch`, this sends a path and a Host just as they are given. */
export async function statusOf(url: string, path: string, host = new URL(url).host) {
  const request = get(url, { path, headers: { host } });
  const [response] = (await once(request, "response")) as [IncomingMessage];
  response.destroy();
  return response.statusCode;
}
