// The run tree: runs, the prompts that wait in them, and their files and hunks.
import { basename } from "node:path";
import type { Author, FileDiff, Run } from "@sidebench/client";
import { promptSummary } from "@sidebench/client/display/attachments";
import { authorLabel, authorsToName, isByRun } from "@sidebench/client/display/authors";
import { workNote } from "@sidebench/client/display/commits";
import { absenceOf, HUNK_ELSEWHERE, isPresent } from "@sidebench/client/display/hunks";
import { describeKept, keptLabel } from "@sidebench/client/display/kept";
import {
  backgroundLabel,
  canCommit,
  canResume,
  filesLabel,
  filesWritten,
  hasChanges,
  hasFailed,
  isLive,
  nameOfRun,
  progressOf,
  RUN_STATES,
  untracedNote,
} from "@sidebench/client/display/runs";
import { count, shortTime } from "@sidebench/client/display/words";
import {
  awaitsApply,
  describeWorktree,
  executorLabel,
  isDiscarded,
  isWholePatch,
  landingNote,
  WHOLE_PATCH,
} from "@sidebench/client/display/worktrees";
import { blocksOf, type Block } from "../diffs/blocks";
import { lineCounts, oneLine, runLabel, runLabels, type Invocation } from "../display/labels";
import { openFile } from "../files/open";
import { folderOf, iconOf, PathRow } from "./path-row";
import { GroupRow, NoteRow, Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

export const STATUS_ICONS: Record<Run["status"], string> = {
  queued: "watch",
  running: "loading~spin",
  waiting: "question",
  cancelling: "loading~spin",
  completed: "pass",
  failed: "error",
  cancelled: "circle-slash",
  timed_out: "error",
  interrupted: "debug-disconnect",
};

const MAX_FILES = 200;

function byLine(authors: Author[]): string | false {
  const names = new Set(authors.map((author) => authorLabel(author)));
  return names.size > 0 && `by ${[...names].join(", ")}`;
}

/** The icon also shows what became of the work, because a narrow side bar cuts the text off. */
function runIcon(run: Run, work: Run["work"]): string {
  if (run.status !== "completed") return STATUS_ICONS[run.status];
  if (awaitsApply(run)) return "git-pull-request";
  if (work === "committed") return "git-commit";
  return work === "undone" ? "discard" : STATUS_ICONS.completed;
}

export class RunRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    readonly run: Run,
  ) {
    super();
    // `children` is set only if there are some, because it gives the row an expand arrow.
    if (run.files.length > 0 || hasChanges(run) || this.queued.length > 0) {
      this.children = () => this.parts();
    }
  }

  describe(): RowAppearance {
    const { run, viewContext } = this;
    const { status, reason, root, invocations } = run;
    const prompts = invocations.filter(({ background }) => !background).length;
    const written = filesWritten(run);
    const work = viewContext.model.work.value?.[run.id];
    const isApart = viewContext.model.showsAll || viewContext.model.windowRoots.length > 1;
    return {
      id: run.id,
      label: runLabel(run),
      description: [
        isApart && basename(root),
        workNote(work),
        RUN_STATES[status],
        backgroundLabel(run),
        executorLabel(run),
        isLive(run) && progressOf(run),
        prompts > 1 && count(prompts, "prompt"),
        written > 0 && filesLabel(run),
        shortTime(run.created_at),
      ],
      tooltip: [
        ...runLabels(run),
        ...(run.worktree ? [describeWorktree(run.worktree, isLive(run))] : []),
        ...(reason ? [reason.message] : []),
        ...[untracedNote(run) ?? []].flat(),
      ],
      icon: runIcon(run, work),
      colour: hasFailed(run) ? "list.errorForeground" : viewContext.colourOf(nameOfRun(run)),
      menuContext: [
        "run",
        isLive(run) && status !== "cancelling" && "cancellable",
        canResume(run) && "resumable",
        (run.pending_permission ?? run.pending_question) !== null && "asking",
        !isLive(run) && run.background.length > 0 && "backgrounded",
        hasChanges(run) && "wrote",
        awaitsApply(run) && "unapplied",
        canCommit({ ...run, work }) && "uncommitted",
      ],
    };
  }

  override open(): void {
    this.viewContext.transcripts.show(this.run.id);
  }

  private get queued(): Invocation[] {
    const { invocations, invocation_id } = this.run;
    return invocations.filter(({ id, status }) => status === "queued" && id !== invocation_id);
  }

  private parts(): Row[] {
    const { run, viewContext } = this;
    const root = viewContext.model.rootOf(run);
    const { files, error } = hasChanges(run)
      ? viewContext.changes.of(run.id, root, root !== run.root)
      : { files: [] };
    const changed = files?.slice(0, MAX_FILES) ?? [];
    const more = (files?.length ?? 0) - changed.length;
    const read = run.files.filter(({ access }) => access === "read");

    const rows: Row[] = this.queued.map((invocation) => new QueuedRow(run, invocation));
    for (const file of changed) rows.push(new FileRow(viewContext, run, file));
    if (!files) rows.push(new NoteRow(error ?? "Reading its changes…"));
    if (more > 0) {
      rows.push(new MoreRow(count(more, "more file"), () => viewContext.diffs.showRun(run)));
    }
    if (read.length > 0) {
      const group = {
        id: `${run.id}/read`,
        label: `Read ${count(read.length, "file")}`,
        icon: "eye",
      };
      rows.push(
        new GroupRow(group, () => read.map(({ path }) => new PathRow(viewContext, { root, path }))),
      );
    }
    const nothing = isDiscarded(run)
      ? "Its worktree was discarded."
      : "It left every file as it was.";
    return rows.length > 0 ? rows : [new NoteRow(nothing)];
  }
}

export class QueuedRow extends Row {
  constructor(
    readonly run: Run,
    readonly invocation: Invocation,
  ) {
    super();
  }

  describe(): RowAppearance {
    return {
      id: this.invocation.id,
      label: oneLine(promptSummary(this.invocation)),
      description: ["queued"],
      icon: STATUS_ICONS.queued,
      menuContext: ["cancellable"],
    };
  }
}

export class FileRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    readonly run: Run,
    readonly file: FileDiff,
  ) {
    super();
  }

  describe(): RowAppearance {
    const { path, kind, hunks, inferred, kept, landing } = this.file;
    const absence = hunks.length > 0 ? absenceOf(hunks) : null;
    const authors = authorsToName(this.file, this.run.id);
    return {
      id: `${this.run.id}/changed/${path}`,
      label: basename(path),
      description: [
        folderOf(path),
        kind !== "modified" && kind,
        absence ?? (kept ? keptLabel(kept) : lineCounts(hunks.filter(isPresent))),
        byLine(authors),
        landingNote(this.file),
        inferred && "inferred",
      ],
      tooltip: [
        path,
        ...(absence === "elsewhere" ? [HUNK_ELSEWHERE] : []),
        ...(isWholePatch(this.file) ? [WHOLE_PATCH] : []),
        ...(kept ? [describeKept(kept)] : []),
      ],
      file: iconOf(path),
      menuContext: [
        kind !== "deleted" && "exists",
        !absence && isByRun(this.file, this.run.id) && "undoable-file",
        landing === "to_apply" && awaitsApply(this.run) && "pending-file",
      ],
    };
  }

  override children(): Row[] {
    if (isWholePatch(this.file)) return [new NoteRow(WHOLE_PATCH)];
    return blocksOf(this.file.hunks).map((block) => new HunkRow(this.viewContext, this, block));
  }

  override open(line?: number): Promise<void> {
    return this.viewContext.diffs.showFile(this.run, this.file.path, line);
  }
}

function hunkIcon(state: Block["state"]): string {
  if (state === "undone") return "discard";
  return state === "elsewhere" ? "git-stash" : "diff";
}

export class HunkRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    readonly parent: FileRow,
    readonly block: Block,
  ) {
    super();
  }

  describe(): RowAppearance {
    const { hunks, place, excerpt, state } = this.block;
    const { run, file } = this.parent;
    const authors = hunks.flatMap((hunk) => hunk.authors ?? []);
    return {
      id: `${run.id}/hunk/${hunks[0]?.id}/${file.path}`,
      label: place,
      description: [state, lineCounts(hunks), byLine(authorsToName({ authors }, run.id)), excerpt],
      tooltip: state === "elsewhere" ? [HUNK_ELSEWHERE] : undefined,
      icon: hunkIcon(state),
      colour: this.viewContext.colourOf(nameOfRun(run)),
      menuContext: [hunks.some(isPresent) && "undoable-hunk"],
    };
  }

  override open(): Promise<void> {
    const { model } = this.viewContext;
    const { run, file } = this.parent;
    const { state, first } = this.block;
    // An undone hunk is not in the diff, so the file shows what is there now.
    if (state === "undone" && first > 0 && file.kind !== "created") {
      return openFile(model, { root: model.rootOf(run), path: file.path }, first);
    }
    return this.parent.open(first);
  }
}

class MoreRow extends Row {
  constructor(
    private readonly label: string,
    override readonly open: () => unknown,
  ) {
    super();
  }

  describe(): RowAppearance {
    return { label: this.label, icon: "ellipsis" };
  }
}

export function runRows(viewContext: ViewContext): Row[] {
  const { model } = viewContext;
  const { runs = [], hasOlder } = model.runs.value ?? {};
  const inScope = runs.filter(({ root, id }) => model.shows(root, id));
  const newest = inScope.slice(0, model.runList.limit);
  const shown = [...inScope.filter(isLive), ...newest.filter((run) => !isLive(run))];
  const rows: Row[] = shown.map((run) => new RunRow(viewContext, run));
  const older = new MoreRow("Show older runs", () => model.showOlderRuns());
  return hasOlder || shown.length < inScope.length ? [...rows, older] : rows;
}
