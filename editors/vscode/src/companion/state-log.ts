// Writes the companion's state to the output channel when it changes, without flooding it.
import { explain } from "./explain";
import type { CompanionState } from "./state";

export const REPEAT_AFTER_MS = 10 * 60 * 1000;

export interface Log {
  info(message: string): void;
  warn(message: string): void;
}

export function stateLogger(log: Log, editor: string | undefined) {
  let lastLine: string | undefined;
  const quietUntil = { dropped: 0, rejected: 0 };

  return (state: CompanionState): void => {
    const line = explain(state, editor);
    if (line === lastLine) return;
    // These two states are rate-limited: they depend on the file, so they can recur at each change
    // of tab.
    if (state.kind === "dropped" || state.kind === "rejected") {
      if (Date.now() < quietUntil[state.kind]) return;
      quietUntil[state.kind] = Date.now() + REPEAT_AFTER_MS;
    }
    lastLine = line;
    if (state.kind === "recording" || state.kind === "connected") log.info(line);
    else log.warn(line);
  };
}
