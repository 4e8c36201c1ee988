// What is entered in a webview and not yet sent. It is kept here, because VS Code throws a hidden
// webview away.
import type { Draft } from "@sidebench/client";
import * as vscode from "vscode";
import { BLANK, withEdit, type DraftEdit, type Entered } from "./protocol";

/** A key is a run's id, or a workspace's root for its launch form. */
export class Unsent {
  /** Images stay in memory, because VS Code writes all of an extension's state at each change. */
  private readonly images = new Map<string, Draft["images"]>();
  private readonly edited = new vscode.EventEmitter<{ key: string; edit: DraftEdit }>();
  readonly onDidEdit = this.edited.event;

  constructor(private readonly state: vscode.Memento) {}

  get(key: string): Entered {
    return { ...this.state.get(`unsent:${key}`, BLANK), images: this.images.get(key) ?? [] };
  }

  /** Takes in what the webview has changed. */
  set(key: string, change: Partial<Entered>): void {
    const { images, ...rest } = { ...this.get(key), ...change };
    this.images.set(key, images);
    const { text, selections, options, answer } = rest;
    const isBlank = !text && !answer && selections.length + Object.keys(options).length === 0;
    void this.state.update(`unsent:${key}`, isBlank ? undefined : rest);
  }

  /** Changes a draft from outside its webview. */
  edit(key: string, edit: DraftEdit): void {
    this.set(key, withEdit(this.get(key), edit));
    this.edited.fire({ key, edit });
  }

  dispose(): void {
    this.edited.dispose();
  }
}
