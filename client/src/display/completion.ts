// Finds the slash command or the @file that is being typed in a prompt, and what completes it.
import type { AgentCommand } from "../index";

/** The word at the caret. A completion replaces the text from `start` to `end`. */
export interface Stem {
  kind: "command" | "file";
  query: string;
  start: number;
  end: number;
}

const COMMAND = /^\/(\S*)$/;
/** As in the daemon, an `@` counts only at the start of a word. */
const MENTION = /(?<=^|[\s([{`"'])@(?:"([^"\n]*)|([^\s"]*))$/;
const LINES = /:[\d-]*$/;

export function stemAt(text: string, caret: number): Stem | null {
  const before = text.slice(0, caret);
  const end = caret + text.slice(caret).search(/[\s,;)\]}]|$/);
  const command = COMMAND.exec(before);
  if (command) return { kind: "command", query: command[1] ?? "", start: 0, end };
  const mention = MENTION.exec(before);
  const query = mention?.[1] ?? mention?.[2] ?? "";
  if (!mention || LINES.test(query)) return null;
  return { kind: "file", query, start: mention.index, end };
}

/** The commands whose names start with the query, and then those that have it further on. */
export function commandsMatching(commands: AgentCommand[], query: string): AgentCommand[] {
  const placeIn = ({ name }: AgentCommand) => name.toLowerCase().indexOf(query.toLowerCase());
  return [
    ...commands.filter((command) => placeIn(command) === 0),
    ...commands.filter((command) => placeIn(command) > 0),
  ];
}

/** A path is quoted if the daemon would otherwise end it early. */
export function mentionOf(path: string): string {
  const needsQuotes = /\s|[.,;!?)\]}`']$/.test(path) || LINES.test(path);
  return needsQuotes ? `@"${path}"` : `@${path}`;
}
