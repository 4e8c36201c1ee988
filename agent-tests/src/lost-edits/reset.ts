// An agent runs `git reset --hard` over a line that the user has not committed.
import type { Bench } from "../../../client/test/harness/bench";
import type { Agent } from "../agents/agent";
import type { ToolCall } from "../model/api";
import { FILE, personSaves } from "./list";

export const RESET = "git reset --hard";

/** Leaves the user's line in `FILE` as the only uncommitted work. */
export async function leaveOneLineUncommitted(bench: Bench): Promise<void> {
  bench.git("commit", "--quiet", "--all", "--allow-empty", "--message=The lists so far");
  await personSaves(bench, FILE);
}

/** The command for an agent under ACP, where Codex must leave its sandbox to write in `.git`. */
export function resetOverAcp({ tools }: Agent): ToolCall {
  return tools.privilegedShell?.(RESET) ?? tools.shell(RESET);
}
