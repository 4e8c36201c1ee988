// The README's table of lost edits.
import type { Agent } from "../agents/agent";
import type { Outcome } from "./outcome";
import { asksFirst, SITUATIONS } from "./situations";

/** Without Sidebench, or one of the two ways of running an agent with it. */
export type Way = "without" | "launched" | "connected";

export interface Trial {
  agent: Agent;
  /** The title of its row. */
  row: string;
  way: Way;
  outcome: Outcome;
}

export const RESET_ROW = "and the agent runs `git reset --hard`";

const LABELS: Record<Outcome, string> = {
  kept: "kept",
  denied: "kept",
  refused: "refused",
  lost: "**lost**",
};

function cell(trials: Trial[], agent: Agent, row: string): string {
  function label(way: Way): string {
    const trial = trials.find((it) => it.agent === agent && it.row === row && it.way === way);
    return trial ? LABELS[trial.outcome] : "not measured";
  }
  const situation = SITUATIONS.find(({ title }) => title === row);
  if (situation?.interlude === "permission") {
    return `${label("without")} → ${label("launched")}${asksFirst(agent, situation) ? "" : " †"}`;
  }
  const withIt = new Set([label("launched"), label("connected")]);
  return `${label("without")} → ${[...withIt].join(" / ")}`;
}

function losses(trials: Trial[], way: Way): string {
  const ofWay = trials.filter((trial) => trial.way === way);
  return `${ofWay.filter(({ outcome }) => outcome === "lost").length} of ${ofWay.length}`;
}

export function renderTable(agents: Agent[], trials: Trial[]): string {
  const titles = [...SITUATIONS.map(({ title }) => title), RESET_ROW];
  const rows = [
    ["The person saves another line…", ...agents.map(({ title }) => title)],
    ["---", ...agents.map(() => "---")],
    ...titles.map((row) => [row, ...agents.map((agent) => cell(trials, agent, row))]),
  ];
  const table = rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");

  const legend = [
    "Without Sidebench → with it, launched and connected alike (launched / connected where they differ).",
    "The two rows with a pending permission are for launched agents only.",
    `Edits lost: ${losses(trials, "without")} → ${losses(trials, "launched")} launched, ${losses(trials, "connected")} connected.`,
    '"Kept" means that the line is on disk: the write was merged with it, or Sidebench stopped the call and said why.',
    '"Refused" means that the agent\'s own tool did not write.',
    ...(table.includes("†")
      ? ["† It does not ask, so the person saves just before the call."]
      : []),
  ];
  return `${table}\n\n${legend.join("\n")}\n`;
}
