// Fakes the parts of the `vscode` module that the unit tests need, and exposes their state.

export class Disposable {
  constructor(readonly dispose: () => void) {}

  static from(...parts: { dispose(): void }[]) {
    return new Disposable(() => {
      for (const part of parts) part.dispose();
    });
  }
}

export class EventEmitter<Value> {
  private readonly listeners = new Set<(value: Value) => unknown>();

  readonly event = (listener: (value: Value) => unknown) => {
    this.listeners.add(listener);
    return new Disposable(() => this.listeners.delete(listener));
  };

  fire(value: Value) {
    for (const listener of this.listeners) listener(value);
  }

  dispose() {
    this.listeners.clear();
  }
}

export class Uri {
  constructor(
    readonly fsPath: string,
    readonly scheme = "file",
  ) {}

  with({ scheme }: { scheme: string }) {
    return new Uri(this.fsPath, scheme);
  }

  toString() {
    return `${this.scheme}:${this.fsPath}`;
  }
}

class OneFile {
  constructor(readonly uri: Uri) {}
}
class TwoFiles {
  constructor(
    readonly original: Uri,
    readonly modified: Uri,
  ) {}
}
export class TabInputText extends OneFile {}
export class TabInputCustom extends OneFile {}
export class TabInputNotebook extends OneFile {}
export class TabInputTextDiff extends TwoFiles {}
export class TabInputNotebookDiff extends TwoFiles {}

export const emitters = {
  activeTextEditor: new EventEmitter<void>(),
  tabs: new EventEmitter<void>(),
  tabGroups: new EventEmitter<void>(),
  windowState: new EventEmitter<{ focused: boolean; active: boolean }>(),
  savedText: new EventEmitter<{ uri: Uri; languageId: string }>(),
  savedNotebook: new EventEmitter<{ uri: Uri }>(),
  endedTask: new EventEmitter<{ execution: { task: object }; exitCode: number | undefined }>(),
};

export const window = {
  state: { focused: true, active: true },
  activeTextEditor: undefined as { document: { uri: Uri; languageId: string } } | undefined,
  onDidChangeActiveTextEditor: emitters.activeTextEditor.event,
  onDidChangeWindowState: emitters.windowState.event,
  tabGroups: {
    activeTabGroup: { activeTab: undefined as { input: unknown } | undefined },
    onDidChangeTabs: emitters.tabs.event,
    onDidChangeTabGroups: emitters.tabGroups.event,
  },
};

export const workspace = {
  workspaceFolders: undefined as { uri: Uri }[] | undefined,
  getWorkspaceFolder: (uri: Uri) =>
    workspace.workspaceFolders?.find((folder) => `${uri}`.startsWith(`${folder.uri}/`)),
  onDidSaveTextDocument: emitters.savedText.event,
  onDidSaveNotebookDocument: emitters.savedNotebook.event,
};

export const tasks = { onDidEndTaskProcess: emitters.endedTask.event };
