// A checkbox for one part of a commit, or for several.
import type { Ticks } from "./use-ticks";

export function Tick({ label, keys, ticks }: { label: string; keys: string[]; ticks: Ticks }) {
  const isTicked = keys.every(ticks.has);
  return (
    <input
      type="checkbox"
      aria-label={label}
      checked={isTicked}
      ref={(box) => {
        if (box) box.indeterminate = !isTicked && keys.some(ticks.has);
      }}
      onChange={({ target }) => ticks.set(keys, target.checked)}
    />
  );
}
