// The type of a palette command. Features declare commands, and the shell collects them.
import type { CommandId } from "../lib/shortcuts";

export interface Command {
  title: string;
  /** Present if the command has a shortcut. */
  id?: CommandId;
  run: () => unknown;
}
