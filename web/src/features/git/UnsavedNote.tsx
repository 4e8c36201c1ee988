// Warns that a commit leaves out the text that tabs have not saved.
import { someOf } from "@sidebench/client/display/words";
import { baseName } from "../../shared/lib/paths";
import { useUnsavedPaths } from "../../shared/workspace/use-unsaved-paths";

export function UnsavedNote() {
  const paths = useUnsavedPaths();
  if (paths.length === 0) return null;
  return (
    <p className="warning-text" role="note">
      A commit leaves out your unsaved edits to {someOf(paths.map(baseName))}.
    </p>
  );
}
