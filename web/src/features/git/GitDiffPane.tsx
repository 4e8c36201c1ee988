// A file's differences from HEAD, the index or the upstream branch.
import { hasCode } from "@sidebench/client";
import { explain } from "@sidebench/client/display/words";
import { useText } from "../../shared/editor/use-text";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { PatchView } from "../../shared/panes/PatchView";
import { TextDiff } from "../../shared/panes/TextDiff";
import type { DiffScope } from "../../shared/tabs/tab-kinds";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { useGitStatus } from "./status";

const SCOPES: Record<DiffScope, string> = {
  head: "Against HEAD",
  worktree: "Not staged",
  index: "Staged",
  upstream: "Against upstream",
};
const TOO_LARGE = "This file is too large to compare.";

export function GitDiffPane({ path, scope }: { path: string; scope: DiffScope }) {
  const { tabs } = useWorkspace();
  const unsaved = tabs.fileTab(path)?.file.state.dirty;
  return (
    <>
      <PaneHeader path={path} note={unsaved && "as saved, without your unsaved edits"}>
        <select
          aria-label="Compare"
          value={scope}
          onChange={({ target }) =>
            tabs.show({ kind: "diff", path, scope: target.value as DiffScope }, { focus: false })
          }
        >
          {Object.entries(SCOPES).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
        <OpenFileButton path={path} />
      </PaneHeader>
      {scope === "head" ? (
        <AgainstHead key={path} path={path} />
      ) : (
        <Hunks key={path} path={path} against={scope} />
      )}
    </>
  );
}

function AgainstHead({ path }: { path: string }) {
  const { status } = useGitStatus();
  const renamedFrom = status?.entries.find((entry) => entry.path === path)?.renamed_from;
  const unborn = status !== undefined && !status.head;
  const committed = useOperation(
    "editor::git::show",
    { path: renamedFrom ?? path },
    { enabled: !unborn },
  );
  const disk = useOperation("editor::read", { path });
  const deleted = hasCode(disk.error, "not_found");
  const before = useText(unborn ? "" : committed.data && (committed.data.content ?? ""));
  const after = useText(deleted ? "" : disk.data?.content);

  const error = committed.error ?? (deleted ? null : disk.error);
  if (error) return <p className="empty">{explain(error)}</p>;
  if (disk.data?.truncated) return <p className="empty">{TOO_LARGE}</p>;
  if (!before || !after) return null;
  if (before.eq(after)) {
    return <p className="empty">The lines of this file are the same as in HEAD.</p>;
  }
  return <TextDiff path={path} before={before} after={after} />;
}

function Hunks({ path, against }: { path: string; against: DiffScope }) {
  const { data, error } = useOperation("editor::git::hunks", { path, against, context_lines: 3 });
  if (error) return <p className="empty">{explain(error)}</p>;
  if (!data) return null;
  const none = data.untracked ? "Git does not track this file yet." : "There are no such changes.";
  return (
    <PatchView path={path} patch={data.patch ?? ""} whenEmpty={data.truncated ? TOO_LARGE : none} />
  );
}
