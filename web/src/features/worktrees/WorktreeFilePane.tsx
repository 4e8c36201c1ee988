// A file as a run's worktree has it. It is read here, and edited in an editor that opens there.
import { hasCode } from "@sidebench/client";
import { hasWorktree } from "@sidebench/client/display/worktrees";
import { skipToken, useQuery } from "@tanstack/react-query";
import { useText } from "../../shared/editor/use-text";
import { TextViewer } from "../../shared/panes/TextViewer";
import type { WorktreeFileTab } from "../../shared/tabs/tab-kinds";
import { Banner } from "../../shared/ui/Banner";
import { Explanation } from "../../shared/ui/Explanation";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { OpenIn } from "../ide/OpenIn";

export function WorktreeFilePane({ tab }: { tab: WorktreeFileTab }) {
  const { api, tabs } = useWorkspace();
  const { runId, path, line } = tab;
  const run = useRun(runId);
  const root = run.data && hasWorktree(run.data) ? run.data.work_root : null;
  const file = useQuery({
    queryKey: ["editor::read", { root, path }],
    queryFn: root
      ? ({ signal }) => api.client.call("editor::read", { root, path }, signal)
      : skipToken,
  });
  const text = useText(file.data?.content);
  const error = run.error ?? file.error;

  if (run.data && !root) return <p className="empty">This run's worktree was discarded.</p>;
  return (
    <>
      <PaneHeader
        path={path}
        note={run.data && `in the worktree of “${run.data.title}”, read-only`}
      >
        <button className="button" onClick={() => tabs.show({ kind: "review", runId })}>
          Review
        </button>
        <OpenIn target={{ runId, path, line }} />
      </PaneHeader>
      {file.data?.truncated && <Banner tone="info">This file is too long to show in full.</Banner>}
      {error ? (
        <p className="empty" role="alert">
          {hasCode(error, "binary_file") ? (
            "This is a binary file, so it cannot be shown as text."
          ) : (
            <Explanation error={error} />
          )}
        </p>
      ) : (
        text && (
          <TextViewer
            key={`${runId}:${path}`}
            path={path}
            text={text}
            line={line}
            onLine={(line) => tabs.update({ ...tab, line })}
          />
        )
      )}
    </>
  );
}
