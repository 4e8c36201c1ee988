// What must come of the lost-update situations, however the agent was started.
import { expect } from "vitest";
import type { Agent } from "../src/agents/agent";
import { credits } from "../src/blame";
import { runsIn } from "../src/connected";
import { AGENTS_LINE, listWith, PERSONS_LINE } from "../src/lost-edits/list";
import { judge, type Outcome } from "../src/lost-edits/outcome";
import { play, type Stage } from "../src/lost-edits/play";
import type { Situation } from "../src/lost-edits/situations";

type Kind = "launched" | "connected" | "proxied";

function rightOutcomes(agent: Agent, kind: Kind, situation: Situation): Outcome[] {
  if (situation.interlude === "whole") return ["lost"];
  if (situation.writing !== "write") return ["kept"];
  const ours: Outcome[] = [kind === "connected" ? "denied" : "kept"];
  // An agent in a panel may have hooks too.
  if (kind === "proxied") ours.push("denied");
  return agent.overwrites === "any" ? ours : [...ours, "refused"];
}

/** Plays the situations, and checks each file's text and authors, and that the run can be undone. */
export async function expectNoLoss(
  stage: Stage,
  kind: Kind,
  situations: Situation[],
): Promise<void> {
  const { agent, bench } = stage;
  const results = await play(stage, situations);
  // Each conversation is a run, and a subagent is none.
  const runs = await runsIn(bench);
  expect(runs).toMatchObject([
    { kind, agent: agent.name, invocations: [{ status: "completed" }] },
    { kind, agent: agent.name, invocations: [{ status: "running" }] },
  ]);
  const run_id = runs[0]!.id;

  for (const [situation, told] of results) {
    const { file, title } = situation;
    const outcome = judge(bench.read(file), told);
    expect.soft(outcome, title).toBeOneOf(rightOutcomes(agent, kind, situation));
    expect.soft(await credits(bench, file), title).toEqual({
      ...((outcome === "kept" || outcome === "lost") && { [AGENTS_LINE]: run_id }),
      ...(outcome !== "lost" && { [PERSONS_LINE]: "outside" }),
      ...(outcome === "lost" && { eggs: run_id }),
    });
  }

  const { complete } = await bench.api.call("journal::undo", { run_id });
  expect.soft(complete).toBe(true);
  for (const { file, title } of situations) {
    expect.soft(bench.read(file), `undone: ${title}`).toBe(listWith({ person: true }));
  }
}
