// A list of changes beside the one that is chosen.
import type { Change } from "@sidebench/client";
import { useEffect, useRef, useState, type KeyboardEvent, type ReactNode } from "react";
import { authorStyle } from "../../shared/authors/authors";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { ChangeView } from "../changes/ChangePane";
import { undoChange } from "../undo/actions";
import { useLog, type LogFilter } from "./use-lists";

interface Props {
  filter: LogFilter;
  /** The change to start at, in place of the newest. */
  startAt?: number;
  /** Leaves the list out. */
  single?: boolean;
  render: (change: Change) => ReactNode;
  /** Shown above the chosen change. */
  renderBar?: (change: Change) => ReactNode;
  whenEmpty: string;
}

export function ChangeBrowser({ filter, startAt, single, render, renderBar, whenEmpty }: Props) {
  const workspace = useWorkspace();
  const { rows, error, loadMore, complete } = useLog(filter);
  const [cursor, setCursor] = useState(startAt === undefined ? null : String(startAt));
  const frame = useRef<HTMLDivElement>(null);
  const found = rows?.find(({ id }) => String(id) === cursor);
  const seeking = cursor !== null && !found && !complete;
  const chosen = seeking ? undefined : (found ?? rows?.[0]);

  useEffect(() => {
    if (seeking) loadMore?.();
  }, [seeking, loadMore]);
  // The selection is pinned, or a new change would replace the one being read.
  if (cursor === null && chosen) setCursor(String(chosen.id));

  const focusOn = (selector: string) =>
    (frame.current?.querySelector<HTMLElement>(selector) ?? frame.current)?.focus();
  useTabFocus(() => focusOn(".rows"));

  function onKeyDown(event: KeyboardEvent) {
    if (!chosen || event.ctrlKey || event.altKey || event.metaKey) return;
    const runId = chosen.author.run_id;
    if (event.key === "u") undoChange(chosen);
    else if (event.key === "r" && runId) workspace.tabs.show({ kind: "review", runId });
    else return;
    event.preventDefault();
  }

  if (rows?.length === 0) return <p className="empty">{whenEmpty}</p>;
  return (
    <div className="change-browser" ref={frame} tabIndex={-1} onKeyDown={onKeyDown}>
      {!single && (
        <RowList
          label="Changes"
          rows={rows ?? []}
          rowHeight={46}
          keyOf={({ id }) => String(id)}
          attributesOf={({ author }) => ({ className: "change", style: authorStyle(author) })}
          render={render}
          cursor={[cursor, setCursor]}
          onChoose={() => {}}
          onEnd={loadMore}
        />
      )}
      <div className="pane">
        {error && <LoadFailure error={error} />}
        {chosen && renderBar?.(chosen)}
        {chosen && <ChangeView change={chosen} />}
      </div>
    </div>
  );
}
