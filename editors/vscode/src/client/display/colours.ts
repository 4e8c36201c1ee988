// One colour for each agent, wherever it appears. Themes can change them.
import type * as vscode from "vscode";

/** The ids in package.json. */
export const COLOURS = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `sidebench.agent${number}`);

const KEY = "agents";
const MAX_REMEMBERED = 256;

export type ColourOf = (agent: string) => string;

/**
 * Agents take the colours in the order first seen. A hash of the name would often give two the
 * same.
 */
export function agentColours(state: vscode.Memento): ColourOf {
  return (agent) => {
    let agents = state.get<string[]>(KEY, []);
    if (!agents.includes(agent)) {
      agents = [...(agents.length < MAX_REMEMBERED ? agents : []), agent];
      void state.update(KEY, agents);
    }
    return COLOURS[agents.indexOf(agent) % COLOURS.length] ?? "";
  };
}
