// Marks the lines that a run wrote, and leads from them to that run and its diff.
import { whyCredited } from "@sidebench/client/display/basis";
import { dayAndTime } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import type { Journal } from "../daemon/journal";
import type { DaemonModel } from "../daemon/model";
import type { Place } from "../daemon/places";
import { COLOURS, type ColourOf } from "../display/colours";
import { escapeMarkup, oneLine, runLabel } from "../display/labels";
import { blamedSpansOf, spansWithCodeLens, type BlamedSpan } from "./blamed-spans";
import { placeOf } from "./open";

/** A line that a run wrote, as its CodeLens and menu hand it to a command. */
export interface WrittenLine extends Place {
  line: number;
  /** Null if several runs may have written it. */
  runId: string | null;
  changeId: number | null;
}

const TYPING_PAUSE_MS = 300;
/** The colour of a line that any of several runs may have written. */
const AMBIGUOUS_COLOUR = "descriptionForeground";

function isOn(setting: string): boolean {
  return vscode.workspace.getConfiguration("sidebench").get(setting, true);
}

/** The mark is a border, because a gutter icon would take the click that sets a breakpoint. */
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
  private readonly marks = new Map(
    [...COLOURS, AMBIGUOUS_COLOUR].map((colour) => [colour, markOf(colour)]),
  );
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly subscriptions: vscode.Disposable;
  private typing: NodeJS.Timeout | undefined;
  private generation = 0;
  readonly onDidChangeCodeLenses = this.changed.event;

  constructor(
    private readonly model: DaemonModel,
    private readonly journal: Journal,
    private readonly colourOf: ColourOf,
  ) {
    this.subscriptions = vscode.Disposable.from(
      this.changed,
      ...this.marks.values(),
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.decorate()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!placeOf(model, document.uri)) return;
        clearTimeout(this.typing);
        this.typing = setTimeout(() => void this.decorate(), TYPING_PAUSE_MS);
      }),
      vscode.workspace.onDidChangeConfiguration(
        (change) => change.affectsConfiguration("sidebench") && this.update(),
      ),
      model.places.onDidChange(() => this.update()),
      journal.onDidChange((isOutdated) => {
        const places = vscode.window.visibleTextEditors.map(({ document }) =>
          placeOf(model, document.uri),
        );
        if (places.some((place) => place && isOutdated(place))) this.update();
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const place = placeOf(this.model, document.uri);
    if (!place || !isOn("codeLens")) return [];
    const spans = spansWithCodeLens(await this.spansIn(document));
    const lenses = await Promise.all(spans.map((span) => this.lensesOf(place, span)));
    return lenses.flat();
  }

  /** Finds the run that wrote `line`, counted from 0. Throws if the daemon cannot be asked. */
  async writtenAt(document: vscode.TextDocument, line: number): Promise<WrittenLine | undefined> {
    const place = placeOf(this.model, document.uri);
    if (!this.model.link.isUp) throw new Error("Sidebench's daemon is down, or not connected");
    if (!place) throw new Error("This file is in no workspace that Sidebench has open");
    const blamed = await this.journal.blame(place);
    const spans = blamed ? blamedSpansOf(blamed, document.getText()) : [];
    const span = spans.find(({ first, last }) => first <= line && line <= last);
    return span && writtenLine(place, span, line);
  }

  dispose(): void {
    clearTimeout(this.typing);
    this.subscriptions.dispose();
  }

  private update(): void {
    this.changed.fire();
    void this.decorate();
  }

  /**
   * One CodeLens for the span's run, or one for each run that may have written it, then its diff.
   */
  private async lensesOf(place: Place, span: BlamedSpan): Promise<vscode.CodeLens[]> {
    const { author, at, certainty } = span.blame;
    const line = writtenLine(place, span, span.first);
    const why = whyCredited(span.blame) ?? undefined;
    const lenses: vscode.CodeLens[] = [];
    if (line.runId) {
      const label = await this.labelOf(line.runId, author?.name);
      const facts = [label, at && dayAndTime(at), certainty === "inferred" && "inferred"];
      lenses.push(codeLens(line, facts.filter(Boolean).join(" · "), "showRunOfLine", why));
    } else {
      for (const { name, run_id: runId } of author?.candidates ?? []) {
        lenses.push(codeLens({ ...line, runId }, `maybe ${oneLine(name)}`, "showRunOfLine", why));
      }
    }
    lenses.push(codeLens(line, "Diff", "showDiffOfLine"));
    return lenses;
  }

  private labelOf(runId: string, name = ""): Promise<string> {
    return this.model.findRun(runId).then(runLabel, () => oneLine(name));
  }

  /** A file that the journal cannot blame, such as an ignored or a very large one, has no marks. */
  private async spansIn(document: vscode.TextDocument): Promise<BlamedSpan[]> {
    const place = placeOf(this.model, document.uri);
    const blamed = place && (await this.journal.blame(place).catch(() => undefined));
    return blamed ? blamedSpansOf(blamed, document.getText()) : [];
  }

  private async decorate(): Promise<void> {
    const generation = ++this.generation;
    for (const editor of vscode.window.visibleTextEditors) {
      const spans = isOn("lineMarks") ? await this.spansIn(editor.document) : [];
      if (generation !== this.generation) return;
      const colours = spans.map(({ blame: { author } }) =>
        author?.run_id ? this.colourOf(author.name) : AMBIGUOUS_COLOUR,
      );
      for (const [colour, mark] of this.marks) {
        const own = spans.filter((_, at) => colours[at] === colour);
        editor.setDecorations(
          mark,
          own.map(({ first, last }) => new vscode.Range(first, 0, last, 0)),
        );
      }
    }
  }
}

function writtenLine(place: Place, { blame }: BlamedSpan, line: number): WrittenLine {
  return {
    ...place,
    line: line + 1,
    runId: blame.author?.run_id ?? null,
    changeId: blame.change_id,
  };
}

function codeLens(
  written: WrittenLine,
  title: string,
  command: string,
  tooltip?: string,
): vscode.CodeLens {
  const line = written.line - 1;
  return new vscode.CodeLens(new vscode.Range(line, 0, line, 0), {
    title: escapeMarkup(title),
    tooltip,
    command: `sidebench.${command}`,
    arguments: [written],
  });
}
