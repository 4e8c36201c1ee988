// Registers the client half's commands. A command that changes something takes a row or a document,
// never an id.
import type { Run } from "@sidebench/client";
import type { Disposition } from "@sidebench/client/display/attention";
import * as vscode from "vscode";
import type { Address } from "./daemon/definition-address";
import { addressOf } from "./definitions/documents";
import type { Editing } from "./definitions/editing";
import { blockAt, blocksOf } from "./diffs/blocks";
import type { DiffDocuments } from "./diffs/diff-documents";
import type { LineMarks, WrittenLine } from "./files/line-marks";
import { openFile } from "./files/open";
import { rollBack } from "./mutations/definitions";
import { mutate, type MutationContext } from "./mutations/mutate";
import { NothingToDo, report } from "./mutations/ui";
import type { Steering } from "./steering";
import type { Action } from "./transcript/protocol";
import { ItemRow } from "./views/attention";
import { DefinitionRow, VersionRow } from "./views/definitions";
import { FileRow, HunkRow, QueuedRow, RunRow } from "./views/runs";
import { ScheduleRow } from "./views/schedules";
import { Row } from "./views/tree";
import type { ViewContext } from "./views/view-context";

interface Parts {
  mutationContext: MutationContext;
  viewContext: ViewContext;
  steering: Steering;
  editing: Editing;
  diffDocuments: DiffDocuments;
  lineMarks: LineMarks;
}

type Commands = Record<string, (subject: unknown) => unknown>;

function noSubject(): never {
  throw new NothingToDo("Choose this from a row in Sidebench's views.");
}

function rowOf<Kind>(subject: unknown, kind: abstract new (...args: never[]) => Kind): Kind {
  return subject instanceof kind ? subject : noSubject();
}

function runOf(subject: unknown): Run {
  const hasRun = [RunRow, QueuedRow, FileRow, ItemRow].some((kind) => subject instanceof kind);
  return (hasRun && (subject as { run?: Run }).run) || noSubject();
}

function runCommands({ viewContext, steering, diffDocuments }: Parts): Commands {
  const { model } = viewContext;
  return {
    showTranscript: (row) => viewContext.transcripts.show(runOf(row).id),
    showChanges: (row) => viewContext.diffs.showRun(runOf(row)),
    compareWithWorkspace: (row) =>
      viewContext.diffs.showBesideWorkspace(runOf(row), rowOf(row, FileRow).file.path),
    cancel: (row) =>
      steering.cancel(runOf(row), row instanceof QueuedRow ? row.invocation.id : undefined),
    resume: (row) => steering.resume(runOf(row)),
    answer: (row) => steering.answer(runOf(row)),
    stopBackground: (row) => steering.stopBackground(rowOf(row, RunRow).run),
    quoteSelection: () => steering.quoteSelection(),
    applyRun: (row) => steering.apply(rowOf(row, RunRow).run),
    applyFile: (row) => steering.apply(runOf(row), rowOf(row, FileRow).file.path),
    commitRun: (row) => steering.commit(rowOf(row, RunRow).run),
    undoRun: (row) => steering.undoRun(rowOf(row, RunRow).run),
    undoFile: (row) => steering.undoRun(runOf(row), rowOf(row, FileRow).file),
    undoHunk(row) {
      const { parent, block } = rowOf(row, HunkRow);
      return steering.undoRun(parent.run, parent.file, block);
    },
    async undoHunkAtCursor() {
      const editor = vscode.window.activeTextEditor;
      const shown = editor && diffDocuments.displayed(editor.document.uri);
      const line = (editor?.selection.active.line ?? 0) + 1;
      const block = shown?.half === "after" && blockAt(blocksOf(shown.file.hunks), line);
      if (!block) throw new NothingToDo("Put the cursor in a change, on the diff's right side.");
      const run = await model.findRun(shown.runId);
      return steering.undoRun(run, shown.file, block);
    },
    openFile(row) {
      if (row instanceof FileRow) {
        return openFile(model, { root: model.rootOf(row.run), path: row.file.path });
      }
      const { root, path, line } = rowOf(row, ItemRow).item;
      return path !== null && openFile(model, { root, path }, line ?? undefined);
    },
  };
}

function attentionCommands({ steering }: Parts): Commands {
  const to = (state: Disposition) => (row: unknown) =>
    steering.setDisposition(rowOf(row, ItemRow), state);
  function restore(row: unknown) {
    const { item, run } = rowOf(row, ItemRow);
    return steering.restore(item, run, item.change_id ?? noSubject());
  }
  return {
    acknowledge: to("acknowledged"),
    resolve: to("resolved"),
    snooze: to("snoozed"),
    expect: to("expected"),
    reopen: (row) => steering.reopen(rowOf(row, ItemRow)),
    restore,
    restoreFiles: restore,
    takeBack: restore,
    restoreStash: (row) => steering.restoreStash(rowOf(row, ItemRow)),
  };
}

function definitionCommands({ mutationContext, steering, editing }: Parts): Commands {
  function definitionOf(subject: unknown): Address {
    if (subject instanceof DefinitionRow) return subject.address;
    const uri =
      subject instanceof vscode.Uri ? subject : vscode.window.activeTextEditor?.document.uri;
    return addressOf(uri) ?? noSubject();
  }
  return {
    launch: () => steering.launch(),
    showLaunchForm: () => steering.showLaunchForm(),
    launchDefinition: (row) => steering.launch(definitionOf(row), definitionOf(row).root),
    createSchedule: () => steering.schedule(),
    scheduleDefinition: (row) => steering.schedule(definitionOf(row), definitionOf(row).root),
    triggerSchedule: (row) => steering.trigger(rowOf(row, ScheduleRow).schedule),
    newDefinition: () => editing.create(),
    copyDefinition: (subject) => editing.copy(definitionOf(subject)),
    saveDefinition: (subject) => editing.save(definitionOf(subject)),
    discardDraft: (subject) => editing.discard(definitionOf(subject)),
    rollBack(row) {
      const { address, current, version } = rowOf(row, VersionRow);
      return mutate(mutationContext, rollBack, { address, current, earlier: version });
    },
  };
}

/**
 * The commands about one line. They are called from a CodeLens, a line number's menu or the cursor.
 */
function lineCommands({ viewContext, lineMarks }: Parts): Commands {
  async function lineOf(subject: unknown): Promise<WrittenLine> {
    const given = (subject ?? {}) as Partial<WrittenLine & { uri: vscode.Uri; lineNumber: number }>;
    if (given.runId !== undefined) return subject as WrittenLine;
    const editor = vscode.window.activeTextEditor;
    const document = given.uri
      ? await vscode.workspace.openTextDocument(given.uri)
      : editor?.document;
    const line = given.lineNumber ? given.lineNumber - 1 : (editor?.selection.active.line ?? 0);
    const written = document && (await lineMarks.writtenAt(document, line));
    if (!written) throw new NothingToDo("No run wrote this line.");
    return written;
  }
  return {
    async showRunOfLine(subject) {
      const { runId } = await lineOf(subject);
      if (runId === null) {
        throw new NothingToDo("Several runs were at work when this line changed.");
      }
      viewContext.transcripts.show(runId);
    },
    async showDiffOfLine(subject) {
      const { root, path, line, runId, changeId } = await lineOf(subject);
      if (runId === null) {
        return changeId !== null && viewContext.diffs.showChange({ root, path }, changeId);
      }
      const run = await viewContext.model.findRun(runId);
      return viewContext.diffs.showFile(run, path, line);
    },
  };
}

function inTranscript({ viewContext, steering }: Parts, run: Run, action: Action): unknown {
  switch (action.type) {
    case "open":
      return openFile(
        viewContext.model,
        { root: viewContext.model.rootOf(run), path: action.path },
        action.line,
      );
    case "changes":
      return viewContext.diffs.showRun(run);
    case "resume":
      return steering.resume(run);
    case "resend":
      return steering.resend(run, action.invocationId);
    case "takeBack":
      return steering.takeBack(run, action.invocationId);
    case "stopBackground":
      return steering.stopBackground(run);
    case "apply":
      return steering.apply(run);
    case "commit":
      return steering.commit(run);
    case "undo":
      return steering.undoRun(run);
    case "cancel":
      return steering.cancel(run, action.invocationId);
    case "answer":
      return steering.answer(run, action.requestId, action.allow);
    case "reverse":
      return steering.reverseRepair(run, action.undoId, action.path);
  }
}

export function registerCommands(parts: Parts): vscode.Disposable {
  const { model, transcripts } = parts.viewContext;
  const { ui } = parts.mutationContext;

  async function reporting(work: () => unknown) {
    try {
      await work();
    } catch (error) {
      report(ui, error);
    }
  }

  const commands: Commands = {
    openRow: (row) => rowOf(row, Row).open?.(),
    showAllWorkspaces: () => model.showAll(true),
    showThisWorkspace: () => model.showAll(false),
    ...runCommands(parts),
    ...attentionCommands(parts),
    ...definitionCommands(parts),
    ...lineCommands(parts),
  };
  return vscode.Disposable.from(
    transcripts.onAction(({ run, action }) => reporting(() => inTranscript(parts, run, action))),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`sidebench.${name}`, (subject) =>
        reporting(() => run(subject)),
      ),
    ),
  );
}
