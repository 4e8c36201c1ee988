// Finds the slash command or the @file that is being typed in a prompt, and what completes it.
import type { AgentCommand } from "../index";

/** The word that is being typed. It goes from `start` to the caret. */
export interface Stem {
  kind: "command" | "file";
  query: string;
  start: number;
  caret: number;
}

const COMMAND = /^\/(\S*)$/;
/** As in the daemon, an `@` counts only at the start of a word. */
const MENTION = /(?<=^|[\s([{`"'])@(?:"([^"\n]*)|([^\s"]*))$/;
const LINES = /:[\d-]*$/;

export function stemAt(text: string, caret: number): Stem | null {
  const before = text.slice(0, caret);
  const command = COMMAND.exec(before);
  if (command) return { kind: "command", query: command[1] ?? "", start: 0, caret };
  const mention = MENTION.exec(before);
  const query = mention?.[1] ?? mention?.[2] ?? "";
  if (!mention || LINES.test(query)) return null;
  return { kind: "file", query, start: mention.index, caret };
}

/** Where the text that a completion replaces ends. What follows the caret goes only if it repeats it. */
export function endOfReplaced(text: string, { caret }: Stem, completion: string): number {
  const after = text.slice(caret);
  const rest = after.slice(0, after.search(/[\s,;)\]}]|$/));
  const end = completion.endsWith(rest) ? caret + rest.length : caret;
  // A completion brings its own space.
  return text[end] === " " ? end + 1 : end;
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
