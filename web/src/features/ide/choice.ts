// Which editors the page offers for a run or the workspace, and which of them it would use.
import type { EditorList, ListedEditor, Run } from "@sidebench/client";

/** Only a plain yes counts: not a run that is still loading, nor one without the field. */
export function canEmbed(run: { capabilities?: Partial<Run["capabilities"]> } | undefined) {
  return run?.capabilities?.embedded_vscode === true;
}

export interface EditorChoice {
  offered: ListedEditor[];
  /** The one that opens when the person names none. */
  defaultEditor: ListedEditor | undefined;
  /** The saved choice, if it is listed and cannot be used here. */
  unusableDefault: ListedEditor | undefined;
}

/** Filters first, so that the saved choice cannot bring back an editor that is not on offer. */
export function chooseEditor(list: EditorList, embeddable: boolean): EditorChoice {
  const offered = list.editors.filter(
    ({ enabled, kind }) => enabled && (embeddable || kind !== "embedded"),
  );
  const named = (id: string | null) => offered.find((editor) => editor.id === id);
  const fallback = offered.find(({ installed }) => installed) ?? offered[0];
  return {
    offered,
    defaultEditor: named(list.preferred) ?? named(list.default) ?? fallback,
    unusableDefault: list.editors.find(({ id }) => id === list.preferred && !named(id)),
  };
}

/** The editor's cookie is sent only from the same site, which `localhost` and `127.0.0.1` are not. */
export function onHost(link: string, hostname: string): string {
  const url = new URL(link);
  url.hostname = hostname;
  return url.href;
}
