// Says why search is slower than it will be.
import { useEffect } from "react";
import { useDaemonStatus } from "../daemon/use-operation";
import { useWorkspace } from "../workspace/context";

const POLL_MS = 1000;

export function Indexing() {
  const { root } = useWorkspace().api;
  const { data, refetch } = useDaemonStatus();
  const own = data?.workspaces.find((workspace) => workspace.root === root);
  const isBuilding = own?.index === "building";
  useEffect(() => {
    void refetch();
    const timer = isBuilding ? setInterval(() => void refetch(), POLL_MS) : undefined;
    return () => clearInterval(timer);
  }, [isBuilding, refetch]);

  if (own?.index_error)
    return <p className="warning-text">Its index cannot be stored: {own.index_error}</p>;
  if (!isBuilding || own.searched_files === 0) return null;
  const percent = Math.floor((100 * own.indexed_files) / own.searched_files);
  return <p className="muted">Indexing, {percent}%. Search is slower until that is done.</p>;
}
