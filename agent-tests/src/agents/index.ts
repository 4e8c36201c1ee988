import type { Agent } from "./agent";
import { claude } from "./claude";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { gemini } from "./gemini";
import { opencode } from "./opencode";

const AGENTS = [claude, codex, gemini, opencode, copilot];

/** The agents that SIDEBENCH_AGENTS names: a list with commas, or `all`. */
export function chosenAgents(): Agent[] {
  const choice = process.env.SIDEBENCH_AGENTS || "claude,gemini";
  if (choice === "all") return AGENTS;
  return [...new Set(choice.split(",").map((name) => name.trim()))].map((name) => {
    const agent = AGENTS.find((known) => known.name === name);
    if (agent) return agent;
    const names = AGENTS.map((known) => known.name).join(", ");
    throw new Error(`SIDEBENCH_AGENTS names "${name}", which is none of ${names}.`);
  });
}

/** Tests that are too slow for every commit run only along with all the agents. */
export function areAllChosen(): boolean {
  return chosenAgents().length === AGENTS.length;
}
