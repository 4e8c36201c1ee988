// Committing the hunks of a run that the user ticks.
import {
  hasCode,
  uncommittedHunks,
  type Client,
  type DiffHunk,
  type RequestOf,
  type Run,
} from "@sidebench/client";
import {
  APPLY_FIRST,
  committedNote,
  dependencyReason,
  NOTHING_TO_COMMIT,
} from "@sidebench/client/display/commits";
import { lineCounts, oneLine, runLabels } from "../display/labels";
import type { Mutation } from "./mutate";
import { NothingToDo, required, type Choice, type Prompt } from "./ui";

type Request = RequestOf<"editor::git::commit">;

export const commit: Mutation<"editor::git::commit", Run> = {
  operation: "editor::git::commit",
  title: () => "Commit this run",
  // The invocation is not named, because the hunks are those of all the run's prompts.
  labels: (run) => runLabels(run).slice(0, 1),
  async ask({ id: run_id, root, title }, prompt, client) {
    const { isInWorktree, files } = await uncommittedHunks(client.workspace(root), run_id);
    if (files.length === 0) throw new NothingToDo(isInWorktree ? APPLY_FIRST : NOTHING_TO_COMMIT);
    const choices = files.flatMap(({ path, hunks }) => hunks.map((hunk) => choiceOf(path, hunk)));
    const hunk_ids = await prompt.tick("The hunks to commit", choices);
    if (hunk_ids.length === 0) {
      throw new NothingToDo("No hunk was ticked, so nothing was committed.");
    }
    const selection = { root, run_id, hunk_ids };
    const with_others = await askAboutOthers(selection, prompt, client);
    const message = await prompt.type({
      text: "The commit's message",
      initial: title,
      check: required("Say what the commit changes."),
    });
    return { ...selection, with_others, message };
  },
  async readBack({ root }, { reply }, client) {
    if (!reply.committed) return { failed: "nothing of that was left to commit" };
    const { head } = await client.call("editor::git::status", { root });
    return head?.sha === reply.sha
      ? { done: committedNote(reply) }
      : { failed: "HEAD is another commit" };
  },
};

function choiceOf(path: string, hunk: DiffHunk): Choice<string> {
  const facts = [
    lineCounts([hunk]),
    hunk.state === "changed" && "changed since",
    hunk.note ?? oneLine(hunk.added_text || hunk.removed_text),
  ];
  return {
    label: hunk.note === null ? `${path}:${hunk.line}` : path,
    description: facts.filter(Boolean).join(" · "),
    value: hunk.id,
  };
}

/** Resolves to true if the hunks depend on others' lines, and the user takes those along. */
async function askAboutOthers(selection: Request, prompt: Prompt, client: Client) {
  try {
    await client.call("editor::git::commit", { ...selection, dry_run: true });
    return false;
  } catch (error) {
    if (!hasCode(error, "depends_on_others")) throw error;
    const choice = "You can take those lines along, or cancel and leave that hunk out.";
    return prompt.confirm(
      [dependencyReason(error), choice],
      [{ label: "Take Those Lines Along", value: true }],
    );
  }
}
