// The hover that says why a line is as it is.
import type { Why } from "@sidebench/client";
import * as vscode from "vscode";
import type { DaemonModel } from "../daemon/model";
import { whyMarkdown } from "../display/why-markdown";
import { savedLineOf } from "./blamed-spans";
import { placeOf } from "./open";

export function showWhyOnHover(model: DaemonModel): vscode.Disposable {
  return vscode.languages.registerHoverProvider(
    { scheme: "file" },
    {
      async provideHover(document, { line }) {
        if (!vscode.workspace.getConfiguration("sidebench").get("hover", true)) return undefined;
        // A file that the journal cannot blame, such as an ignored one, has no hover.
        const why = await whyAt(model, document, line).catch(() => undefined);
        const markdown = why && whyMarkdown(why);
        if (!markdown) return undefined;
        return new vscode.Hover(new vscode.MarkdownString(markdown));
      },
    },
  );
}

async function whyAt(
  model: DaemonModel,
  document: vscode.TextDocument,
  line: number,
): Promise<Why | undefined> {
  const place = placeOf(model, document.uri);
  if (!place || !model.link.isUp) return undefined;
  // The daemon counts lines in the file on disk, from which the editor's text may differ.
  const { content } = await model.client.call("editor::read", place);
  const saved = savedLineOf(content, document.getText(), line);
  if (saved === undefined) return undefined;
  return model.client.call("journal::why", { ...place, line: saved + 1 });
}
