// A file system of definitions. A write only stores a draft, so that auto-save creates no versions.
import { fileOf } from "@sidebench/client/display/definitions";
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import { addressKey, currentText, type Address } from "../daemon/definition-address";
import type { DaemonModel } from "../daemon/model";
import type { Drafts } from "./drafts";

export const SCHEME = "sidebench-definition";

export function uriOf(address: Address): vscode.Uri {
  const path = `/${address.source}/${fileOf(address)}`;
  return vscode.Uri.from({ scheme: SCHEME, path, query: addressKey(address) });
}

/**
 * The definition that a URI names. Undefined for other documents, and for the folders above a
 * definition.
 */
export function addressOf(uri: vscode.Uri | undefined): Address | undefined {
  if (uri?.scheme !== SCHEME || uri.query === "") return undefined;
  type Key = [Address["source"], Address["kind"], string, string | null];
  const [source, kind, name, root] = JSON.parse(uri.query) as Key;
  const address = { source, kind, name, root: root ?? undefined };
  return uriOf(address).path === uri.path ? address : undefined;
}

export async function openDefinition(address: Address): Promise<void> {
  await vscode.commands.executeCommand("vscode.open", uriOf(address));
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("Rename and delete definitions in Sidebench's page.");
}

export class Documents implements vscode.FileSystemProvider {
  /**
   * Each document's last text and modification time. VS Code reloads a document when that time
   * advances.
   */
  private readonly stamps = new Map<string, { text: string; mtime: number }>();
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  private readonly subscriptions: vscode.Disposable;
  readonly onDidChangeFile = this.changed.event;
  readonly createDirectory = () => {};
  readonly readDirectory = () => [];
  readonly watch = () => new vscode.Disposable(() => {});
  readonly delete = refuse;
  readonly rename = refuse;

  constructor(
    private readonly model: DaemonModel,
    private readonly drafts: Drafts,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      vscode.workspace.registerFileSystemProvider(SCHEME, this, { isCaseSensitive: true }),
      model.definitionLists.onDidChange(() => model.link.isUp && this.reload()),
    );
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const address = addressOf(uri);
    if (!address) return { type: vscode.FileType.Directory, ctime: 0, mtime: 0, size: 0 };
    const key = addressKey(address);
    // VS Code calls `stat` before it writes, and a draft must be writable while the daemon is down.
    const known = this.model.link.state === "live" ? undefined : this.stamps.get(key);
    const text = known?.text ?? (await this.textOf(address)).text;
    let stamp = this.stamps.get(key);
    if (stamp?.text !== text) this.stamps.set(key, (stamp = { text, mtime: Date.now() }));
    return {
      type: vscode.FileType.File,
      ctime: 0,
      mtime: stamp.mtime,
      size: Buffer.byteLength(text),
      permissions: this.isReadOnly(address) ? vscode.FilePermission.Readonly : undefined,
    };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const address = addressOf(uri);
    if (!address) throw vscode.FileSystemError.FileNotFound(uri);
    const { text, base } = await this.textOf(address);
    // VS Code also reads an edited document, only to compare it. That read must not change the base
    // version.
    const isEdited = vscode.workspace.textDocuments.some(
      (document) => document.isDirty && document.uri.toString() === uri.toString(),
    );
    if (!isEdited) this.drafts.setBase(address, base);
    return Buffer.from(text);
  }

  writeFile(uri: vscode.Uri, content: Uint8Array): void {
    const address = addressOf(uri);
    if (!address || this.isReadOnly(address)) throw vscode.FileSystemError.NoPermissions(uri);
    const text = new TextDecoder().decode(content);
    this.drafts.keep({ address, text, base: this.drafts.baseOf(address) });
    this.stamps.set(addressKey(address), { text, mtime: Date.now() });
  }

  private reload(): void {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => addressOf(uri));
    this.changed.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private isReadOnly({ source }: Address): boolean {
    return source === "builtin" || !this.model.link.hasScope("launch");
  }

  private async textOf(address: Address): Promise<{ text: string; base: number }> {
    const draft = this.drafts.get(address);
    if (draft) return draft;
    const saved = await currentText(this.model.client, address).catch((error: unknown) => {
      throw vscode.FileSystemError.Unavailable(explain(error));
    });
    if (!saved) throw vscode.FileSystemError.FileNotFound(uriOf(address));
    return { text: saved.content, base: saved.version ?? 0 };
  }
}
