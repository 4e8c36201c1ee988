// Starts each mutation from a row or a transcript, and offers a next step, such as Undo, when it
// succeeds.
import {
  draftOf,
  type AttentionItem,
  type FileDiff,
  type Run,
  type Schedule,
  type UndoReport,
} from "@sidebench/client";
import { writtenFiles } from "@sidebench/client/display/apply";
import { linesLabel } from "@sidebench/client/display/attachments";
import { TAKE_BACK_TITLE, type Disposition } from "@sidebench/client/display/attention";
import { TRUST_RISK } from "@sidebench/client/display/launch";
import { canResume, isLive, RUN_STATES } from "@sidebench/client/display/runs";
import { unsentPrompts } from "@sidebench/client/display/unsent";
import type { Block } from "./diffs/blocks";
import { itemLabels, lineCounts, runLabel, runLabels } from "./display/labels";
import { unsavedIn } from "./files/open";
import { selectedLines } from "./files/selection";
import { apply } from "./mutations/apply";
import { reopen, restoreStash, setDisposition, type ItemSubject } from "./mutations/attention";
import { commit } from "./mutations/commit";
import { takeBack } from "./mutations/conversation";
import { restore, restoreFiles, undo, type Undoing } from "./mutations/journal";
import { launch, type Launching } from "./mutations/launch";
import { mutate, mutateInPlace, type MutationContext } from "./mutations/mutate";
import { answer, cancel, resume, stopBackground } from "./mutations/runs";
import { createSchedule, triggerSchedule } from "./mutations/schedules";
import { NothingToDo, type Choice, type Offer } from "./mutations/ui";
import type { ViewContext } from "./views/view-context";

/** `workspace` is the run's workspace, which an undo in its worktree can change too. */
type Undo = Omit<Undoing, "unsaved" | "unsavedInWorkspace"> & { workspace?: string };

/** The titles for the kinds of item whose restore covers whole files. */
const FILE_RESTORES: Partial<Record<AttentionItem["kind"], string>> = {
  destroyed: "Restore the destroyed files",
  left_worktree: TAKE_BACK_TITLE,
};

export class Steering {
  /** The runs whose commit is being asked about or made, so that a double click starts only one. */
  private readonly committing = new Set<string>();

  /** `trust` runs the command in a terminal, since the extension's token cannot grant trust. */
  constructor(
    private readonly mutationContext: MutationContext,
    private readonly viewContext: ViewContext,
    private readonly trust: (root: string) => void,
  ) {}

  cancel(run: Run, invocationId = run.invocation_id) {
    return mutate(this.mutationContext, cancel, { run, invocationId });
  }

  resume(run: Run) {
    return mutate(this.mutationContext, resume, { run });
  }

  resend(run: Run, invocationId: string) {
    const unsent = unsentPrompts(run).find(({ id }) => id === invocationId);
    if (!unsent) throw new NothingToDo("That prompt was already sent again.");
    return mutate(this.mutationContext, resume, { run, unsent });
  }

  /** Moves a queued prompt back into the transcript's box. */
  async takeBack(run: Run, invocationId: string) {
    const queued = run.invocations.find(({ id }) => id === invocationId);
    if (queued?.status !== "queued") throw new NothingToDo("That prompt is no longer queued.");
    await mutateInPlace(this.mutationContext, takeBack, { run, invocationId });
    const added = await draftOf(this.mutationContext.client, run.id, queued);
    this.viewContext.unsent.edit(run.id, { added });
  }

  stopBackground(run: Run) {
    if (isLive(run)) {
      throw new NothingToDo("The run is at work again. Cancel it to stop all of it.");
    }
    return mutate(this.mutationContext, stopBackground, run);
  }

  /** Adds the editor's selection to a run's next prompt, or to the launch form. */
  async quoteSelection() {
    const { model, unsent, transcripts } = this.viewContext;
    const { root, selection } = selectedLines(model);
    const runs = model.runs.value?.runs.filter(canResume) ?? [];
    const choices: Choice<Run | null>[] = runs
      .filter((run) => run.root === root || run.work_root === root)
      .map((run) => ({ label: runLabel(run), description: RUN_STATES[run.status], value: run }));
    if (model.link.canUse("launch")) choices.push({ label: "A new run", value: null });
    if (choices.length === 0) throw new NothingToDo("No run here takes a prompt.");
    const prompt = this.mutationContext.ui.prompt("Add to a prompt", [linesLabel(selection)]);
    const run = await prompt.pick("Which run", choices);
    if (run) transcripts.show(run.id, { preserveFocus: false });
    else await this.showLaunchForm(root);
    unsent.edit(run?.id ?? root, { added: { selections: [selection] } });
  }

  async showLaunchForm(root?: string) {
    this.viewContext.launchForms.show(await this.trustedRoot("New run", root));
  }

  answer(run: Run, requestId = run.pending_permission?.request_id, allow?: boolean) {
    // A question's form is in the transcript.
    if (run.pending_question && !requestId) {
      return this.viewContext.transcripts.show(run.id, { preserveFocus: false });
    }
    const request = run.pending_permission;
    if (!request || request.request_id !== requestId) {
      throw new NothingToDo("That request was already answered or withdrawn.");
    }
    return mutate(this.mutationContext, answer, { run, request, allow });
  }

  /** Applies the whole run, or one of its files. */
  apply(run: Run, path?: string) {
    const unsaved = unsavedIn(this.viewContext.model, run.root);
    const undoIt = async () =>
      this.undoRun(await this.mutationContext.client.call("runs::get", { run_id: run.id }));
    // Undo is offered only once all is applied and some is written, because undoing the run would
    // otherwise change its worktree.
    return mutate(this.mutationContext, apply, { run, path, unsaved }, (reply, request) =>
      request.paths || writtenFiles(reply.files, request.settlements).length === 0
        ? undefined
        : { label: "Undo", run: undoIt },
    );
  }

  async commit(run: Run) {
    if (this.committing.has(run.id)) return;
    this.committing.add(run.id);
    try {
      await mutate(this.mutationContext, commit, run);
    } finally {
      this.committing.delete(run.id);
    }
  }

  setDisposition({ item, run }: ItemSubject, state: Disposition) {
    return mutate(this.mutationContext, setDisposition, { item, run, state }, (revised) => ({
      label: "Undo",
      run: () => this.reopen({ item: revised, run }),
    }));
  }

  reopen({ item, run }: ItemSubject) {
    return mutate(this.mutationContext, reopen, { item, run });
  }

  restoreStash({ item, run }: ItemSubject) {
    return mutate(this.mutationContext, restoreStash, { item, run });
  }

  /** Undoes the whole run, one of its files, or one block of that file. */
  undoRun(run: Run, file?: FileDiff, block?: Block) {
    const part = block
      ? `${file?.path}, ${block.place.toLowerCase()} (${lineCounts(block.hunks) || "no lines"}) ${block.excerpt}`
      : file?.path;
    const root = this.viewContext.model.rootOf(run);
    const where = root === run.root ? "In the workspace" : "In its worktree";
    return this.undo({
      verb: "Undo",
      title: undoTitle(file, block),
      labels: [...runLabels(run), ...(part ? [part] : []), ...(run.worktree ? [where] : [])],
      root,
      workspace: run.root,
      live: isLive(run),
      selection: {
        run_id: run.id,
        paths: file && [file.path],
        hunk_ids: block?.hunks.map(({ id }) => id),
      },
    });
  }

  reverseRepair(run: Run, undo_id: string, path: string) {
    const labels = [...runLabels(run), `${path} becomes as the agent wrote it`];
    const title = "Reverse the repair";
    return this.undo({ verb: "Undo", title, labels, root: run.root, selection: { undo_id } });
  }

  restore(item: AttentionItem, run: Run | undefined, changeId: number) {
    const { root } = item;
    const isFiles = item.kind in FILE_RESTORES;
    const title = FILE_RESTORES[item.kind] ?? "Restore the dropped lines";
    const subject = { root, title, labels: itemLabels(item, run) };
    const unsaved = unsavedIn(this.viewContext.model, root);
    const restoring = { ...subject, changeId, unsaved, itemId: item.id };
    return mutate(this.mutationContext, isFiles ? restoreFiles : restore, restoring, (report) =>
      this.reversalOffer({ ...subject, verb: "Undo", title: "Undo the restore" }, report),
    );
  }

  async launch(what?: Launching["what"], root?: string) {
    const subject = { root: await this.trustedRoot("Launch", root), what };
    const known = this.viewContext.model.runs.value?.runs.map(({ id }) => id) ?? [];
    const run = await mutate(this.mutationContext, launch, { ...subject, known });
    if (run) this.viewContext.transcripts.show(run.id);
  }

  async schedule(what?: Launching["what"], root?: string) {
    const subject = { root: await this.trustedRoot("Create a schedule", root), what };
    await mutate(this.mutationContext, createSchedule, subject);
  }

  trigger(schedule: Schedule) {
    return mutate(this.mutationContext, triggerSchedule, schedule, ({ id }) => ({
      label: "Show Transcript",
      run: () => this.viewContext.transcripts.show(id),
    }));
  }

  private undo(subject: Undo): Promise<unknown> {
    const unsaved = unsavedIn(this.viewContext.model, subject.root);
    const unsavedInWorkspace = unsavedIn(this.viewContext.model, subject.workspace ?? subject.root);
    const verb = subject.verb === "Undo" ? "Redo" : "Undo";
    const title = verb === "Redo" ? "Redo what was undone" : "Undo it again";
    return mutate(
      this.mutationContext,
      undo,
      { ...subject, unsaved, unsavedInWorkspace },
      (report) => this.reversalOffer({ ...subject, verb, title, live: false }, report),
    );
  }

  private reversalOffer(subject: Omit<Undo, "selection">, { undo_id }: UndoReport): Offer {
    return { label: subject.verb, run: () => this.undo({ ...subject, selection: { undo_id } }) };
  }

  /**
   * Chooses a workspace and checks its trust first, so that nobody types a prompt that cannot be
   * sent.
   */
  private async trustedRoot(title: string, given: string | undefined): Promise<string> {
    const { windowRoots, client } = this.viewContext.model;
    if (!given && windowRoots.length === 0) {
      throw new NothingToDo("Sidebench has not opened this window's folder.");
    }
    const choices = windowRoots.map((value) => ({ label: value, value }));
    const root =
      given ??
      (windowRoots.length === 1 ? windowRoots[0] : undefined) ??
      (await this.mutationContext.ui.prompt(title, []).pick("In which workspace", choices));
    if ((await client.call("runs::agents", { root })).trusted) return root;

    await this.mutationContext.ui
      .prompt("Sidebench does not trust this workspace yet", [root])
      .confirm([TRUST_RISK], [{ label: "Run “sidebench trust”", value: true }]);
    this.trust(root);
    throw new NothingToDo("Once the workspace is trusted, start again.");
  }
}

function undoTitle(file?: FileDiff, block?: Block): string {
  if (block) return "Undo the hunk";
  return file ? "Undo the run's change to the file" : "Undo the run";
}
