// The dry run of a commit, kept current while its dialog is open.
import { DaemonError, type ReplyOf, type WorkspaceRequestOf } from "@sidebench/client";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useWorkspace } from "../../shared/workspace/context";

export type CommitRequest = WorkspaceRequestOf<"editor::git::commit">;

interface Preview {
  files?: ReplyOf<"editor::git::commit">["files"];
  refusal?: DaemonError;
}

export function useCommitPreview(request: CommitRequest, enabled: boolean): Preview {
  const { api } = useWorkspace();
  const { data } = useQuery({
    queryKey: ["work", "preview", request],
    async queryFn({ signal }): Promise<Preview> {
      try {
        return await api.call("editor::git::commit", { ...request, dry_run: true }, signal);
      } catch (error) {
        // A refusal is kept as the answer, because a query's error vanishes during each refetch.
        if (error instanceof DaemonError) return { refusal: error };
        throw error;
      }
    },
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return enabled && data ? data : {};
}
