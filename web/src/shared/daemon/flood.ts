// Keeps a flood of events, such as from a run that changes thousands of files, from costing as
// many requests.

const PERIOD_MS = 1_000;
/** More calls than this in one period are a flood. */
const MOST_CALLS = 20;

/** Passes each call on at once, but in a flood makes one call at the end of each period. */
export function calmInFlood(action: () => void): () => void {
  let calls = 0;
  let isOwed = false;
  let isFlooded = false;
  let timer: ReturnType<typeof setTimeout> | undefined;

  function endPeriod() {
    isFlooded = calls > MOST_CALLS;
    calls = 0;
    timer = isFlooded ? setTimeout(endPeriod, PERIOD_MS) : undefined;
    if (isOwed) action();
    isOwed = false;
  }

  return () => {
    timer ??= setTimeout(endPeriod, PERIOD_MS);
    calls++;
    if (isFlooded || calls > MOST_CALLS) isOwed = true;
    else action();
  };
}
