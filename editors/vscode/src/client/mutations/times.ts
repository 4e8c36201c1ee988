// Asks for a time in the future.
import { dateInputValue, laterTimes } from "@sidebench/client/display/attention";
import { dueTime } from "@sidebench/client/display/timing";
import type { Prompt } from "./ui";

/**
 * Parses a local time strictly. `Date` alone would accept February 30, and any number as a year.
 */
export function typedTime(text: string): Date | undefined {
  const [, day, hour = "", minute] = /^(\d{4}-\d\d-\d\d)(?:\s+|T)(\d\d?):(\d\d)$/i.exec(text) ?? [];
  const field = `${day}T${hour.padStart(2, "0")}:${minute}`;
  const time = new Date(field);
  return !Number.isNaN(time.getTime()) && dateInputValue(time) === field ? time : undefined;
}

/** Resolves to the time in ISO 8601. */
export async function askTime(prompt: Prompt, question: string): Promise<string> {
  const usual = laterTimes();
  const chosen = await prompt.pick(question, [
    ...Object.entries(usual).map(([label, at]) => ({ label, description: dueTime(at), value: at })),
    { label: "Another time…", value: null },
  ]);
  if (chosen !== null) return new Date(chosen).toISOString();

  const example = usual.Tomorrow.replace("T", " ");
  const typed = await prompt.type({
    text: question,
    initial: example,
    check(text) {
      const time = typedTime(text);
      if (!time) return { error: `Type a day and a time that exist, such as ${example}.` };
      return time > new Date() ? undefined : { error: "Choose a time in the future." };
    },
  });
  return new Date(typedTime(typed) ?? NaN).toISOString();
}
