// The rows beneath a `destroyed` item. They open nothing, since most of their files are gone.
import { basename } from "node:path";
import type { AttentionItem, Kept } from "@sidebench/client";
import { describeKept, keptLabel } from "@sidebench/client/display/kept";
import { folderOf, iconOf } from "./path-row";
import { Row, type RowAppearance } from "./tree";
import type { ViewContext } from "./view-context";

class DestroyedRow extends Row {
  constructor(
    private readonly path: string,
    private readonly kept: Kept | null | undefined,
  ) {
    super();
  }

  describe(): RowAppearance {
    const { path, kept } = this;
    return {
      label: basename(path),
      description: [folderOf(path), kept && keptLabel(kept)],
      tooltip: kept ? [path, describeKept(kept)] : [path],
      file: iconOf(path),
    };
  }
}

export async function destroyedRows({ model }: ViewContext, item: AttentionItem): Promise<Row[]> {
  const { root, run_id, paths } = item;
  const { files } = await model.client.call("journal::diff", { root, run_id, paths });
  const kept = new Map(files.map((file) => [file.path, file.kept]));
  return paths.map((path) => new DestroyedRow(path, kept.get(path)));
}
