// One definition: its text or its versions, and what can be done with it.
import type { DefinitionText } from "@sidebench/client";
import {
  fileOf,
  isRunnable,
  keyOf,
  SOURCES,
  type DefinitionId,
} from "@sidebench/client/display/definitions";
import { Pencil, Trash2 } from "lucide-react";
import { useState } from "react";
import { withShortcut } from "../../shared/lib/shortcuts";
import { Form } from "../../shared/ui/Form";
import { IconButton } from "../../shared/ui/IconButton";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { SegmentedControl } from "../../shared/ui/SegmentedControl";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useOperation } from "../../shared/workspace/use-operation";
import { showLaunch } from "../launch/actions";
import { customise, deleteDefinition, discardDraft, showRename } from "./actions";
import { DefinitionBanners } from "./DefinitionBanners";
import { DefinitionEditor } from "./DefinitionEditor";
import { useDefinition, useVersions } from "./use-definition";
import { useEditing, type Editing } from "./use-editing";
import { Versions } from "./Versions";

interface Props {
  id: DefinitionId;
  /** Opens on this version, in place of the text. */
  version?: number;
}

export function DefinitionPane({ id, version }: Props) {
  const { data, error } = useDefinition(id);
  if (data === undefined) return error && <LoadFailure error={error} />;
  return <DefinitionView key={`${keyOf(id)}@${version}`} id={id} version={version} saved={data} />;
}

const VIEWS = { text: "Text", versions: "Versions" };

function DefinitionView({ id, version, saved }: Props & { saved: DefinitionText | null }) {
  const workspace = useWorkspace();
  const editing = useEditing(id, saved);
  const versions = useVersions(id).data ?? [];
  const all = useOperation("definitions::list", {}).data?.definitions ?? [];
  const [chosen, setView] = useState<keyof typeof VIEWS>(version ? "versions" : "text");
  const gone = saved === null && !editing.dirty;
  const view = gone ? "versions" : chosen;
  const builtin = id.source === "builtin";
  const listed = all.find((one) => keyOf(one) === keyOf(id));
  const hasCopy = all.some((one) => keyOf(one) === keyOf({ ...id, source: "home" }));
  const unsavedLabel = gone ? "deleted" : "new";
  const versionLabel = saved ? saved.version && `version ${saved.version}` : unsavedLabel;

  function run() {
    if (editing.dirty) editing.save(() => showLaunch(id));
    else showLaunch(id);
  }

  return (
    <div className="pane definition">
      <header className="pane-header">
        <strong className="clip" title={saved?.path ?? undefined}>
          {id.name}
        </strong>
        <span className="muted clip grow">
          {[id.kind, SOURCES[id.source], versionLabel].filter(Boolean).join(" · ")}
        </span>
        {versions.length > 0 && !gone && (
          <SegmentedControl label="View" options={VIEWS} value={view} onChange={setView} />
        )}
        {isRunnable(listed) && (
          <button className="button" disabled={editing.busy || editing.stale} onClick={run}>
            {editing.dirty ? "Save and run…" : "Run…"}
          </button>
        )}
        {builtin && saved && !hasCopy && (
          <button
            className="button"
            title="Save a copy in your home, which takes the place of this one"
            onClick={() => reportFailure(customise(workspace, id, saved.content))}
          >
            Customise
          </button>
        )}
        {!builtin && saved && (
          <IconButton icon={Pencil} label="Rename…" onClick={() => showRename(id, saved.version)} />
        )}
        {!builtin && saved && (
          <IconButton
            icon={Trash2}
            label="Delete"
            onClick={() => reportFailure(deleteDefinition(workspace, id, saved.version))}
          />
        )}
      </header>
      <DefinitionBanners saved={saved} listed={listed} all={all} editing={editing} />
      {view === "versions" ? (
        <Versions id={id} startAt={version} current={saved?.version ?? null} />
      ) : (
        <DefinitionEditor
          path={fileOf(id)}
          text={editing.text}
          readOnly={builtin}
          errorLine={editing.errorLine}
          theirs={editing.stale ? editing.savedText : null}
          onChange={editing.edit}
        />
      )}
      {builtin && <p className="key-hints">Built in, so it is read-only.</p>}
      {!builtin && (view === "text" || editing.dirty) && <SaveBar id={id} editing={editing} />}
    </div>
  );
}

function SaveBar({ id, editing }: { id: DefinitionId; editing: Editing }) {
  const workspace = useWorkspace();
  const { dirty, busy, stale, message, setMessage } = editing;
  return (
    <Form className="follow-up save-bar" onSubmit={() => editing.save()}>
      <input
        aria-label="Message"
        placeholder="What changed? (optional)"
        value={message}
        onChange={({ target }) => setMessage(target.value)}
      />
      <button
        type="button"
        className="button"
        disabled={!dirty}
        onClick={() => reportFailure(discardDraft(workspace, id, editing))}
      >
        Discard
      </button>
      <button
        className="button primary"
        title={withShortcut("Save as a new version", "save")}
        disabled={!dirty || busy || stale}
      >
        Save
      </button>
    </Form>
  );
}
