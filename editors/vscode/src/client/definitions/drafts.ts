// The edits to definitions that are not yet versions. They outlast the window.
import * as vscode from "vscode";
import { addressKey, type Address } from "./address";

interface Kept {
  address: Address;
  /** The version that the editor's text began from, or 0 if there was no file. */
  base: number;
  draft?: string;
}

const PREFIX = "definition:";

export class Drafts {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(private readonly state: vscode.Memento) {}

  get(address: Address): string | undefined {
    return this.kept(address).draft;
  }

  baseOf(address: Address): number {
    return this.kept(address).base;
  }

  addresses(): Address[] {
    const keys = this.state.keys().filter((key) => key.startsWith(PREFIX));
    const all = keys.flatMap((key) => this.state.get<Kept>(key) ?? []);
    return all.filter(({ draft }) => draft !== undefined).map(({ address }) => address);
  }

  /** The base is kept without a draft too: VS Code restores an unsaved editor without reading it. */
  async keep(address: Address, change: Partial<Pick<Kept, "base" | "draft">>): Promise<void> {
    await this.state.update(PREFIX + addressKey(address), { ...this.kept(address), ...change });
    this.changed.fire();
  }

  private kept(address: Address): Kept {
    return this.state.get<Kept>(PREFIX + addressKey(address), { address, base: 0 });
  }
}
