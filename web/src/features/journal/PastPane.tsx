// The workspace or one file at an earlier point: what has changed since, and how each file was.
import type { FileDiff } from "@sidebench/client";
import { keptLabel } from "@sidebench/client/display/kept";
import { count } from "@sidebench/client/display/words";
import { useRef, useState } from "react";
import type { PastPoint } from "../../shared/tabs/tab-kinds";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { PathLabel } from "../../shared/ui/Text";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { useOperation } from "../../shared/workspace/use-operation";
import { pointLabel, rewindTo, subjectOf } from "./past";
import { PastFile, type PastView } from "./PastFile";

export function PastPane({ point }: { point: PastPoint }) {
  const { changeId, path } = point;
  const paths = path === undefined ? undefined : [path];
  const { data, error } = useOperation("journal::diff", { since_change_id: changeId, paths });
  const [cursor, setCursor] = useState<string | null>(null);
  const [view, setView] = useState<PastView>(paths ? "then" : "since");
  const frame = useRef<HTMLDivElement>(null);
  useTabFocus(() => (frame.current?.querySelector<HTMLElement>(".rows") ?? frame.current)?.focus());

  const files = error ? [] : (data?.files ?? []);
  const chosen = files.find((file) => file.path === cursor) ?? files[0];
  const heading = `This is ${subjectOf(point)} ${pointLabel(point)}`;
  return (
    <>
      <header className="pane-header">
        <span className="clip grow" title={heading}>
          {heading}
        </span>
        {!paths && chosen && (
          <span className="muted kept-size">{count(files.length, "file")} changed since</span>
        )}
        <button className="button" disabled={!chosen} onClick={() => rewindTo(point)}>
          Rewind to it…
        </button>
      </header>
      <div className="change-browser" ref={frame} tabIndex={-1}>
        {(!paths || files.length > 1) && (
          <RowList
            label="Files changed since"
            rows={files}
            rowHeight={46}
            keyOf={(file) => file.path}
            attributesOf={() => ({ className: "change" })}
            render={renderFile}
            cursor={[chosen?.path ?? null, setCursor]}
            onChoose={() => {}}
          />
        )}
        <div className="pane">
          {error && <LoadFailure error={error} />}
          {data && !error && !chosen && (
            <p className="empty">Nothing differs from how it is now.</p>
          )}
          {chosen && (
            <PastFile key={chosen.path} file={chosen} point={point} view={view} onView={setView} />
          )}
        </div>
      </div>
    </>
  );
}

function renderFile({ path, kind, kept }: FileDiff) {
  return (
    <>
      <div>
        <PathLabel path={path} />
      </div>
      <div className="muted">
        <span className="clip grow">{kind} since</span>
        {kept && <span className="kept-size">{keptLabel(kept)}</span>}
      </div>
    </>
  );
}
