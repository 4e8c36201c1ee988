// One recorded change: who made it, when, its patch, and the ways to take it back.
import type { Change } from "@sidebench/client";
import { whyCredited } from "@sidebench/client/display/basis";
import { isGit } from "@sidebench/client/display/head-moves";
import { whyNoLines } from "@sidebench/client/display/omissions";
import { reversalVerb } from "@sidebench/client/display/undo";
import { shortTime } from "@sidebench/client/display/words";
import { LineCounts } from "@sidebench/components";
import { Ellipsis } from "lucide-react";
import { useRef, type MouseEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { notesOn } from "../../shared/authors/notes";
import { OpenFileButton } from "../../shared/panes/OpenFileButton";
import { PatchTable } from "../../shared/panes/PatchView";
import { Banner } from "../../shared/ui/Banner";
import { IconButton } from "../../shared/ui/IconButton";
import { openMenu } from "../../shared/ui/Menus";
import { PaneHeader } from "../../shared/ui/PaneHeader";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useOperation } from "../../shared/workspace/use-operation";
import { restoreLines, undoChange } from "../undo/actions";
import { creditChoices } from "./credit-choices";

export function ChangePane({ change }: { change: Change }) {
  // The change is looked up again, because its author may have been corrected since the tab opened.
  const fresh = useOperation("editor::changes", {}).data?.changes.find(
    ({ id }) => id === change.id,
  );
  const pane = useRef<HTMLDivElement>(null);
  useTabFocus(() => pane.current?.querySelector<HTMLElement>(".patch")?.focus());
  return (
    <div className="pane" ref={pane}>
      <ChangeView change={fresh ?? change} />
    </div>
  );
}

export function ChangeView({ change }: { change: Change }) {
  const workspace = useWorkspace();
  const { tabs } = workspace;
  const { path, kind, from, author, cause, at, patch, truncated } = change;
  const repairs = change.repaired_change_id;
  const runId = author.run_id;
  const isEdit = !isGit(author);
  const why = whyCredited(change);
  const note = (
    <>
      <AuthorName author={author} /> {cause === "repair" ? "repaired" : kind} this file
      {from && ` from ${from}`}
      {cause === "apply" && " (applied from its worktree)"}
      {notesOn(change)} · {shortTime(at)}
    </>
  );

  function showMore({ currentTarget }: MouseEvent) {
    const { right: x, bottom: y } = currentTarget.getBoundingClientRect();
    const items = [
      {
        label: "Show the file's history",
        run: () => tabs.show({ kind: "history", path, changeId: change.id }),
      },
      runId !== null && { label: "Open the run", run: () => tabs.show({ kind: "run", runId }) },
      isEdit &&
        change.removed > 0 && {
          label: "Restore dropped lines…",
          run: () => restoreLines(change.id, [path]),
        },
      isEdit &&
        author.kind !== "sidebench" && {
          label: "Credit to someone else…",
          run: async () => openMenu({ x, y, items: await creditChoices(workspace, change) }),
        },
    ];
    openMenu({ x, y, items: items.filter((item) => item !== false) });
  }

  return (
    <>
      <PaneHeader path={path} note={note}>
        <LineCounts {...change} />
        {runId && (
          <button className="button" onClick={() => tabs.show({ kind: "review", runId })}>
            Review the run
          </button>
        )}
        {isEdit && (
          <button className="button" onClick={() => undoChange(change)}>
            {reversalVerb(change)}…
          </button>
        )}
        {kind !== "deleted" && <OpenFileButton path={path} />}
        <IconButton icon={Ellipsis} label="More" onClick={showMore} />
      </PaneHeader>
      {why && <p className="basis muted">{why}</p>}
      {repairs !== null && (
        <Banner
          tone="info"
          actions={{
            "See the stale write": () => tabs.show({ kind: "history", path, changeId: repairs }),
          }}
        >
          This file was written from an older copy. This change put back what that overwrote.
        </Banner>
      )}
      {truncated && <Banner tone="info">This change is too long to show in full.</Banner>}
      <div key={change.id} className="patch" tabIndex={0}>
        <PatchTable
          patch={patch}
          whenEmpty={whyNoLines(change) ?? "This change has no lines to show."}
          onLine={(line) => reportFailure(tabs.open(path, { place: { line } }))}
        />
      </div>
    </>
  );
}
