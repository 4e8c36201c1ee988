// A path that leads to its file, unless that lies outside the workspace.
import { reporting } from "../ui/Toasts";
import { useWorkspace } from "../workspace/context";

export function FileLink({ path, line }: { path: string; line?: number }) {
  const { tabs } = useWorkspace();
  if (path.startsWith("/")) return <code>{path}</code>;
  const place = line === undefined ? undefined : { line };
  return (
    <button className="file-link" role="link" onClick={() => reporting(tabs.open(path, { place }))}>
      {line === undefined ? path : `${path}:${line}`}
    </button>
  );
}
