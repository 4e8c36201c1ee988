// What became of the user's line.
import { listWith, PERSONS_LINE } from "./list";

/**
 * `kept`: both lines are on disk. `denied`: Sidebench stopped the write. `refused`: the agent's own
 * tool did not write. `lost`: the user's line is gone.
 */
export type Outcome = "kept" | "denied" | "refused" | "lost";

/** How the agents' own tools turn down a write. */
const REFUSAL = /modified since read|changed since it was last read|already exists/;

/** Judges by the file's text and by what the model was told. Anything else is an error. */
export function judge(text: string | null, told: string): Outcome {
  if (text === listWith({ agent: true, person: true })) return "kept";
  if (text === listWith({ agent: true })) return "lost";
  if (text === listWith({ person: true })) {
    if (told.includes("Nothing was written") && told.includes(PERSONS_LINE)) return "denied";
    if (REFUSAL.test(told)) return "refused";
  }
  throw new Error(`The file holds ${JSON.stringify(text)}, and the model was told ${told}`);
}
