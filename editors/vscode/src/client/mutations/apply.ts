// Applying a run's worktree, or one of its files, to the workspace. It shows a dry run first.
import type { AppliedFile, ApplyReport, Run } from "@sidebench/client";
import {
  applySummary,
  branchConsent,
  branchName,
  describeApplyDryRun,
  isRefused,
  PREVIEW_CHANGED,
} from "@sidebench/client/display/apply";
import {
  asDecided,
  conflictReason,
  fileChoices,
  type Decision,
} from "@sidebench/client/display/settling";
import { count } from "@sidebench/client/display/words";
import { runLabels } from "../display/labels";
import { describeFile, joinedTexts } from "./apply-preview";
import type { Mutation } from "./mutate";
import { listed, unsavedWarning } from "./preview";
import { NothingToDo, type Choice, type Prompt } from "./ui";

export interface Applying {
  run: Run;
  /** If set, only this file is applied. */
  path?: string;
  /** The workspace's files that have unsaved edits in this window. */
  unsaved: string[];
}

type Decisions = Map<string, Decision>;
type Step = "apply" | "join" | "choose";

function pathsOf(files: AppliedFile[]): string[] {
  return files.map(({ path }) => path);
}

function isTouching({ reason }: AppliedFile): boolean {
  return reason === "touching";
}

/**
 * The buttons of one preview. A way to settle leads to another preview, because Enter presses a
 * dialog's first button, and that must not choose for the user.
 */
function buttonsFor(open: AppliedFile[], ready: AppliedFile[]): Choice<Step>[] {
  if (open.length === 0) return [{ label: "Apply", value: "apply" }];
  const buttons: Choice<Step>[] = [];
  if (open.some(isTouching)) buttons.push({ label: "Keep Both…", value: "join" });
  buttons.push({ label: "Choose for Each File…", value: "choose" });
  if (ready.length > 0) buttons.push({ label: "Apply Only the Others", value: "apply" });
  return buttons;
}

async function chooseForEach(open: AppliedFile[], decisions: Decisions, prompt: Prompt) {
  for (const file of open) {
    const choices = fileChoices(file).map(({ keep, label, consequence }) => {
      return { label, description: consequence, value: keep };
    });
    const later = { label: "Leave it for later", value: null };
    const question = `${file.path}: ${conflictReason(file.reason)}`;
    const keep = await prompt.pick(question, [...choices, later]);
    if (keep) decisions.set(file.path, { keep });
  }
}

/** Shows previews until the user applies. Resolves to the files to apply, and their decisions. */
async function settle({ files, warnings }: ApplyReport, subject: Applying, prompt: Prompt) {
  const decisions: Decisions = new Map();
  const describe = (file: AppliedFile) => describeFile(file, decisions.get(file.path));
  for (;;) {
    const open = files.filter(({ path, conflict }) => conflict && !decisions.has(path));
    const ready = files.filter((file) => !open.includes(file));
    const details: string[] = [];
    if (open.length > 0) {
      const lead = describeApplyDryRun({ conflict: true, files: open });
      details.push(`${lead}\n${listed(open.map(describe))}`, ...joinedTexts(open));
    }
    if (ready.length > 0) {
      const lead =
        open.length + decisions.size === 0
          ? describeApplyDryRun({ conflict: false, files })
          : `${count(ready.length, open.length > 0 ? "other file" : "file")} can be applied now.`;
      // Settled files come first, so that a long list does not hide what the user gives up.
      const sorted = [...ready].sort((a, b) => Number(b.conflict) - Number(a.conflict));
      details.push(`${lead}\n${listed(sorted.map(describe))}`);
    }
    details.push(...warnings, ...unsavedWarning(pathsOf(ready), subject.unsaved));

    const step = await prompt.confirm(details, buttonsFor(open, ready));
    if (step === "apply") return { ready, decisions };
    if (step === "choose") await chooseForEach(open, decisions, prompt);
    else for (const { path } of open.filter(isTouching)) decisions.set(path, { keep: "both" });
  }
}

export const apply: Mutation<"runs::apply", Applying> = {
  operation: "runs::apply",
  title: ({ path }) => `Apply the ${path === undefined ? "run" : "file"} to the workspace`,
  labels: ({ run, path }) => [...runLabels(run), ...(path === undefined ? [] : [path])],
  async ask(subject, prompt, client) {
    const run_id = subject.run.id;
    const asked = subject.path === undefined ? undefined : [subject.path];
    const report = await client.call("runs::apply", { run_id, paths: asked, dry_run: true });
    const verdict = [describeApplyDryRun(report), ...report.warnings].join(" ");
    if (isRefused(report)) throw new Error(verdict);
    if (report.files.length === 0) throw new NothingToDo(verdict);

    const { ready, decisions } = await settle(report, subject, prompt);
    if (report.branch_change) {
      const label = `Apply to ${branchName(report.branch_change.to)}`;
      await prompt.confirm([`${branchConsent(report.branch_change)}?`], [{ label, value: true }]);
    }
    const paths = ready.length === report.files.length ? asked : pathsOf(ready);
    return { run_id, paths, ...asDecided(ready, decisions) };
  },
  whenStale: PREVIEW_CHANGED,
  async readBack(_, { request: { run_id, paths, settlements }, reply }, client) {
    if (reply.conflict) {
      const conflicts = reply.files.filter(({ conflict }) => conflict);
      const why = [listed(conflicts.map((file) => describeFile(file))), ...reply.warnings];
      return { failed: `a conflict remains, and nothing was written. ${why.join(" ").trim()}` };
    }
    const { files } = await client.call("runs::apply", { run_id, paths, dry_run: true });
    if (files[0]) return { failed: `${files[0].path} is as it was` };
    if (reply.files.length === 0) return { failed: "no file changed" };
    return { done: [applySummary(reply.files, settlements), ...reply.warnings].join(" ") };
  },
};
