// The canvas extensions that this workspace can use, each with its open instances.
import type { CanvasExtension, CanvasInstance } from "@sidebench/client";
import { asSentence, EXTENSION_SOURCES } from "@sidebench/client/display/canvases";
import { authorOfRun } from "@sidebench/client/display/runs";
import { shortTime } from "@sidebench/client/display/words";
import { AppWindow, Link2, LoaderCircle } from "lucide-react";
import { useEffect, type KeyboardEvent } from "react";
import { AuthorName } from "../../shared/authors/AuthorName";
import { refetch } from "../../shared/daemon/queries";
import { LoadFailure } from "../../shared/ui/LoadFailure";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { useRun } from "../../shared/workspace/use-operation";
import { openCanvas, useIsStarting } from "./actions";
import { LogsButton, ReloadButton } from "./ExtensionButtons";
import { Fault } from "./Fault";
import { useCanvasList } from "./use-canvases";

export function CanvasesPanel() {
  const { data, error } = useCanvasList();
  // Refetches on mount, because no event reports an extension in a home or in an ignored folder.
  useEffect(() => refetch("canvas::list"), []);
  return (
    <>
      <header className="panel-header">
        <h2>Canvases</h2>
      </header>
      {error && !data && <LoadFailure error={error} />}
      {data?.extensions.length === 0 && <NoExtensions />}
      <ul className="extensions" aria-label="Extensions" onKeyDown={moveFocus}>
        {data?.extensions.map((extension) => (
          <Extension
            key={extension.id}
            extension={extension}
            instances={data.instances.filter(({ extension_id }) => extension_id === extension.id)}
          />
        ))}
      </ul>
    </>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>(".open, .instance")];
  const at = stops.findIndex((stop) =>
    stop.closest("li, header")?.contains(document.activeElement),
  );
  stops[at + step]?.focus();
}

function NoExtensions() {
  return (
    <div className="empty stack">
      <p>
        A canvas is a small web app that you and an agent share, such as a board or a diagram. To
        start with a task board, run:
      </p>
      <code className="command">sidebench canvas new tasks --board</code>
      <p>
        The format is GitHub Copilot's. To use such an extension, put its folder in{" "}
        <code>.agents/extensions</code>.
      </p>
    </div>
  );
}

function Extension({
  extension,
  instances,
}: {
  extension: CanvasExtension;
  instances: CanvasInstance[];
}) {
  const workspace = useWorkspace();
  const { id, folder, source, running, problem, untrusted_because, canvases } = extension;
  const ref = { root: workspace.api.root, extension_id: id };
  const starting = useIsStarting(id);
  const about = canvases?.length === 1 ? canvases[0]?.description : undefined;
  const refusal =
    untrusted_because && asSentence(untrusted_because).replaceAll(ref.root, "this workspace");
  const facts = [EXTENSION_SOURCES[source], starting ? "starting…" : running && "running"];
  return (
    <li aria-label={id}>
      <header>
        <div className="grow" title={folder}>
          <strong className="clip">{id}</strong>
          <span className="muted clip">
            {facts.filter(Boolean).join(" · ")}
            {refusal && (
              <>
                {" "}
                · <span className="warning-text">not trusted</span>
              </>
            )}
          </span>
        </div>
        <button
          className="button open"
          data-panel-focus
          // `disabled` would make the button lose the focus.
          aria-disabled={starting}
          onClick={() => reportFailure(openCanvas(workspace, ref))}
        >
          Open
        </button>
        <ReloadButton extension={ref} />
        <LogsButton extension={ref} />
      </header>
      {about && (
        <p className="muted brief" title={about}>
          {about}
        </p>
      )}
      {refusal && (
        <p className="muted brief" title={refusal}>
          {refusal}
        </p>
      )}
      {problem && <Fault reason={problem} />}
      <ul aria-label="Open instances">
        {instances.map((instance) => (
          <Instance key={instance.instance_id} instance={instance} />
        ))}
      </ul>
    </li>
  );
}

function Instance({ instance }: { instance: CanvasInstance }) {
  const { canvases } = useWorkspace();
  const { title, opening, linked_run_id, opened_at } = instance;
  const opener = useRun(instance.run_id).data;
  return (
    <li>
      <button className="instance" onClick={() => canvases.show(instance)}>
        {opening ? (
          <LoaderCircle size={14} className="spinning" />
        ) : (
          <AppWindow size={14} className="muted" />
        )}
        <span className="clip grow">{title}</span>
        {linked_run_id !== null && <Link2 size={14} className="muted" aria-label="linked" />}
        {opener && <AuthorName author={authorOfRun(opener)} />}
        <time className="muted" dateTime={opened_at}>
          {shortTime(opened_at)}
        </time>
      </button>
    </li>
  );
}
