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
  acp: { command: Command; env?: Record<string, string>; mode?: string };
  /** How to start the agent outside ACP, with every tool allowed. */
  terminal: Terminal;
  tools: Tools;
  /** The tools that ask for permission before they change an existing file. */
  asksBefore: WritingTool[];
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
}

/** Builds the calls to an agent's tools. Paths are absolute. */
export interface Tools {
  read(path: string): ToolCall;
  edit(path: string, line: string, replacement: string): ToolCall;
  write(path: string, content: string): ToolCall;
  shell(command: string): ToolCall;
  /** A shell command that needs permission, if `shell` does not. */
  privilegedShell?(command: string): ToolCall;
  /** A tool of the MCP server named `sidebench`. */
  sidebench(tool: string, input: Record<string, unknown>): ToolCall;
}
