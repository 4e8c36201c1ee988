// Creates, saves and discards drafts of definitions, and shows their state in a CodeLens.
import { isName, KINDS, SOURCES, type Kind } from "@sidebench/client/display/definitions";
import { starterOf } from "@sidebench/client/display/starters";
import * as vscode from "vscode";
import { addressIn, addressLabel, currentText, type Address } from "../daemon/definition-address";
import type { DaemonModel } from "../daemon/model";
import { saveDefinition } from "../mutations/definitions";
import { mutate, type MutationContext } from "../mutations/mutate";
import { NothingToDo } from "../mutations/ui";
import { addressOf, Documents, openDefinition, SCHEME, uriOf } from "./documents";
import type { Drafts } from "./drafts";

function documentOf(address: Address) {
  return vscode.workspace.textDocuments.find(
    ({ uri }) => uri.toString() === uriOf(address).toString(),
  );
}

export class Editing implements vscode.CodeLensProvider {
  private readonly subscriptions: vscode.Disposable;
  /** The documents that the user saves by hand. Only such a save asks to make a version. */
  private readonly savedByHand = new WeakSet<vscode.TextDocument>();
  readonly onDidChangeCodeLenses: vscode.Event<void>;

  constructor(
    private readonly model: DaemonModel,
    private readonly drafts: Drafts,
    private readonly mutationContext: MutationContext,
  ) {
    this.onDidChangeCodeLenses = drafts.onDidChange;
    this.subscriptions = vscode.Disposable.from(
      new Documents(model, drafts),
      vscode.languages.registerCodeLensProvider({ scheme: SCHEME }, this),
      vscode.workspace.onWillSaveTextDocument(({ document, reason }) => {
        if (reason === vscode.TextDocumentSaveReason.Manual) this.savedByHand.add(document);
      }),
      vscode.workspace.onDidSaveTextDocument((document) => {
        const address = addressOf(document.uri);
        if (this.savedByHand.delete(document) && address) void this.saveDraft(address);
      }),
    );
  }

  provideCodeLenses({ uri }: vscode.TextDocument): vscode.CodeLens[] {
    const address = addressOf(uri);
    if (!address) return [];
    const lens = (title: string, command = "") =>
      new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), { title, command, arguments: [uri] });
    const mayEdit = this.model.link.hasScope("launch");
    const base = this.drafts.baseOf(address);
    if (address.source === "builtin") {
      return [
        lens("Built in"),
        ...(mayEdit ? [lens("Edit a copy", "sidebench.copyDefinition")] : []),
      ];
    }
    if (this.drafts.get(address) === undefined) {
      return [lens(`Version ${base}${mayEdit ? "" : ", read-only without launch access"}`)];
    }
    return [
      lens(`${base ? `Draft from version ${base}` : "Draft"}, not in effect`),
      ...(mayEdit ? [lens("Save as a version", "sidebench.saveDefinition")] : []),
      lens("Discard", "sidebench.discardDraft"),
    ];
  }

  async save(address: Address): Promise<void> {
    const document = documentOf(address);
    // `document.save` counts as a manual save, so its handler goes on to save a version.
    if (document?.isDirty) await document.save();
    else await this.saveDraft(address);
  }

  async discard(address: Address): Promise<void> {
    const prompt = this.mutationContext.ui.prompt("Discard the draft", [addressLabel(address)]);
    await prompt.confirm(["Its text is lost."], [{ label: "Discard", value: true }]);
    const isSaved = (await currentText(this.model.client, address)) !== undefined;
    this.drafts.drop(address);
    const document = documentOf(address);
    if (!document) return;
    await vscode.window.showTextDocument(document);
    const revert = isSaved ? "files.revert" : "revertAndCloseActiveEditor";
    await vscode.commands.executeCommand(`workbench.action.${revert}`);
  }

  /** Copies a built-in definition to the home, where the copy overrides it. */
  async copy(builtin: Address): Promise<void> {
    const { content } = await this.model.client.call("definitions::get", builtin);
    await this.start({ ...builtin, source: "home" }, content);
  }

  async create(): Promise<void> {
    const prompt = this.mutationContext.ui.prompt("New definition", []);
    const kinds = (Object.keys(KINDS) as Kind[]).map((value) => ({ label: KINDS[value], value }));
    const kind = await prompt.pick("What kind", kinds);
    const root = await prompt.pick<string | undefined>("Where", [
      ...this.model.windowRoots.map((value) => ({
        label: SOURCES.workspace,
        description: value,
        value,
      })),
      { label: SOURCES.home, description: "for every workspace", value: undefined },
    ]);
    const error = "Use small letters, digits, dots, dashes and underscores.";
    const name = await prompt.type({
      text: `The ${kind}'s name`,
      check: (typed) => (isName(typed) ? undefined : { error }),
    });
    const { name_error } = await this.model.client.call("definitions::check", {
      kind,
      name,
      content: "",
    });
    if (name_error) throw new NothingToDo(name_error);
    prompt.forgetAnswers();
    const address = addressIn(root, { kind, name, source: root ? "workspace" : "home" });
    await this.start(address, starterOf(address));
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  /** Opens a definition. `text` becomes its draft only if it does not exist yet. */
  private async start(address: Address, text: string): Promise<void> {
    const existing = this.drafts.get(address) ?? (await currentText(this.model.client, address));
    if (existing === undefined) this.drafts.keep({ address, base: 0, text });
    await openDefinition(address);
  }

  private async saveDraft(address: Address): Promise<void> {
    const draft = this.drafts.get(address);
    if (!draft) return;
    const { text: content, base } = draft;
    await mutate(this.mutationContext, saveDefinition, { address, content, base });

    // The draft is dropped if the daemon now has its text, whoever saved it. Text typed since stays
    // a draft.
    const now = await currentText(this.model.client, address).catch(() => undefined);
    if (now?.content !== content) return;
    const latest = this.drafts.get(address);
    const version = now.version ?? 0;
    if (latest && latest.text !== content) this.drafts.keep({ ...latest, base: version });
    else this.drafts.drop(address);
    this.drafts.setBase(address, version);
  }
}
