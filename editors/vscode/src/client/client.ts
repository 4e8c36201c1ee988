// Starts the extension's client half, which shows and steers runs.
import { join } from "node:path";
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Changes } from "./daemon/changes";
import { Journal } from "./daemon/journal";
import type { Link } from "./daemon/link";
import { DaemonModel } from "./daemon/model";
import { checkDefinitions } from "./definitions/checking";
import { Drafts } from "./definitions/drafts";
import { Editing } from "./definitions/editing";
import { createUi } from "./dialogs";
import { DiffDocuments } from "./diffs/diff-documents";
import { Diffs } from "./diffs/diffs";
import { agentColours } from "./display/colours";
import { Badges } from "./files/badges";
import { LineMarks } from "./files/line-marks";
import { reportSaves } from "./files/saves";
import { reportUnsaved } from "./files/unsaved";
import { showWhyOnHover } from "./files/why-hover";
import { Steering } from "./steering";
import { LaunchForms } from "./transcript/launch-form";
import { Transcripts } from "./transcript/transcripts";
import { Unsent } from "./transcript/unsent";
import { notifyOfRequests } from "./views/notifications";
import { showViews } from "./views/views";

interface Options {
  link: Link;
  /** Only part of the context is passed, because its secrets hold the companion's token. */
  context: Pick<
    vscode.ExtensionContext,
    "extensionUri" | "globalState" | "globalStorageUri" | "workspaceState"
  >;
  log: vscode.LogOutputChannel;
  trust: (root: string) => void;
}

export function startClient({ link, context, log, trust }: Options): vscode.Disposable {
  const model = new DaemonModel(link);
  const journal = new Journal(link);
  const changes = new Changes(link);
  const colourOf = agentColours(context.globalState);
  const drafts = new Drafts(
    join(context.globalStorageUri.fsPath, "drafts"),
    context.workspaceState,
  );
  const mutationContext = { client: link.client, ui: createUi(log) };
  const { extensionUri: extension, workspaceState: state } = context;
  const unsent = new Unsent(state);
  const transcripts = new Transcripts(extension, { link, colourOf, mutationContext, unsent });
  const launchForms = new LaunchForms({
    extension,
    state,
    model,
    mutationContext,
    unsent,
    transcripts,
  });
  const diffs = new Diffs(model, journal, mutationContext);
  const viewContext = { model, changes, drafts, transcripts, launchForms, unsent, colourOf, diffs };
  const parts = {
    editing: new Editing(model, drafts, mutationContext),
    diffDocuments: new DiffDocuments(model, journal),
    lineMarks: new LineMarks(model, journal, colourOf),
  };
  const running = vscode.Disposable.from(
    model,
    journal,
    changes,
    model.runs.onDidChange(() => changes.keepOnly(model.runs.value?.runs ?? [])),
    transcripts,
    unsent,
    ...Object.values(parts),
    new Badges(model, changes, colourOf),
    showWhyOnHover(model),
    reportSaves(model, log),
    reportUnsaved(model, log),
    checkDefinitions(link),
    showViews(viewContext),
    notifyOfRequests(viewContext, mutationContext.ui),
    registerCommands({
      ...parts,
      mutationContext,
      viewContext,
      steering: new Steering(mutationContext, viewContext, trust),
    }),
  );
  link.connect();
  return running;
}
