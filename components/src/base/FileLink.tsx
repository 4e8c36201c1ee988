// Shows a path as a link that opens the file. A path outside the workspace is plain text.
import { useHost } from "./host";

export function FileLink({ path, line }: { path: string; line?: number }) {
  const { openFile } = useHost();
  if (path.startsWith("/")) return <code>{path}</code>;
  return (
    <button className="file-link" role="link" onClick={() => openFile(path, line)}>
      {line === undefined ? path : `${path}:${line}`}
    </button>
  );
}
