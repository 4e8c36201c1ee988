// Which of an agent's options, such as its model, are in force and which are chosen.
import type { AgentOption, ChosenOptions, Run } from "../index";

const ORDER = ["model", "effort", "mode"];

/** The options that leave a choice, with the usual ones first. */
export function optionsToOffer(options: AgentOption[]): AgentOption[] {
  function rankOf({ category }: AgentOption): number {
    const rank = ORDER.indexOf(category ?? "");
    return rank < 0 ? ORDER.length : rank;
  }
  const offered = options.filter(({ choices }) => choices.length > 1);
  return offered.sort((a, b) => rankOf(a) - rankOf(b));
}

/** Leaves out what the agent no longer offers, since no picker would show it. */
export function stillOffered(chosen: ChosenOptions, options: AgentOption[]): ChosenOptions {
  const kept: ChosenOptions = {};
  for (const { id, choices } of options) {
    const choice = choices.find(({ value }) => value === chosen[id]);
    if (choice) kept[id] = choice.value;
  }
  return kept;
}

/** The values that a run's next prompt will find, once its queued prompts have set theirs. */
export function valuesAhead({ invocations }: Pick<Run, "invocations">, options: AgentOption[]) {
  const values: ChosenOptions = {};
  for (const { id, value } of options) values[id] = value;
  for (const { status, options: queued = {} } of invocations) {
    if (status === "queued") Object.assign(values, stillOffered(queued, options));
  }
  return values;
}
