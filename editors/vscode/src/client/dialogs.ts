// Implements `Ui` with VS Code's dialogs, input boxes and notifications.
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { explain } from "@sidebench/client/display/words";
import * as vscode from "vscode";
import { escapeMarkup } from "./display/labels";
import {
  Dismissed,
  type Choice,
  type Offer,
  type Prompt,
  type Question,
  type Ui,
} from "./mutations/ui";

/**
 * Typed text that has not reached the daemon, by subject and question, so that it can be offered
 * again.
 */
const unsent = new Map<string, string>();

class Dialogs implements Prompt {
  private readonly asked: string[] = [];

  constructor(
    private readonly title: string,
    private readonly labels: string[],
  ) {}

  private get heading(): string {
    return escapeMarkup([this.title, ...this.labels].join(" · "));
  }

  async confirm<Value>(details: string[], choices: Choice<Value>[]): Promise<Value> {
    const detail = escapeMarkup([this.labels.join("\n"), ...details].join("\n\n"));
    const buttons = choices.map(({ label, value }) => ({ title: escapeMarkup(label), value }));
    const options = { modal: true, detail };
    return valueOf(
      await vscode.window.showWarningMessage(escapeMarkup(this.title), options, ...buttons),
    );
  }

  async pick<Value>(question: string, choices: Choice<Value>[]): Promise<Value> {
    const items = choices.map(itemOf);
    return valueOf(await vscode.window.showQuickPick(items, this.listOptions(question)));
  }

  async tick<Value>(question: string, choices: Choice<Value>[]): Promise<Value[]> {
    const items = choices.map((choice) => ({ ...itemOf(choice), picked: true }));
    const options = { ...this.listOptions(question), canPickMany: true } as const;
    const ticked = await vscode.window.showQuickPick(items, options);
    if (!ticked) throw new Dismissed();
    return ticked.map(({ value }) => value);
  }

  async type({ text, initial, check }: Question): Promise<string> {
    const key = JSON.stringify([this.title, this.labels[0], text]);
    this.asked.push(key);
    const answer = await vscode.window.showInputBox({
      title: this.heading,
      prompt: escapeMarkup(text),
      value: unsent.get(key) ?? initial,
      ignoreFocusOut: true,
      async validateInput(typed) {
        unsent.set(key, typed);
        const validation = await check?.(typed.trim());
        if (!validation || "error" in validation) {
          return validation && escapeMarkup(validation.error);
        }
        return {
          message: escapeMarkup(validation.info),
          severity: vscode.InputBoxValidationSeverity.Info,
        };
      },
    });
    if (answer === undefined) throw new Dismissed();
    unsent.set(key, answer);
    return answer.trim();
  }

  note(label: string): void {
    this.labels.push(label);
  }

  forgetAnswers(): void {
    for (const key of this.asked) unsent.delete(key);
  }

  private listOptions(question: string) {
    return { title: this.heading, placeHolder: escapeMarkup(question), ignoreFocusOut: true };
  }
}

function itemOf<Value>({ label, description = "", value }: Choice<Value>) {
  return { label: escapeMarkup(label), description: escapeMarkup(description), value };
}

function valueOf<Value>(chosen: { value: Value } | undefined): Value {
  if (!chosen) throw new Dismissed();
  return chosen.value;
}

type Notify = (message: string, ...buttons: string[]) => Thenable<string | undefined>;

export function createUi(log: vscode.LogOutputChannel): Ui {
  function notify(show: Notify, text: string, offer?: Offer) {
    const buttons = offer ? [offer.label] : [];
    void Promise.resolve(show(escapeMarkup(text), ...buttons))
      .then((chosen) => chosen && offer?.run())
      .catch((error: unknown) => ui.warn(explain(error)));
  }

  const ui: Ui = {
    prompt: (title, labels) => new Dialogs(title, [...labels]),
    during: async (title, work) =>
      vscode.window.withProgress(
        { location: vscode.ProgressLocation.Window, title: escapeMarkup(title) },
        work,
      ),
    tell: (success, offer) => notify(vscode.window.showInformationMessage, success, offer),
    warn(coloured, offer) {
      const failure = withoutEscapes(coloured);
      // A git hook's output keeps its lines. The indent stops one from passing for a log entry.
      log.error(escapeMarkup(failure).replaceAll("\n", "\n    "));
      // Without a button, the notification is cut to one line.
      const showOutput = { label: "Show Output", run: () => log.show(true) };
      notify(vscode.window.showErrorMessage, failure, offer ?? showOutput);
    },
  };
  return ui;
}
