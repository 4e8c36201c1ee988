// What an agent would do if its request were allowed.
import type { PermissionRequest } from "@sidebench/client";
import { detailsBesideDiffs } from "@sidebench/client/display/permission";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { FileLink } from "../base/FileLink";
import { DiffCard } from "../diff/DiffCard";

export function RequestDetails({ request }: { request: PermissionRequest }) {
  const { input, paths } = detailsBesideDiffs(request);
  return (
    <div className="request">
      {input && <pre className="output">{escapeInvisible(input)}</pre>}
      {paths.map((path, index) => (
        <FileLink key={index} path={path} />
      ))}
      {request.diffs.map((diff, index) => (
        <DiffCard key={index} {...diff} whole />
      ))}
    </div>
  );
}
