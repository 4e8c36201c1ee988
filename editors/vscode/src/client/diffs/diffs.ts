// Opens VS Code's own diff editors.
import { existsSync } from "node:fs";
import { basename } from "node:path";
import type { AttentionItem, FileDiff, Run } from "@sidebench/client";
import { fileOf } from "@sidebench/client/display/definitions";
import { areUndone } from "@sidebench/client/display/hunks";
import { keptLabel } from "@sidebench/client/display/kept";
import { whyNoLines } from "@sidebench/client/display/omissions";
import { nameOfRun } from "@sidebench/client/display/runs";
import { count } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { Address } from "../daemon/definition-address";
import type { Journal } from "../daemon/journal";
import type { DaemonModel } from "../daemon/model";
import type { Place } from "../daemon/places";
import { escapeMarkup, runLabel, lineCounts } from "../display/labels";
import type { MutationContext } from "../mutations/mutate";
import { NothingToDo } from "../mutations/ui";
import { uriOf, type DiffDocument } from "./diff-documents";

/** The most files to open together. VS Code reads all of them before it shows the first. */
const MAX_AT_ONCE = 100;

async function compare(
  left: DiffDocument,
  right: DiffDocument,
  title: string,
  line?: number,
): Promise<void> {
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand(
    "vscode.diff",
    uriOf(left),
    uriOf(right),
    escapeMarkup(title),
    {
      selection,
    },
  );
}

function sidesOf({ root, path }: Place, runId: string): [DiffDocument, DiffDocument] {
  const side = { of: "run", root, path, runId } as const;
  return [
    { ...side, half: "before" },
    { ...side, half: "after" },
  ];
}

function isUndone({ hunks }: FileDiff): boolean {
  return hunks.length > 0 && areUndone(hunks);
}

function whyNoDiff(file: FileDiff | undefined): string {
  if (!file) return "The run left this file as it was.";
  if (isUndone(file)) return "All that the run did to this file is undone.";
  if (file.truncated && !file.kept) {
    return "This file is too large to compare. The setting is max_diff_bytes.";
  }
  const notes = file.hunks.map(({ note }) => note).join(", ");
  return whyNoLines(file) ?? `No line changed: ${notes}.`;
}

export class Diffs {
  constructor(
    private readonly model: DaemonModel,
    private readonly journal: Journal,
    private readonly mutationContext: MutationContext,
  ) {}

  /** Compares today's file without the run's changes and with them. */
  async showFile(run: Run, path: string, line?: number): Promise<void> {
    const place = { root: this.model.rootOf(run), path };
    const file = await this.journal.file(place, run.id);
    if (!file?.texts || isUndone(file)) throw new NothingToDo(whyNoDiff(file));
    await compare(...sidesOf(place, run.id), `${basename(path)} (${nameOfRun(run)})`, line);
  }

  async showRun(run: Run): Promise<void> {
    const { client, ui } = this.mutationContext;
    const root = this.model.rootOf(run);
    const diff = await client.call("journal::diff", { root, run_id: run.id });
    if (diff.files.length === 0) throw new NothingToDo("The run left every file as it was.");
    const files = diff.files.filter((file) => !isUndone(file));
    const [first] = files;
    if (!first) throw new NothingToDo("All that the run did is undone.");
    if (files.length === 1) return this.showFile(run, first.path);
    if (files.length > MAX_AT_ONCE) {
      const choices = files.map(({ path, hunks }) => ({
        label: path,
        description: lineCounts(hunks),
        value: path,
      }));
      const prompt = ui.prompt(count(files.length, "changed file"), [runLabel(run)]);
      return this.showFile(run, await prompt.pick("Which one to compare", choices));
    }

    const comparable = files.filter(({ patch }) => patch !== "");
    const others = files.filter(({ patch }) => patch === "");
    if (others.length > 0) {
      const why = ({ hunks, kept }: FileDiff) =>
        kept ? keptLabel(kept) : (hunks[0]?.note ?? "too large");
      const names = others.map((file) => `${file.path} (${why(file)})`).join(", ");
      ui.tell(`The run also changed what a diff cannot show: ${names}.`);
    }
    if (comparable.length === 0) return;
    const resources = comparable.map(({ path }) => {
      const [before, after] = sidesOf({ root, path }, run.id).map(uriOf);
      return [after, before, after];
    });
    await vscode.commands.executeCommand("vscode.changes", escapeMarkup(runLabel(run)), resources);
  }

  /**
   * Compares the workspace's file with the worktree's. Both are real files, so either can be
   * edited.
   */
  async showBesideWorkspace(run: Run, path: string): Promise<void> {
    const [own, theirs] = [run.root, run.review_root].map((root) => {
      const file = this.model.places.value?.fileOf({ root, path });
      const side = root === run.root ? "workspace" : "run's worktree";
      if (file === undefined || !existsSync(file)) {
        throw new NothingToDo(`The ${side} has no ${path}.`);
      }
      return vscode.Uri.file(file);
    });
    const title = `${basename(path)} (workspace ↔ ${nameOfRun(run)})`;
    await vscode.commands.executeCommand("vscode.diff", own, theirs, escapeMarkup(title));
  }

  showChange(place: Place, changeId: number): Promise<void> {
    const side = { of: "change", ...place, changeId } as const;
    const title = `${basename(place.path)} (change ${changeId})`;
    return compare({ ...side, half: "before" }, { ...side, half: "after" }, title);
  }

  showClashes({ id, path }: AttentionItem): Promise<void> {
    const side = { of: "clashes", path: path ?? "", itemId: id } as const;
    const title = `${basename(side.path)} (kept ↔ left out)`;
    return compare({ ...side, half: "kept" }, { ...side, half: "dropped" }, title);
  }

  async showPrompt({ id }: AttentionItem): Promise<void> {
    await vscode.window.showTextDocument(
      uriOf({ of: "prompt", path: "Canvas prompt.txt", itemId: id }),
    );
  }

  showVersions(address: Address, earlier: number, later: number): Promise<void> {
    const side = { of: "version", path: fileOf(address), address } as const;
    const title = `${address.name} (v${earlier} ↔ v${later})`;
    return compare({ ...side, version: earlier }, { ...side, version: later }, title);
  }
}
