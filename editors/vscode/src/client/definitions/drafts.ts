// The edits to definitions that are not yet versions. They are files, since VS Code takes a draft
// for saved, and a browser can lose what was last written to extension state.
import { createHash, randomUUID } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { addressKey, type Address } from "./address";

interface Kept {
  address: Address;
  /** The version that the editor's text began from, or 0 if there was no file. */
  base: number;
  draft?: string;
}

const read = (file: string) => JSON.parse(fs.readFileSync(file, "utf8")) as Kept;

export class Drafts {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly folder: string) {
    // An agent's definition may hold keys.
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  }

  get(address: Address): string | undefined {
    return this.kept(address).draft;
  }

  baseOf(address: Address): number {
    return this.kept(address).base;
  }

  addresses(): Address[] {
    const names = fs.readdirSync(this.folder).filter((name) => name.endsWith(".json"));
    const all = names.map((name) => read(join(this.folder, name)));
    return all.filter(({ draft }) => draft !== undefined).map(({ address }) => address);
  }

  /** The base is kept without a draft too: VS Code restores an unsaved editor without reading it. */
  keep(address: Address, change: Partial<Pick<Kept, "base" | "draft">>): void {
    const temporary = join(this.folder, randomUUID());
    fs.writeFileSync(temporary, JSON.stringify({ ...this.kept(address), ...change }), {
      flush: true,
    });
    fs.renameSync(temporary, this.fileOf(address));
    this.changed.fire();
  }

  private fileOf(address: Address): string {
    return join(
      this.folder,
      `${createHash("sha256").update(addressKey(address)).digest("hex")}.json`,
    );
  }

  private kept(address: Address): Kept {
    const file = this.fileOf(address);
    return fs.existsSync(file) ? read(file) : { address, base: 0 };
  }
}
