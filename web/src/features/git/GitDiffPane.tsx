// A file's differences from HEAD, the index or the upstream branch.
import { hasCode, type GitEntry } from "@sidebench/client";
import { useText } from "../../shared/editor/use-text";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { PatchView } from "../../shared/panes/PatchView";
import { TextDiff } from "../../shared/panes/TextDiff";
import type { DiffScope } from "../../shared/tabs/tab-kinds";
import { LoadFailure } from "../../shared/ui/LoadFailure";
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

function useEntry(path: string): GitEntry | undefined {
  return useGitStatus().status?.entries.find((entry) => entry.path === path);
}

export function GitDiffPane({ path, scope }: { path: string; scope: DiffScope }) {
  const { tabs } = useWorkspace();
  const unsaved = tabs.fileTab(path)?.file.state.dirty;
  const renamedFrom = useEntry(path)?.renamed_from;
  const notes = [
    renamedFrom && `renamed from ${renamedFrom}`,
    unsaved && "as saved, without your unsaved edits",
  ];
  return (
    <>
      <PaneHeader path={path} note={notes.filter(Boolean).join(", ")}>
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
  const entry = useEntry(path);
  const unborn = status !== undefined && !status.head;
  const committed = useOperation(
    "editor::git::show",
    { path: entry?.renamed_from ?? path },
    { enabled: !unborn },
  );
  const disk = useOperation("editor::read", { path });
  const deleted = hasCode(disk.error, "not_found");
  const before = useText(unborn ? "" : committed.data && (committed.data.content ?? ""));
  const after = useText(deleted ? "" : disk.data?.content);

  const error = committed.error ?? (deleted ? null : disk.error);
  if (error) return <LoadFailure error={error} />;
  if (disk.data?.truncated) return <p className="empty">{TOO_LARGE}</p>;
  if (!before || !after) return null;
  if (before.eq(after)) {
    const text = whyNoLinesDiffer(entry, committed.data?.content ?? "", disk.data?.content ?? "");
    return <p className="empty">{text}</p>;
  }
  return <TextDiff path={path} before={before} after={after} />;
}

/** Git's entry comes first, because git may convert line ends itself and then sees no change. */
function whyNoLinesDiffer(entry: GitEntry | undefined, committed: string, saved: string): string {
  if (!entry) return "This file is the same as in HEAD.";
  if (committed !== saved) {
    return `Only the line ends differ: ${lineEndsOf(committed)} in HEAD, and ${lineEndsOf(saved)} now.`;
  }
  if (saved === "") return "This file is empty.";
  if (entry.renamed_from) return "The file is renamed, and its text is the same as in HEAD.";
  return "The text is the same as in HEAD. The file's mode or encoding differs, or what is staged.";
}

function lineEndsOf(content: string): string {
  if (!content.includes("\r\n")) return "LF";
  return /(?<!\r)\n/.test(content) ? "mixed" : "CRLF";
}

function Hunks({ path, against }: { path: string; against: DiffScope }) {
  const { data, error } = useOperation("editor::git::hunks", { path, against, context_lines: 3 });
  if (error) return <LoadFailure error={error} />;
  if (!data) return null;
  const none = data.untracked ? "Git does not track this file yet." : "No lines differ.";
  return (
    <PatchView path={path} patch={data.patch ?? ""} whenEmpty={data.truncated ? TOO_LARGE : none} />
  );
}
