// A definition's versions, beside the difference between two of them.
import type { DefinitionVersion } from "@sidebench/client";
import { authorLabel } from "@sidebench/client/display/authors";
import { fileOf, type DefinitionId } from "@sidebench/client/display/definitions";
import { Time } from "@sidebench/components";
import { useRef, useState } from "react";
import { useText } from "../../shared/editor/use-text";
import { TextDiff } from "../../shared/panes/TextDiff";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useTabFocus } from "../../shared/workspace/tab-hooks";
import { rollBack } from "./actions";
import { useVersions, useVersionText } from "./use-definition";

interface Props {
  id: DefinitionId;
  startAt: number | undefined;
  /** Null if there is no file. */
  current: number | null;
}

export function Versions({ id, startAt, current }: Props) {
  const workspace = useWorkspace();
  const { data: versions, error } = useVersions(id);
  const [cursor, setCursor] = useState(startAt === undefined ? null : String(startAt));
  const [picked, setPicked] = useState<number>();
  const frame = useRef<HTMLDivElement>(null);
  useTabFocus(() => frame.current?.querySelector<HTMLElement>(".rows")?.focus());

  const chosen = (versions?.find(({ version }) => String(version) === cursor) ?? versions?.[0])
    ?.version;
  const other = chosen && (picked !== undefined && picked !== chosen ? picked : chosen - 1);
  const [older, newer] = [other, chosen].toSorted((a = 0, b = 0) => a - b);
  const olderText = useVersionText(id, older);
  const newerText = useVersionText(id, newer);
  const before = useText(olderText.data);
  const after = useText(newerText.data);
  const failure = error ?? olderText.error ?? newerText.error;

  if (versions?.length === 0) {
    return <p className="empty">There is no such {id.kind}. Create one in the side panel.</p>;
  }
  return (
    <div className="change-browser versions" ref={frame}>
      <RowList
        label="Versions"
        rows={versions ?? []}
        rowHeight={46}
        keyOf={({ version }) => String(version)}
        attributesOf={() => ({ className: "item" })}
        render={(row) => renderVersion(row, current)}
        cursor={[chosen === undefined ? null : String(chosen), setCursor]}
        onChoose={() => {}}
      />
      <div className="pane">
        {chosen !== undefined && (
          <header className="pane-header">
            <span className="clip">Version {chosen}, compared with</span>
            <select
              aria-label="Compare with"
              value={picked === other ? picked : ""}
              onChange={({ target }) => setPicked(Number(target.value) || undefined)}
            >
              <option value="">the one before</option>
              {versions
                ?.filter(({ version }) => version !== chosen)
                .map(({ version }) => (
                  <option key={version} value={version}>
                    version {version}
                  </option>
                ))}
            </select>
            <span className="spacer" />
            {chosen !== current && (
              <button
                className="button"
                onClick={() => reportFailure(rollBack(workspace, id, chosen, current))}
              >
                Roll back to {chosen}
              </button>
            )}
          </header>
        )}
        {failure && <LoadFailure error={failure} />}
        {before && after && before.eq(after) && <p className="empty">They have the same text.</p>}
        {before && after && !before.eq(after) && (
          <TextDiff path={fileOf(id)} before={before} after={after} />
        )}
      </div>
    </div>
  );
}

function renderVersion(row: DefinitionVersion, current: number | null) {
  const { version, at, message } = row;
  return (
    <div className="summary">
      <div>
        <strong>{version}</strong>
        <span className="clip grow" title={message ?? undefined}>
          {message}
        </span>
        {version === current && <span className="tag">current</span>}
      </div>
      <div className="muted">
        <span className="clip grow">{originOf(row)}</span>
        <Time at={at} />
      </div>
    </div>
  );
}

/** Without a token or an author, nothing says whether a person or a program wrote the file. */
function originOf({ by, author }: DefinitionVersion): string {
  if (author && author.kind !== "outside") {
    return `by ${author.kind === "person" ? "you" : authorLabel(author)}`;
  }
  return by === null ? "changed on disk" : `by ${by}`;
}
