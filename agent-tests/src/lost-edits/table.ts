// The README's table of lost edits.
import type { Agent } from "../agents/agent";
import { SITUATIONS, type Situation } from "./situations";

/**
 * `kept`: both lines are on disk. `refused`: the agent did not write. `lost`: the user's is gone.
 */
export type Outcome = "kept" | "refused" | "lost";

export interface Trial {
  agent: Agent;
  situation: Situation;
  sidebench: boolean;
  outcome: Outcome;
}

/** Describes the trials without Sidebench, then those with it. */
function compare(trials: Trial[], describe: (side: Trial[]) => string): string {
  const without = trials.filter(({ sidebench }) => !sidebench);
  const withIt = trials.filter(({ sidebench }) => sidebench);
  return `${describe(without)} → ${describe(withIt)}`;
}

function cell(trials: Trial[], agent: Agent, situation: Situation): string {
  const pair = trials.filter((trial) => trial.agent === agent && trial.situation === situation);
  const neverAsked = situation.whileAsked && !agent.asksBefore.includes(situation.tool);
  return compare(pair, ([trial]) => label(trial)) + (neverAsked ? " †" : "");
}

function losses(trials: Trial[]): string {
  return `${trials.filter(({ outcome }) => outcome === "lost").length} of ${trials.length}`;
}

export function renderTable(agents: Agent[], trials: Trial[]): string {
  const rows = [
    ["The person saves another line…", ...agents.map(({ title }) => title)],
    ["---", ...agents.map(() => "---")],
    ...SITUATIONS.map((each) => [each.title, ...agents.map((agent) => cell(trials, agent, each))]),
  ];
  const table = rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");

  const legend = [
    `Without Sidebench → with it. Edits lost: ${compare(trials, losses)}.`,
    '"Kept" means that both lines are on disk, and "refused" that the agent\'s own tool did not write.',
    ...(table.includes("†")
      ? ["† It does not ask, so the person saves just before the call."]
      : []),
  ];
  return `${table}\n\n${legend.join("\n")}\n`;
}

function label(trial: Trial | undefined): string {
  if (!trial) return "not measured";
  return trial.outcome === "lost" ? "**lost**" : trial.outcome;
}
