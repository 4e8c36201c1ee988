// Starts the half that shows and steers runs.
import { join } from "node:path";
import * as vscode from "vscode";
import { registerCommands } from "./commands";
import { Board } from "./daemon/board";
import { Changes } from "./daemon/changes";
import { Journal } from "./daemon/journal";
import type { Link } from "./daemon/link";
import { checkDefinitions } from "./definitions/checking";
import { Drafts } from "./definitions/drafts";
import { Editing } from "./definitions/editing";
import { personOf } from "./dialogs";
import { Diffs } from "./diffs/diffs";
import { Sides } from "./diffs/sides";
import { agentColours } from "./display/colours";
import { Badges } from "./files/badges";
import { LineMarks } from "./files/line-marks";
import { reportSaves } from "./files/saves";
import { Steering } from "./steering";
import { Transcripts } from "./transcript/transcripts";
import { showViews } from "./views/views";

interface Options {
  link: Link;
  /** Not the whole context, whose secrets hold the other half's token. */
  context: Pick<
    vscode.ExtensionContext,
    "extensionUri" | "globalState" | "globalStorageUri" | "workspaceState"
  >;
  log: vscode.LogOutputChannel;
  trust: (root: string) => void;
}

export function startClient({ link, context, log, trust }: Options): vscode.Disposable {
  const board = new Board(link);
  const journal = new Journal(link);
  const changes = new Changes(link);
  const colourOf = agentColours(context.globalState);
  const drafts = new Drafts(
    join(context.globalStorageUri.fsPath, "drafts"),
    context.workspaceState,
  );
  const transcripts = new Transcripts(context.extensionUri, link, colourOf);
  const actor = { client: link.client, person: personOf(log) };
  const diffs = new Diffs(board, journal, actor);
  const scene = { board, changes, drafts, transcripts, colourOf, diffs };
  const parts = {
    editing: new Editing(board, drafts, actor),
    sides: new Sides(board, journal),
    lineMarks: new LineMarks(board, journal, colourOf),
  };
  const running = vscode.Disposable.from(
    board,
    journal,
    changes,
    board.runs.onDidChange(() => changes.keepOnly(board.runs.value?.runs ?? [])),
    transcripts,
    ...Object.values(parts),
    new Badges(board, changes, colourOf),
    reportSaves(board, log),
    checkDefinitions(link),
    showViews(scene),
    registerCommands({ ...parts, actor, scene, steering: new Steering(actor, scene, trust) }),
  );
  link.connect();
  return running;
}
