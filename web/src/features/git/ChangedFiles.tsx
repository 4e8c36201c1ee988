// The staged and unstaged files. Choosing one shows its diff, and S stages or unstages it.
import type { GitEntry } from "@sidebench/client";
import { Minus, Plus } from "lucide-react";
import { refetch } from "../../shared/daemon/queries";
import type { DiffScope } from "../../shared/tabs/tab-kinds";
import { IconButton } from "../../shared/ui/IconButton";
import { RowList } from "../../shared/ui/RowList";
import { PathLabel } from "../../shared/ui/Text";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { stage, unstage } from "./staging";
import { splitByStage, STATE_LETTERS } from "./states";

/** A file, or without `entry` the heading of a group. */
interface Row {
  staged: boolean;
  entry?: GitEntry;
  /** What staging or unstaging this row acts on. */
  entries: GitEntry[];
}

function group(staged: boolean, entries: GitEntry[]): Row[] {
  if (entries.length === 0) return [];
  return [{ staged, entries }, ...entries.map((entry) => ({ staged, entry, entries: [entry] }))];
}

export function ChangedFiles({ entries }: { entries: GitEntry[] }) {
  const { api, tabs } = useWorkspace();
  const { staged, unstaged } = splitByStage(entries);

  async function toggle({ staged, entries }: Row) {
    await (staged ? unstage : stage)(api, entries);
    refetch("editor::git::status");
  }

  function render(row: Row) {
    const { entry, staged } = row;
    const state = staged ? entry?.index : entry?.worktree;
    return (
      <>
        {entry ? (
          <PathLabel path={entry.path} />
        ) : (
          <span className="grow">
            {staged ? "Staged" : "Not staged"} <span className="muted">{row.entries.length}</span>
          </span>
        )}
        <IconButton
          icon={staged ? Minus : Plus}
          label={`${staged ? "Unstage" : "Stage"} ${entry?.path ?? "all"}`}
          tabIndex={-1}
          onClick={(event) => {
            event.stopPropagation();
            reportFailure(toggle(row));
          }}
        />
        <span className={`letter git-${state}-text`} title={state}>
          {state && STATE_LETTERS[state]}
        </span>
      </>
    );
  }

  return (
    <RowList
      label="Changed files"
      rows={[...group(true, staged), ...group(false, unstaged)]}
      keyOf={({ staged, entry }) => `${staged}:${entry?.path ?? ""}`}
      attributesOf={({ entry }) => ({ className: entry ? "" : "heading" })}
      render={render}
      onKey={(row, { key }) => key === "s" && reportFailure(toggle(row))}
      onChoose={({ entry, staged }, options) => {
        if (!entry) return;
        const scope = diffScopeOf(entry, staged);
        tabs.show({ kind: "diff", path: entry.path, scope }, options);
      }}
    />
  );
}

/** A partly staged file has two rows, and each shows only its own part of the diff. */
function diffScopeOf(entry: GitEntry, staged: boolean): DiffScope {
  const isPartlyStaged = entry.staged && entry.worktree !== "unchanged";
  if (!isPartlyStaged) return "head";
  return staged ? "index" : "worktree";
}
