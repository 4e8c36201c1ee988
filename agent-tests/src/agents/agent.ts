// Describes how to start an agent under test, and how to call its tools.
import type { ToolCall } from "../model/api";

export const API_KEY = "dummy";

/** `edit` replaces a piece of a file, and `write` the whole of it. */
export type WritingTool = "edit" | "write";

export interface Agent {
  /** Sidebench's name for the agent, which is also its folder under `pinned`. */
  name: string;
  title: string;
  /** The commands to put on PATH, and where each is under `node_modules`. */
  programs: Record<string, string>;
  /**
   * The settings that point the agent at the scripted model, and stop it waiting for the network.
   */
  offline(modelUrl: string): Setup;
  /** How to start the agent over ACP without Sidebench, in the mode that Sidebench would choose. */
  acp: {
    command: Command;
    env?: Record<string, string>;
    mode?: string;
    /** It asks an editor that offers files to make its writes. */
    writesThroughEditor?: true;
    /** It starts no MCP server that an editor gives it as a command. */
    ignoresStdioServers?: true;
    takesSteering?: true;
    /** It goes on after asking a question, and takes the answer as a new message. */
    asksWithoutWaiting?: true;
    /** A model that it offers besides its default. */
    otherModel?: string;
  };
  /** How to start the agent outside ACP, with every tool allowed. */
  terminal: Terminal;
  /**
   * What its ACP process needs in order to run the user's hooks for several conversations, or the
   * reason why no process of its does that.
   */
  sharedProcess: { env: Record<string, string> } | { impossible: string };
  tools: Tools;
  subagent: Subagent;
  /** The tools that ask for permission before they change an existing file. */
  asksBefore: WritingTool[];
  /** Which of Sidebench's MCP tools the user is asked about, with permissions `edits`. */
  asksForMcp: "none" | "beyond edits" | "edits too";
  /** Whether it escapes `<` and `>` in what a hook tells the model. */
  escapesContext: boolean;
  /** Matches a tool's result if it wrote the file. */
  wrote: RegExp;
  /** Which existing files its `write` replaces. */
  overwrites: "any" | "unchanged" | "none";
}

export type Command = [program: string, ...args: string[]];

export interface Setup {
  env: Record<string, string>;
  /** Files to write, by path under the home folder. An object is written as JSON. */
  files?: Record<string, string | object>;
}

export interface Terminal {
  command: Command;
  /**
   * How one process takes prompt after prompt on its stdin: `keys` are typed once its output
   * matches `ready`. Without this, it takes a single prompt as its last argument.
   */
  dialogue?: { ready?: RegExp; keys(prompt: string): string[] };
  /** A lighter command that takes a single prompt as its last argument, if `command` is slow. */
  headless?: Command;
}

/** Builds the calls to an agent's tools. Paths are absolute. */
export interface Tools {
  read(path: string): ToolCall;
  /** Reads only the first lines, in the way that the agent usually does. */
  readStart(path: string, lines: number): ToolCall;
  edit(path: string, line: string, replacement: string): ToolCall;
  write(path: string, content: string): ToolCall;
  shell: (command: string) => ToolCall;
  /** A shell command that needs permission, if `shell` does not. */
  privilegedShell?: (command: string) => ToolCall;
  /** Asks the user to choose, if the agent can. */
  ask?(question: string, choices: string[]): ToolCall;
  /** A tool of the MCP server named `sidebench`. */
  sidebench(tool: string, input: Record<string, unknown>): ToolCall;
}

/** The calls that hand a task to a subagent. */
export interface Subagent {
  start(task: string): ToolCall;
  /** The parent's next call, if `start` does not wait by itself. */
  wait?: ToolCall;
  /** The subagent's last call, if plain words do not end it. */
  end?: ToolCall;
}
