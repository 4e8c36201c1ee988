// A row that stands for a file, and opens it.
import { basename, dirname } from "node:path";
import * as vscode from "vscode";
import type { Place } from "../daemon/places";
import { openFile } from "../files/open";
import { Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

export function folderOf(path: string): string | false {
  return dirname(path) !== "." && dirname(path);
}

/** A URI that gives a row the file's icon, without the badges of the file on disk. */
export function iconOf(path: string) {
  return vscode.Uri.from({ scheme: "sidebench-row", path: `/${path}` });
}

export class PathRow extends Row {
  constructor(
    private readonly viewContext: ViewContext,
    private readonly place: Place,
    private readonly note?: string,
  ) {
    super();
  }

  describe(): RowAppearance {
    const { path } = this.place;
    return {
      label: basename(path),
      description: [folderOf(path), this.note],
      tooltip: [path],
      file: iconOf(path),
    };
  }

  override open(): Promise<void> {
    return openFile(this.viewContext.model, this.place);
  }
}
