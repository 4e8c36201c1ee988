// The prompts and notifications that a mutation uses. Everything given here is shown as plain text.
import { explain } from "@sidebench/client/display/words";

export interface Ui {
  prompt(title: string, labels: string[]): Prompt;
  during<Result>(title: string, work: () => Promise<Result>): Promise<Result>;
  tell(success: string, offer?: Offer): void;
  warn(failure: string, offer?: Offer): void;
}

/** Each step shows the title and the labels, and rejects with `Dismissed` if the user backs out. */
export interface Prompt {
  confirm<Value>(details: string[], choices: Choice<Value>[]): Promise<Value>;
  pick<Value>(question: string, choices: Choice<Value>[]): Promise<Value>;
  /** Every choice starts ticked. */
  tick<Value>(question: string, choices: Choice<Value>[]): Promise<Value[]>;
  /** What was typed is offered again until `forgetAnswers`, so a failure loses no text. */
  type(question: Question): Promise<string>;
  /** Adds a label for the steps that follow. */
  note(label: string): void;
  forgetAnswers(): void;
}

export interface Choice<Value> {
  label: string;
  description?: string;
  value: Value;
}

export interface Question {
  text: string;
  initial?: string;
  /** Validates the trimmed answer. An `error` keeps the prompt open. */
  check?: (answer: string) => Validation | Promise<Validation>;
}

export type Validation = { error: string } | { info: string } | undefined;

export interface Offer {
  label: string;
  run: () => unknown;
}

export class Dismissed extends Error {}

/** Ends a command with a notice, because there is nothing for it to change. */
export class NothingToDo extends Error {}

/** Tells the user why something ended early, unless they ended it. `lead` goes before a failure. */
export function report(ui: Ui, error: unknown, lead = ""): void {
  if (error instanceof NothingToDo) ui.tell(error.message);
  else if (!(error instanceof Dismissed)) ui.warn(lead + explain(error));
}

export function required(error: string) {
  return (answer: string) => (answer ? undefined : { error });
}
