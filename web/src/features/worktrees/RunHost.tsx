// Points the file links inside it at a run's worktree, until its changes are applied.
import type { Run } from "@sidebench/client";
import { HostContext, useHost, type Host } from "@sidebench/components";
import { useMemo, type ReactNode } from "react";
import { useWorkspace } from "../../shared/workspace/context";

export function RunHost({ run, children }: { run: Run | undefined; children: ReactNode }) {
  const { tabs } = useWorkspace();
  const outer = useHost();
  const { id: runId, work_root, root, review_root } = run ?? {};
  const inWorktree = review_root !== root;
  const host = useMemo<Host>(
    () => ({
      ...outer,
      root: work_root ?? outer.root,
      openFile:
        inWorktree && runId
          ? (path, line) => tabs.show({ kind: "worktree-file", runId, path, line })
          : outer.openFile,
    }),
    [outer, tabs, runId, work_root, inWorktree],
  );
  return <HostContext value={host}>{children}</HostContext>;
}
