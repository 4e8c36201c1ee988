import { relative } from "node:path";
import type { Bench } from "../../../client/test/harness/bench";
import type { Turn } from "../../../web/e2e/puppet";

/** Has the agent write a file by its absolute path, which for a worktree is not in the workspace. */
export function writeIn(bench: Bench, turn: Turn, file: string, text: string): void {
  turn.write(relative(bench.root, file), text);
}
