// Which parts of a list are ticked. All are at first, including those that appear later.
import { useState } from "react";

export type Ticks = ReturnType<typeof useTicks>;

export function useTicks() {
  const [unticked, setUnticked] = useState<ReadonlySet<string>>(new Set());
  return {
    has: (key: string) => !unticked.has(key),
    set(keys: string[], isTicked: boolean) {
      const next = new Set(unticked);
      for (const key of keys) {
        if (isTicked) next.delete(key);
        else next.add(key);
      }
      setUnticked(next);
    },
  };
}
