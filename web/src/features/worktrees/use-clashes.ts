// Narrows a conflict to the lines that both sides changed, as a save does.
import type { AppliedFile, Client, Run } from "@sidebench/client";
import { skipToken, useQuery } from "@tanstack/react-query";
import { useWorkspace } from "../../shared/workspace/context";
import { clashesIn, type Difference } from "./differences";

/** The clashes of a file. Empty if they cannot be worked out, and undefined while they load. */
export function useClashes(run: Run, file: AppliedFile): Difference[] | undefined {
  const { client } = useWorkspace().api;
  const worktree = file.reason === "same_lines" ? run.work_root : null;
  const { data, error } = useQuery({
    queryKey: ["editor::merge", run.id, file],
    queryFn: worktree ? () => findClashes(client, run.root, worktree, file) : skipToken,
    gcTime: 0,
  });
  return worktree && !error ? data : [];
}

async function findClashes(client: Client, main: string, worktree: string, file: AppliedFile) {
  const read = async (root: string, path: string) =>
    (await client.call("editor::read", { root, path })).content;
  const texts = await Promise.all([
    textWhenCopied(client, worktree, file.path),
    read(main, file.from ?? file.path),
    read(worktree, file.path),
  ]);
  const [base = "", mine = "", theirs = ""] = texts.map((text) => text.replaceAll("\r\n", "\n"));
  const { regions } = await client.call("editor::merge", { base, mine, theirs });
  return clashesIn(regions, mine, theirs);
}

async function textWhenCopied(client: Client, root: string, path: string): Promise<string> {
  let page = await client.call("journal::log", { root, path });
  while (page.next !== null) {
    page = await client.call("journal::log", { root, path, before: page.next });
  }
  const first = page.changes.at(-1);
  if (!first) throw new Error(`The worktree's journal has no change to ${path}.`);
  return (await client.call("journal::show", { root, change_id: first.id, side: "before" }))
    .content;
}
