// A tree view of rows. Each row holds the record that it shows, and commands act on that record.
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { Link } from "../daemon/link";
import { escapeMarkup } from "../display/labels";

export interface RowAppearance {
  /** Keeps the row selected and open across refreshes. */
  id?: string;
  label: string;
  description?: (string | false | null | undefined)[];
  tooltip?: string[];
  icon?: string;
  colour?: string;
  /** A file whose icon the row takes. */
  file?: vscode.Uri;
  /** Words for the menus' `when` clauses. */
  menuContext?: (string | false)[];
}

export abstract class Row {
  abstract describe(): RowAppearance;
  children?(): Row[] | Promise<Row[]>;
  /** What a click does. It never changes anything. */
  open?(): unknown;
}

export class NoteRow extends Row {
  constructor(private readonly text: string) {
    super();
  }

  describe(): RowAppearance {
    return { label: this.text, tooltip: [this.text] };
  }
}

export class GroupRow extends Row {
  constructor(
    private readonly appearance: RowAppearance,
    private readonly rows: () => Row[],
  ) {
    super();
  }

  describe(): RowAppearance {
    return this.appearance;
  }

  override children(): Row[] {
    return this.rows();
  }
}

function itemOf(row: Row): vscode.TreeItem {
  const {
    id,
    label,
    description = [],
    tooltip = [label],
    icon,
    colour,
    file,
    menuContext,
  } = row.describe();
  const { Collapsed, None } = vscode.TreeItemCollapsibleState;
  return {
    id,
    label: escapeMarkup(label),
    description: escapeMarkup(description.filter(Boolean).join(" · ")),
    tooltip: escapeMarkup(tooltip.join("\n")),
    resourceUri: file,
    iconPath: icon
      ? new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined)
      : file && vscode.ThemeIcon.File,
    contextValue: menuContext?.filter(Boolean).join(" "),
    collapsibleState: row.children ? Collapsed : None,
    command: row.open && { command: "sidebench.openRow", title: "Open", arguments: [row] },
  };
}

/** The least time between redraws. VS Code drops a click on a row that it is redrawing. */
const PAUSE_MS = 700;

interface Source {
  rows: () => Row[];
  error: () => string | undefined;
}

export class Tree {
  readonly view: vscode.TreeView<Row>;
  private pause: NodeJS.Timeout | undefined;
  private isStale = false;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;

  constructor(
    id: string,
    private readonly link: Link,
    private readonly source: Source,
    events: vscode.Event<unknown>[],
  ) {
    const treeDataProvider: vscode.TreeDataProvider<Row> = {
      onDidChangeTreeData: this.changed.event,
      getTreeItem: itemOf,
      async getChildren(row) {
        try {
          return row ? await row.children?.() : source.rows();
        } catch (error) {
          return [new NoteRow(explain(error))];
        }
      },
    };
    this.view = vscode.window.createTreeView(id, { treeDataProvider });
    this.subscriptions = vscode.Disposable.from(
      this.view,
      this.changed,
      ...[link.onDidChange, ...events].map((event) => event(() => this.refresh())),
    );
  }

  refresh(): void {
    const error = this.source.error();
    this.view.message =
      this.link.state === "reconnecting"
        ? "Reconnecting to the daemon…"
        : error && escapeMarkup(error);
    this.isStale = true;
    if (!this.pause) this.redraw();
  }

  dispose(): void {
    clearTimeout(this.pause);
    this.subscriptions.dispose();
  }

  private redraw(): void {
    this.pause = this.isStale ? setTimeout(() => this.redraw(), PAUSE_MS) : undefined;
    if (this.isStale) this.changed.fire();
    this.isStale = false;
  }
}
