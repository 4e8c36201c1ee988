// Marks the lines that a run wrote, and leads from them to that run and its diff.
import { dayAndTime } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { Board } from "../daemon/board";
import type { Journal } from "../daemon/journal";
import type { Place } from "../daemon/places";
import { COLOURS, type ColourOf } from "../display/colours";
import { inert, oneLine, runLabel } from "../display/labels";
import { placeOf } from "./open";
import { headsOf, stretchesOf, type Stretch } from "./stretches";

/** A line that a run wrote, as its CodeLens and menu hand it to a command. */
export interface WrittenLine extends Place {
  line: number;
  /** Null if several runs may have written it. */
  runId: string | null;
  changeId: number | null;
}

const TYPING_PAUSE_MS = 300;
/** For a line that one of several runs wrote. */
const NOBODY = "descriptionForeground";

const isOn = (setting: string) => vscode.workspace.getConfiguration("sidebench").get(setting, true);

/** A border and not a gutter icon, which would take the click that sets a breakpoint. */
function markOf(colour: string): vscode.TextEditorDecorationType {
  const color = new vscode.ThemeColor(colour);
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    borderColor: color,
    overviewRulerColor: color,
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

export class LineMarks implements vscode.CodeLensProvider {
  private readonly marks = new Map([...COLOURS, NOBODY].map((colour) => [colour, markOf(colour)]));
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;
  private typing: NodeJS.Timeout | undefined;
  private paintings = 0;
  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(
    private readonly board: Board,
    private readonly journal: Journal,
    private readonly colourOf: ColourOf,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      ...this.marks.values(),
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.paint()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!placeOf(board, document.uri)) return;
        clearTimeout(this.typing);
        this.typing = setTimeout(() => void this.paint(), TYPING_PAUSE_MS);
      }),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("sidebench") && this.update(),
      ),
      board.places.onDidChange(() => this.update()),
      journal.onDidChange((isOutdated) => {
        const places = vscode.window.visibleTextEditors.map(({ document }) =>
          placeOf(board, document.uri),
        );
        if (places.some((place) => place && isOutdated(place))) this.update();
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const place = placeOf(this.board, document.uri);
    if (!place || !isOn("codeLens")) return [];
    const heads = headsOf(await this.stretchesIn(document));
    const lenses = heads.map(async (stretch) => {
      const { first, blame } = stretch;
      const { author, at, certainty } = blame;
      const written = writtenLine(place, stretch, first);
      const lens = (title: string, command: string, runId = written.runId) =>
        new vscode.CodeLens(new vscode.Range(first, 0, first, 0), {
          title: inert(title),
          command: `sidebench.${command}`,
          arguments: [{ ...written, runId }],
        });
      const facts = [at && dayAndTime(at), certainty === "inferred" && "inferred"];
      const leads = written.runId
        ? [
            lens(
              [await this.labelOf(written.runId, author?.name), ...facts]
                .filter(Boolean)
                .join(" · "),
              "showRunOfLine",
            ),
          ]
        : (author?.candidates ?? []).map(({ name, run_id }) =>
            lens(`maybe ${oneLine(name)}`, "showRunOfLine", run_id),
          );
      return [...leads, lens("Diff", "showDiffOfLine")];
    });
    return (await Promise.all(lenses)).flat();
  }

  /** `line` counts from 0. It fails if the answer is not known. */
  async writtenAt(document: vscode.TextDocument, line: number): Promise<WrittenLine | undefined> {
    const place = placeOf(this.board, document.uri);
    if (!this.board.link.isUp) throw new Error("Sidebench's daemon is down, or not connected");
    if (!place) throw new Error("This file is in no workspace that Sidebench has open");
    const blamed = await this.journal.blame(place);
    const stretches = blamed ? stretchesOf(blamed, document.getText()) : [];
    const stretch = stretches.find(({ first, last }) => first <= line && line <= last);
    return stretch && writtenLine(place, stretch, line);
  }

  dispose(): void {
    clearTimeout(this.typing);
    this.subscriptions.dispose();
  }

  private update(): void {
    this.changed.fire();
    void this.paint();
  }

  private labelOf(runId: string, name = ""): Promise<string> {
    return this.board.findRun(runId).then(runLabel, () => oneLine(name));
  }

  /** A file that the journal cannot blame, such as an ignored or a very large one, has no marks. */
  private async stretchesIn(document: vscode.TextDocument): Promise<Stretch[]> {
    const place = placeOf(this.board, document.uri);
    const blamed = place && (await this.journal.blame(place).catch(() => undefined));
    return blamed ? stretchesOf(blamed, document.getText()) : [];
  }

  private async paint(): Promise<void> {
    const painting = ++this.paintings;
    for (const editor of vscode.window.visibleTextEditors) {
      const stretches = isOn("lineMarks") ? await this.stretchesIn(editor.document) : [];
      if (painting !== this.paintings) return;
      const colours = stretches.map(({ blame: { author } }) =>
        author?.run_id ? this.colourOf(author.name) : NOBODY,
      );
      for (const [colour, mark] of this.marks) {
        const own = stretches.filter((_, at) => colours[at] === colour);
        editor.setDecorations(
          mark,
          own.map(({ first, last }) => new vscode.Range(first, 0, last, 0)),
        );
      }
    }
  }
}

function writtenLine(place: Place, { blame }: Stretch, line: number): WrittenLine {
  return {
    ...place,
    line: line + 1,
    runId: blame.author?.run_id ?? null,
    changeId: blame.change_id,
  };
}
