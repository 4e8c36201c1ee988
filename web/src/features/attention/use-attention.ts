// Reads the attention queue.
import { useEffect } from "react";
import { refetch } from "../../shared/daemon/queries";
import { useOperation } from "../../shared/workspace/use-operation";

/** `setTimeout` fires at once when given a longer delay. */
const MAX_DELAY_MS = 2 ** 31 - 1;
/** Prevents a tight loop when the browser's clock is ahead of the daemon's. */
const MIN_DELAY_MS = 1_000;

export function useAttention({ all = false } = {}) {
  return useOperation("attention::list", { all }, { keepPrevious: true });
}

/** Reads the queue again when a snooze ends, because no event is sent for that. */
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
