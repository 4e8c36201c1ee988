// Applying a run's worktree, or one of its files, to the workspace. It shows a dry run first.
import type { AppliedFile, Run } from "@sidebench/client";
import { count } from "@sidebench/client/display/words";
import {
  applyNotes,
  applySummary,
  conflictReason,
  describeApplyDryRun,
} from "@sidebench/client/display/worktrees";
import { runLabels } from "../display/labels";
import type { Mutation } from "./mutate";
import { listed, unsavedWarning } from "./preview";
import { NothingToDo } from "./ui";

export interface Applying {
  run: Run;
  /** If set, only this file is applied. */
  path?: string;
  /** The workspace's files that have unsaved edits in this window. */
  unsaved: string[];
}

function describe(file: AppliedFile): string {
  const { path, conflict, reason, added, removed } = file;
  if (conflict) return `${path}: ${conflictReason(reason)}`;
  const lines = [added > 0 && `+${added}`, removed > 0 && `−${removed}`].filter(Boolean).join(" ");
  const facts = [lines, ...applyNotes(file)].filter(Boolean).join(", ");
  return facts ? `${path} (${facts})` : path;
}

function pathsOf(files: AppliedFile[]): string[] {
  return files.map(({ path }) => path);
}

const REMEDY = "Choose “Compare with the Workspace” on such a file, and make the two sides agree.";

export const apply: Mutation<"runs::apply", Applying> = {
  operation: "runs::apply",
  title: ({ path }) => `Apply the ${path === undefined ? "run" : "file"} to the workspace`,
  labels: ({ run, path }) => [...runLabels(run), ...(path === undefined ? [] : [path])],
  async ask({ run, path, unsaved }, prompt, client) {
    const request = { run_id: run.id, paths: path === undefined ? undefined : [path] };
    const { files, warnings } = await client.call("runs::apply", { ...request, dry_run: true });
    if (files.length === 0) {
      throw new NothingToDo([describeApplyDryRun({ files }), ...warnings].join(" "));
    }
    const conflicting = files.filter(({ conflict }) => conflict);
    const clean = files.filter(({ conflict }) => !conflict);
    const conflicts = [describeApplyDryRun({ files }), listed(conflicting.map(describe)), REMEDY];
    if (clean.length === 0) throw new Error([...conflicts, ...warnings].join(" "));

    const isWhole = conflicting.length === 0;
    const lead = isWhole
      ? describeApplyDryRun({ files })
      : `${count(clean.length, "other file")} can be applied now.`;
    const preview = [
      `${lead}\n${listed(clean.map(describe))}`,
      ...warnings,
      ...unsavedWarning(pathsOf(clean), unsaved),
    ];
    if (isWhole) return prompt.confirm(preview, [{ label: "Apply", value: request }]);
    return prompt.confirm(
      [conflicts.join("\n"), ...preview],
      [{ label: "Apply Only the Others", value: { ...request, paths: pathsOf(clean) } }],
    );
  },
  async readBack(_, { request, reply }, client) {
    const { files } = await client.call("runs::apply", { ...request, dry_run: true });
    const conflicts = files.filter(({ conflict }) => conflict).map(describe);
    if (conflicts.length > 0) {
      return { failed: `a conflict has come up, and nothing was written. ${listed(conflicts)}` };
    }
    if (files[0]) return { failed: `${files[0].path} is as it was` };
    if (reply.files.length === 0) return { failed: "no file changed" };
    return { done: [applySummary(reply), ...reply.warnings].join(" ") };
  },
};
