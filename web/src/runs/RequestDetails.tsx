// What an agent would do if its request were allowed.
import type { PermissionRequest } from "@sidebench/client";
import { revealed } from "@sidebench/client/display/terminal";
import { DiffCard } from "../diff/DiffCard";
import { FileLink } from "../tabs/FileLink";

export function RequestDetails({ request }: { request: PermissionRequest }) {
  const { kind, paths, diffs, input } = request;
  return (
    <div className="request">
      {input && (diffs.length === 0 || kind !== "edit") && (
        <pre className="output">{revealed(input)}</pre>
      )}
      {paths
        .filter((path) => !diffs.some((diff) => diff.path === path))
        .map((path, index) => (
          <FileLink key={index} path={path} />
        ))}
      {diffs.map((diff, index) => (
        <DiffCard key={index} {...diff} whole />
      ))}
    </div>
  );
}
