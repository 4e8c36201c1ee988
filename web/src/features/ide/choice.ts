// Which editors the page offers for a run or the workspace, and which of them it would use.
import type { EditorList, ListedEditor, Run } from "@sidebench/client";

/**
 * Whether a run can have the embedded editor. False while it is loading, or if it lacks the field.
 */
export function canEmbed(run: { capabilities?: Partial<Run["capabilities"]> } | undefined) {
  return run?.capabilities?.embedded_vscode === true;
}

export interface EditorChoice {
  offered: ListedEditor[];
  /** The editor that opens when the user names none. */
  defaultEditor: ListedEditor | undefined;
  /** The saved choice, if it is listed and cannot be used here. */
  unusableDefault: ListedEditor | undefined;
}

/**
 * Filters the editors before it picks one, so that the saved default cannot be one that is not
 * offered.
 */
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

/**
 * Rewrites a link to the page's host name, because the editor's cookie is not sent between
 * `localhost` and `127.0.0.1`.
 */
export function onHost(link: string, hostname: string): string {
  const url = new URL(link);
  url.hostname = hostname;
  return url.href;
}
