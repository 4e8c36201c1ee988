// The ways in which a user's save can fall between an agent's read and its write.
import type { Agent, WritingTool } from "../agents/agent";

/** One of the agent's tools, or a shell command that holds the whole file's text. */
export type Writing = WritingTool | "here-document" | "script";

/**
 * What comes between the user's save and the agent's write. With `permission`, the user saves only
 * once the agent has asked. The last four say who reads the file again, or how much of it.
 */
export type Interlude = "nothing" | "permission" | "part" | "subagent" | "neighbour" | "whole";

export interface Situation {
  title: string;
  /** Each has a file of its own, so that one conversation can play them all. */
  file: string;
  interlude: Interlude;
  writing: Writing;
}

function situation(title: string, interlude: Interlude, writing: Writing): Situation {
  return { title, file: `${interlude}-${writing}.txt`, interlude, writing };
}

export const SITUATIONS = [
  situation("after the agent's read; edit tool", "nothing", "edit"),
  situation("after the agent's read; whole file", "nothing", "write"),
  situation("while permission is pending; edit tool", "permission", "edit"),
  situation("while permission is pending; whole file", "permission", "write"),
  situation("after the agent's read; here-document", "nothing", "here-document"),
  situation("after the agent's read; inline script", "nothing", "script"),
  situation("and the agent rereads only other lines; whole file", "part", "write"),
  situation("and only a subagent reads it; whole file", "subagent", "write"),
  situation("and only another conversation reads it; whole file", "neighbour", "write"),
];

/** An agent's own guard can hide whose view Sidebench goes by. No such guard covers the shell. */
const PAST_THE_GUARD = [
  situation("and the agent rereads only other lines; here-document", "part", "here-document"),
  situation("and only a subagent reads it; here-document", "subagent", "here-document"),
  situation("and only another conversation reads it; here-document", "neighbour", "here-document"),
];

/** The agent has seen the user's line, so taking it out is its own decision. */
function deliberateRemovals(agent: Agent): Situation[] {
  const typed = situation("and the agent reads it; here-document", "whole", "here-document");
  const written = situation("and the agent reads it; whole file", "whole", "write");
  return agent.overwrites === "none" ? [typed] : [typed, written];
}

/** All that tell something about this agent. */
export function situationsFor(agent: Agent): Situation[] {
  const pastTheGuard = agent.overwrites === "any" ? [] : PAST_THE_GUARD;
  return [...SITUATIONS, ...pastTheGuard, ...deliberateRemovals(agent)];
}

/** An agent in a terminal runs with every tool allowed, so no permission is ever pending. */
export function inTerminal(situations: Situation[]): Situation[] {
  return situations.filter(({ interlude }) => interlude !== "permission");
}

export function asksFirst(agent: Agent, { writing }: Situation): boolean {
  return agent.asksBefore.some((tool) => tool === writing);
}
