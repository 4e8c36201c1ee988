// Says when search is slow because its index is being built or cannot be stored.
import { useWorkspace } from "../../shared/workspace/context";
import { useDaemonStatus } from "../../shared/workspace/use-operation";

export function Indexing() {
  const { root } = useWorkspace().api;
  const { data } = useDaemonStatus();
  const own = data?.workspaces.find((workspace) => workspace.root === root);
  if (own?.index_error) {
    return <p className="warning-text">Its index cannot be stored: {own.index_error}</p>;
  }
  if (own?.index !== "building" || own.searched_files === 0) return null;
  const percent = Math.floor((100 * own.indexed_files) / own.searched_files);
  return <p className="muted">Indexing, {percent}%. Search is slower until that is done.</p>;
}
