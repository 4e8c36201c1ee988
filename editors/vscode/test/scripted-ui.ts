// A `Ui` that gives prepared answers, and records what it was shown.
import { Dismissed, type Choice, type Prompt, type Ui } from "../src/client/mutations/ui";

/**
 * A choice's label, the text to type, or the labels to untick, one to a line. A function runs while
 * the prompt is open.
 */
export type Answer = string | (() => string | Promise<string>);

export class ScriptedUi implements Ui {
  readonly shown: string[] = [];
  readonly told: string[] = [];
  readonly warned: string[] = [];
  forgot = false;

  /** With no answer left, the prompt is dismissed. */
  constructor(private readonly answers: Answer[]) {}

  prompt(title: string, labels: string[]): Prompt {
    const next = async (...asked: string[]) => {
      this.shown.push([title, ...labels, ...asked].join("\n"));
      const answer = this.answers.shift();
      if (answer === undefined) throw new Dismissed();
      return typeof answer === "string" ? answer : answer();
    };
    const choose = async <Value>(asked: string[], choices: Choice<Value>[]) => {
      const label = await next(...asked);
      const choice = choices.find((each) => each.label === label);
      if (!choice) throw new Error(`${label} is not among ${choices.map((each) => each.label)}`);
      return choice.value;
    };
    return {
      confirm: choose,
      pick: (question, choices) => choose([question], choices),
      async tick(question, choices) {
        const unticked = (await next(question, ...choices.map(({ label }) => label))).split("\n");
        return choices.filter(({ label }) => !unticked.includes(label)).map(({ value }) => value);
      },
      async type({ text, check }) {
        for (;;) {
          const answer = await next(text);
          const remark = await check?.(answer);
          if (!remark || "info" in remark) return answer;
          text = remark.error;
        }
      },
      note: (label) => void (labels = [...labels, label]),
      forgetAnswers: () => void (this.forgot = true),
    };
  }

  during<Result>(_: string, work: () => Promise<Result>) {
    return work();
  }

  tell(success: string) {
    this.told.push(success);
  }

  warn(failure: string) {
    this.warned.push(failure);
  }
}
