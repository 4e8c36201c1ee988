// Playbooks, agents and skills from every source.
import type { Definition } from "@sidebench/client";
import {
  isRunnable,
  keyOf,
  KINDS,
  rowsOf,
  SOURCES,
  whyInactive,
  withoutPath,
  type Row,
} from "@sidebench/client/display/definitions";
import { Plus } from "lucide-react";
import type { KeyboardEvent } from "react";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { RowList } from "../../shared/ui/RowList";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { showLaunch } from "../launch/actions";
import { showNewDefinition } from "./actions";
import { useDraftIds } from "../../shared/lib/definition-drafts";

export function DefinitionsPanel() {
  const { api, tabs } = useWorkspace();
  const { data, error } = useOperation("definitions::list", {});
  const drafts = useDraftIds(api.root);
  const all = data?.definitions ?? [];
  const unsaved = new Set(drafts.map(keyOf));

  function onKey(row: Row, event: KeyboardEvent) {
    if (event.key === "n") showNewDefinition("heading" in row ? row.heading : row.id.kind);
    else if (event.key === "r" && "id" in row && isRunnable(row.saved)) showLaunch(row.id);
    else return;
    event.preventDefault();
  }

  function render(row: Row) {
    if ("id" in row) return <Entry {...row} all={all} unsaved={unsaved.has(keyOf(row.id))} />;
    const { heading } = row;
    return (
      <>
        <span className="grow">{KINDS[heading]}s</span>
        <span className="muted add">New {heading}</span>
      </>
    );
  }

  return (
    <>
      <header className="panel-header">
        <h2>Definitions</h2>
        <IconButton icon={Plus} label="New definition" onClick={() => showNewDefinition()} />
      </header>
      {error && !data && <LoadFailure error={error} />}
      <RowList
        label="Definitions"
        rows={data ? rowsOf(all, drafts) : []}
        rowHeight={42}
        keyOf={(row) => ("id" in row ? keyOf(row.id) : row.heading)}
        attributesOf={(row) => ({ className: "id" in row ? "item" : "heading section" })}
        render={render}
        onChoose={(row, options) =>
          "id" in row
            ? tabs.show({ kind: "definition", definition: row.id }, options)
            : showNewDefinition(row.heading)
        }
        onKey={onKey}
        takesPanelFocus
      />
      <footer className="key-hints">
        <kbd>N</kbd> new <kbd>R</kbd> run
      </footer>
    </>
  );
}

type EntryProps = Extract<Row, { id: unknown }> & { all: Definition[]; unsaved: boolean };

function Entry({ id, saved, all, unsaved }: EntryProps) {
  const inactiveBecause = saved && whyInactive(saved, all);
  const fault = saved?.error ?? saved?.warning;
  const about = fault ? withoutPath(fault) : (saved?.description ?? "Not saved yet");
  return (
    <div className="summary">
      <div>
        <span className={inactiveBecause ? "clip muted" : "clip"}>{id.name}</span>
        {unsaved && <span className="tag warning-text">unsaved</span>}
        {saved?.needs_approval && <span className="tag warning-text">needs approval</span>}
        {inactiveBecause && (
          <span className="tag">
            {inactiveBecause === "untrusted" ? inactiveBecause : "overridden"}
          </span>
        )}
        <span className="spacer" />
        <span className="muted source">{SOURCES[id.source]}</span>
      </div>
      <div className="muted">
        <span className={fault ? "clip error-text" : "clip"} title={about}>
          {about}
        </span>
      </div>
    </div>
  );
}
