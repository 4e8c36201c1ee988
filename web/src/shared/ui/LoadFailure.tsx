// Stands in for the content of a pane or panel that could not be loaded.
import { Explanation } from "./Explanation";

export function LoadFailure({ error }: { error: unknown }) {
  return (
    <p className="empty">
      <Explanation error={error} />
    </p>
  );
}
