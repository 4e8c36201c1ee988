// Provides the read-only documents that a diff editor compares, and a canvas's prompt. Each URI
// says what to read.
import type { FileDiff } from "@sidebench/client";
import * as vscode from "vscode";
import type { Address } from "../daemon/definition-address";
import type { Journal } from "../daemon/journal";
import type { DaemonModel } from "../daemon/model";
import type { Place } from "../daemon/places";
import { promptDocument } from "../display/labels";

export const SCHEME = "sidebench";

type Half = "before" | "after";
export type RunDocument = Place & { of: "run"; runId: string; half: Half };
export type DiffDocument =
  | RunDocument
  | (Place & { of: "change"; changeId: number; half: Half })
  | { of: "clashes"; path: string; itemId: string; half: "kept" | "dropped" }
  | { of: "prompt"; path: string; itemId: string }
  | { of: "version"; path: string; address: Address; version: number };

/** The URI of a document. It includes the path, from which VS Code picks the language. */
export function uriOf(side: DiffDocument): vscode.Uri {
  return vscode.Uri.from({ scheme: SCHEME, path: `/${side.path}`, query: JSON.stringify(side) });
}

function sideOf(uri: vscode.Uri) {
  return JSON.parse(uri.query) as DiffDocument;
}

export class DiffDocuments implements vscode.TextDocumentContentProvider {
  /** What each open document of a run's diff shows. */
  private readonly shown = new Map<string, RunDocument & { file: FileDiff }>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly model: DaemonModel,
    private readonly journal: Journal,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.shown.delete(uri.toString())),
      journal.onDidChange((isOutdated) => {
        if (model.link.state !== "live") return;
        for (const { uri } of vscode.workspace.textDocuments) {
          const side = this.displayed(uri);
          if (side && isOutdated(side)) this.changed.fire(uri);
        }
      }),
    );
  }

  displayed(uri: vscode.Uri): (RunDocument & { file: FileDiff }) | undefined {
    return this.shown.get(uri.toString());
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const { client } = this.model;
    const side = sideOf(uri);
    switch (side.of) {
      case "run": {
        const file = await this.journal.file(side, side.runId);
        if (file) this.shown.set(uri.toString(), { ...side, file });
        return file?.texts?.[side.half] ?? "";
      }
      case "change": {
        const request = { root: side.root, change_id: side.changeId, side: side.half };
        return (await client.call("journal::show", request)).content;
      }
      case "clashes": {
        const { items } = await client.call("attention::list", { all: true });
        const clashes = items.find(({ id }) => id === side.itemId)?.conflicts ?? [];
        return clashes.map((clash) => clash[side.half]).join("⋯\n");
      }
      case "prompt": {
        const { items } = await client.call("attention::list", { all: true });
        return promptDocument(side.itemId, items.find(({ id }) => id === side.itemId)?.canvas);
      }
      case "version":
        return (await client.call("definitions::get", { ...side.address, version: side.version }))
          .content;
    }
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
