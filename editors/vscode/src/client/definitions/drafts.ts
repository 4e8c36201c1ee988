// Stores unsaved edits to definitions. They are files, because VS Code treats a draft as saved, and
// a browser can lose the last write to extension state.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { addressKey, type Address } from "../daemon/definition-address";

interface Draft {
  address: Address;
  /** The version that the text began from, or 0 if there was no file. */
  base: number;
  text: string;
}

function read(file: string) {
  return JSON.parse(fs.readFileSync(file, "utf8")) as Draft;
}

export class Drafts {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly folder: string,
    private readonly windowState: vscode.Memento,
  ) {
    // The folder is private, because an agent's definition may hold API keys.
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  get(address: Address): Draft | undefined {
    const file = this.fileOf(address);
    return fs.existsSync(file) ? read(file) : undefined;
  }

  addresses(): Address[] {
    const names = fs.readdirSync(this.folder).filter((name) => name.endsWith(".json"));
    return names.map((name) => read(join(this.folder, name)).address);
  }

  keep(draft: Draft): void {
    const temporary = join(this.folder, randomUUID());
    fs.writeFileSync(temporary, JSON.stringify(draft), { flush: true });
    fs.renameSync(temporary, this.fileOf(draft.address));
    this.changed.fire();
  }

  drop(address: Address): void {
    fs.rmSync(this.fileOf(address), { force: true });
    this.changed.fire();
  }

  /** The version that this window's editor began from. Another window may have read a later one. */
  baseOf(address: Address): number {
    return this.windowState.get(addressKey(address), 0);
  }

  /**
   * Stores the base version, because VS Code restores an unsaved editor without reading its file.
   */
  setBase(address: Address, base: number): void {
    void this.windowState.update(addressKey(address), base);
    this.changed.fire();
  }

  private fileOf(address: Address): string {
    const digest = createHash("sha256").update(addressKey(address)).digest("hex");
    return join(this.folder, `${digest}.json`);
  }
}
