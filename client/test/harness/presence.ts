// Who the daemon says is at work where.
import type { Bench } from "./bench";

export async function unsavedPaths(api: Bench["api"]): Promise<string[]> {
  const { files } = await api.call("editor::presence", {});
  const unsaved = files.filter(({ authors }) => authors.some(({ state }) => state === "unsaved"));
  return unsaved.map(({ path }) => path);
}
