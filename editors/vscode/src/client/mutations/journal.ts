// Undoing a run or a part of it, and restoring dropped lines. Each shows a dry run first.
import type { RequestOf, UndoneFile, UndoReport } from "@sidebench/client";
import { OUTCOMES, REASONS, summary, type Verb } from "@sidebench/client/display/undo";
import { count } from "@sidebench/client/display/words";
import type { Mutation, Verdict } from "./mutate";
import { NothingToDo } from "./person";
import { listed, unsavedWarning } from "./preview";

interface Subject {
  root: string;
  title: string;
  labels: string[];
  /** The workspace's files that have unsaved edits in this window. */
  unsaved: string[];
}

export interface Undoing extends Subject {
  verb: Exclude<Verb, "Restore">;
  selection: Pick<RequestOf<"journal::undo">, "run_id" | "undo_id" | "paths" | "hunk_ids">;
  /** The run has not ended, so the undo must end it first. */
  live?: boolean;
}

export interface Restoring extends Subject {
  changeId: number;
}

const changesAnything = ({ files }: UndoReport) => files.some(({ changed }) => changed);

function describe({ path, outcome, reasons, deleted, moved_to }: UndoneFile): string {
  const fate = deleted ? " will be deleted" : moved_to === null ? "" : ` will move to ${moved_to}`;
  const why = reasons.map((reason) => REASONS[reason]).join(" ");
  return `${path}${fate}${OUTCOMES[outcome] ? `: ${OUTCOMES[outcome]}. ${why}` : ""}`;
}

function preview({ files, complete }: UndoReport, unsaved: string[]): string[] {
  const changing = files.filter(({ changed }) => changed);
  // What is kept comes first, since that is what the person would not expect.
  const shown = [
    ...files.filter(({ outcome }) => outcome !== "reverted"),
    ...changing.filter(({ outcome }) => outcome === "reverted"),
  ];
  const amount = changing.length > 0 ? count(changing.length, "file") : "Nothing";
  const paths = changing.map(({ path }) => path);
  return [
    `${amount} will change.${complete ? " All other work stays." : ""}`,
    listed(shown.map(describe)),
    ...unsavedWarning(paths, unsaved),
  ].filter(Boolean);
}

function nothingToDo(verb: Verb, { files }: UndoReport): NothingToDo {
  const kept = files.filter(({ outcome }) => outcome !== "reverted").slice(0, 3);
  const what = `There is nothing ${kept.length > 0 ? "that Sidebench can" : "left to"}`;
  return new NothingToDo([`${what} ${verb.toLowerCase()}.`, ...kept.map(describe)].join(" "));
}

/** `again` is the same request as a dry run. If it would still change a file, that was not done. */
function judge(verb: Verb, reply: UndoReport, again: UndoReport): Verdict {
  const left = again.files.find(({ changed }) => changed);
  if (left) return { failed: `${left.path} is as it was` };
  return reply.undo_id === null ? { failed: "no file changed" } : { done: summary(verb, reply) };
}

export const undo: Mutation<"journal::undo", Undoing> = {
  operation: "journal::undo",
  title: ({ title }) => title,
  labels: ({ labels }) => labels,
  async ask({ root, verb, selection, live, unsaved }, prompt, client) {
    const request = { root, ...selection, cancel: live };
    const tryOut = (include_inferred: boolean) =>
      client.call("journal::undo", { ...request, include_inferred, dry_run: true });
    const sure = await tryOut(false);
    const inDoubt = sure.files.some(({ reasons }) => reasons.includes("inferred"));
    const withInferred = inDoubt ? await tryOut(true) : sure;
    if (!changesAnything(withInferred)) throw nothingToDo(verb, withInferred);

    const details = live ? ["It is still running. Undoing its work ends it first."] : [];
    const label = live ? "End the Run and Undo" : verb;
    const include = await prompt.confirm(
      [...preview(sure, unsaved), ...details],
      [
        ...(changesAnything(sure) ? [{ label, value: false }] : []),
        ...(inDoubt ? [{ label: "Include the Inferred Changes…", value: true }] : []),
      ],
    );
    if (include) {
      const doubt = "This includes changes that were credited by their timing, and may be yours.";
      await prompt.confirm(
        [doubt, ...preview(withInferred, unsaved), ...details],
        [{ label, value: true }],
      );
    }
    return { ...request, include_inferred: include };
  },
  readBack: async ({ verb }, { request, reply }, client) =>
    judge(verb, reply, await client.call("journal::undo", { ...request, dry_run: true })),
};

export const restore: Mutation<"journal::restore", Restoring> = {
  operation: "journal::restore",
  title: ({ title }) => title,
  labels: ({ labels }) => labels,
  async ask({ root, changeId, unsaved }, prompt, client) {
    const value = { root, change_id: changeId };
    const report = await client.call("journal::restore", { ...value, dry_run: true });
    if (!changesAnything(report)) throw nothingToDo("Restore", report);
    return prompt.confirm(preview(report, unsaved), [{ label: "Restore", value }]);
  },
  readBack: async (_, { request, reply }, client) =>
    judge("Restore", reply, await client.call("journal::restore", { ...request, dry_run: true })),
};
