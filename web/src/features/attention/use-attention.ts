// Reads the attention queue.
import { useEffect } from "react";
import { refetch } from "../../shared/daemon/queries";
import { useOperation } from "../../shared/workspace/use-operation";

/** A longer delay overflows, and fires at once. */
const MAX_DELAY_MS = 2 ** 31 - 1;
/** Keeps a clock that is ahead of the daemon's from asking in a tight loop. */
const MIN_DELAY_MS = 1_000;

export function useAttention({ all = false } = {}) {
  return useOperation("attention::list", { all }, { keepPrevious: true });
}

/** Reads the queue again when a snooze ends, of which no event tells. */
export function useRefetchWhenSnoozeEnds(): void {
  const { data, dataUpdatedAt } = useAttention();
  const wakesAt = data?.wakes_at;
  useEffect(() => {
    if (!wakesAt) return;
    const delay = Math.min(Math.max(Date.parse(wakesAt) - Date.now(), MIN_DELAY_MS), MAX_DELAY_MS);
    const timer = setTimeout(() => refetch("attention::list", "attention::history"), delay);
    return () => clearTimeout(timer);
  }, [wakesAt, dataUpdatedAt]);
}
