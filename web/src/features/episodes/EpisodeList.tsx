// The latest episodes in the side panel, or those that a search finds.
import type { Episode } from "@sidebench/client";
import { shortTime } from "@sidebench/client/display/words";
import { Folders } from "lucide-react";
import { useState, type KeyboardEvent } from "react";
import { useDebounced } from "../../shared/lib/hooks";
import { Explanation } from "../../shared/ui/Explanation";
import { IconButton } from "../../shared/ui/IconButton";
import { RowList } from "../../shared/ui/RowList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { deleteEpisode, showDay } from "./actions";
import { EpisodeSummary } from "./EpisodeSummary";
import { useHistoryView } from "./history-view";
import { useBrowsedRoot, useLatestEpisodes } from "./use-episodes";

const TYPING_MS = 150;
const LISTED = 100;

function toList({ key, currentTarget }: KeyboardEvent): void {
  if (key === "ArrowDown" || key === "Enter") {
    currentTarget.closest("aside")?.querySelector<HTMLElement>(".rows")?.focus();
  }
}

export function EpisodeList() {
  const { tabs } = useWorkspace();
  const root = useBrowsedRoot();
  const [typed, setTyped] = useState("");
  const query = useDebounced(typed.trim(), TYPING_MS);
  const { data, error } = useLatestEpisodes(root, query, LISTED);
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const where = root === undefined ? "" : " in this workspace";

  return (
    <>
      <div className="panel-form">
        <div className="field">
          <input
            aria-label="Search episodes"
            placeholder="Search episodes by path"
            spellCheck={false}
            data-panel-focus
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
            onKeyDown={toList}
          />
          <IconButton
            icon={Folders}
            label="In all workspaces"
            aria-pressed={root === undefined}
            onClick={() => useHistoryView.setState({ everywhere: root !== undefined })}
          />
        </div>
        {error && (
          <p className="error-text">
            <Explanation error={error} />
          </p>
        )}
        {data?.episodes.length === 0 && (
          <p className="muted">
            {query === ""
              ? `No episode${where} yet. Each stretch of work in a connected editor becomes one.`
              : `No episode${where} matches. Each word must be in a path, an app’s name or a result, such as “test failure”.`}
          </p>
        )}
      </div>
      <RowList<Episode>
        label="Episodes"
        rows={data?.episodes ?? []}
        rowHeight={46}
        keyOf={({ id }) => id}
        attributesOf={() => ({ className: "item" })}
        render={(episode) => (
          <EpisodeSummary episode={episode} words={words} at={shortTime(episode.started_at)} />
        )}
        onChoose={(episode, options) => showDay(tabs, episode, options)}
        onKey={(episode, { key }) => key === "Delete" && reportFailure(deleteEpisode(episode))}
      />
      {data?.truncated && (
        <footer className="key-hints">The latest {LISTED}. Search for earlier ones.</footer>
      )}
    </>
  );
}
