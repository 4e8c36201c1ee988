// The hover that says why a line is as it is.
import type { Extension } from "@codemirror/state";
import { hoverTooltip, type EditorView, type Tooltip } from "@codemirror/view";
import type { Why, WorkspaceClient } from "@sidebench/client";
import { describeWhy } from "@sidebench/client/display/why";
import { authorColour } from "../../shared/authors/authors";
import { savedLineOf } from "../../shared/editor/credits";
import type { OpenFile } from "../../shared/open-files/open-file";

/** This is long enough that a pointer on its way elsewhere opens nothing. */
const REST_MS = 600;

export function whyHover(api: WorkspaceClient, file: OpenFile): Extension {
  async function tooltipAt({ state }: EditorView, position: number): Promise<Tooltip | null> {
    const { base, disk, format, path } = file.state;
    // The daemon counts lines in the file on disk, which may be ahead of this tab.
    if (disk || format?.truncated !== false) return null;
    const hovered = state.doc.lineAt(position);
    const line = savedLineOf(base.text, state.doc, hovered.number);
    if (line === null) return null;
    // A file that the journal cannot blame, such as an ignored one, has no hover.
    const request = { path: format.target ?? path, line };
    const why = await api.call("journal::why", request).catch(() => null);
    if (!why || !(why.author ?? why.commit)) return null;
    return { pos: hovered.from, end: hovered.to, create: () => ({ dom: cardOf(why) }) };
  }
  return hoverTooltip(tooltipAt, { hoverTime: REST_MS, hideOnChange: true });
}

function cardOf(why: Why): HTMLElement {
  const card = document.createElement("div");
  card.className = "why";
  card.role = "tooltip";
  if (why.author) card.style.setProperty("--author", authorColour(why.author));
  for (const { label, quote } of describeWhy(why)) {
    card.appendChild(document.createElement("p")).textContent = label;
    if (quote) card.appendChild(document.createElement("blockquote")).textContent = quote;
  }
  return card;
}
