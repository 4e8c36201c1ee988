// Gives a daemon canvas extensions, and deals with their prompts as the user would.
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { vi } from "vitest";
import type { AttentionItem } from "../../src";
import type { Bench } from "./bench";

export type Input = Record<string, unknown>;

const CANVASES = fileURLToPath(new URL("../../../canvases", import.meta.url));

/** Copies a folder under `canvases` to the daemon's home, where it needs no trust. */
export function installCanvas(bench: Bench, folder: string, id = basename(folder)): string {
  const options = { recursive: true, dereference: true };
  cpSync(join(CANVASES, folder), join(bench.home, "extensions", id), options);
  return id;
}

export async function waitingPrompts(bench: Bench): Promise<AttentionItem[]> {
  const { items } = await bench.api.call("attention::list", {});
  return items.filter(({ kind }) => kind === "canvas_prompt");
}

/** Waits for the item of a prompt that has these words. */
export function promptWith(bench: Bench, words: string): Promise<AttentionItem> {
  return vi.waitUntil(
    async () => (await waitingPrompts(bench)).find(({ canvas }) => canvas?.prompt.includes(words)),
    { timeout: 15_000, interval: 10 },
  );
}

export async function dismissPrompt(bench: Bench, words: string): Promise<void> {
  const { id } = await promptWith(bench, words);
  await bench.client.call("attention::set", { item_id: id, state: "resolved" });
}

/** Sends the prompt that has these words to a new run of the agent. */
export async function sendPrompt(bench: Bench, words: string, agent: string) {
  const { id } = await promptWith(bench, words);
  await bench.api.call("trust::grant", {});
  return bench.client.call("canvas::send", { item_id: id, agent });
}

/** Opens an instance. `invoke` gives an action's result. */
export async function openCanvas(bench: Bench, extension_id: string, input?: Input) {
  const { instance_id, url, ...rest } = await bench.api.call("canvas::open", {
    extension_id,
    input,
  });
  return {
    ...rest,
    instance_id,
    url: url ?? "",
    invoke: async (action: string, input?: Input): Promise<unknown> =>
      (await bench.client.call("canvas::invoke", { instance_id, action, input })).result,
    close: () => bench.client.call("canvas::close", { instance_id }),
  };
}
