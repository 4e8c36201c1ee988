// Shows an extension's log and output, with Sidebench's own notes about it.
import type { CanvasLogEntry } from "@sidebench/client";
import { LOG_SOURCES } from "@sidebench/client/display/canvases";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { count, fullTime } from "@sidebench/client/display/words";
import { useQuery } from "@tanstack/react-query";
import { useRef } from "react";
import type { ExtensionRef } from "../../shared/daemon/canvas-list";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { ReloadButton } from "./ExtensionButtons";

export function LogsPane({ extension }: { extension: ExtensionRef }) {
  const { client, root } = useWorkspace().api;
  const { data, error } = useQuery({
    queryKey: ["canvas::logs", extension],
    queryFn: ({ signal }) => client.call("canvas::logs", extension, signal),
  });
  const scroller = useRef<HTMLDivElement>(null);
  useTabFocus(() => scroller.current?.focus());
  return (
    <>
      <header className="pane-header">
        <span className="clip grow">
          {extension.extension_id}
          <span className="muted"> · logs{extension.root !== root && ", in a run's worktree"}</span>
        </span>
        <ReloadButton extension={extension} />
      </header>
      <div className="canvas-log" role="log" aria-label="Logs" tabIndex={-1} ref={scroller}>
        <div>
          {error && <LoadFailure error={error} />}
          {data?.entries.length === 0 && (
            <p className="empty">
              Nothing yet. What it logs and prints appears here once it has started.
            </p>
          )}
          {data && data.dropped > 0 && (
            <p className="empty">
              {count(data.dropped, "earlier entry", "earlier entries")} not kept.
            </p>
          )}
          <ol>
            {data?.entries.map((entry, index) => (
              <Entry key={data.dropped + index} entry={entry} />
            ))}
          </ol>
        </div>
      </div>
    </>
  );
}

function Entry({ entry: { at, source, level, message } }: { entry: CanvasLogEntry }) {
  const tone = toneOf(level);
  return (
    <li>
      <time className="faint" dateTime={at} title={fullTime(at)}>
        {new Date(at).toLocaleTimeString(undefined, { hourCycle: "h23" })}
      </time>{" "}
      <span className="muted">{LOG_SOURCES[source]}</span>{" "}
      <span className={`clip ${tone}`}>{level}</span>{" "}
      <span className="as-typed message">{withoutEscapes(message).trimEnd()}</span>
    </li>
  );
}

function toneOf(level: string): string {
  if (level === "error") return "error-text";
  return level.startsWith("warn") ? "warning-text" : "muted";
}
