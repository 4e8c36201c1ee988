// The palette's commands for canvases.
import { canvasListQuery } from "../../shared/daemon/canvas-list";
import { queries } from "../../shared/daemon/queries";
import type { Command } from "../../shared/workspace/command";
import { showPanel } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";
import { link, openCanvas, reloadExtension, showLinkMenu, showLogs } from "./actions";

export function canvasCommands(workspace: Workspace): Command[] {
  const { api } = workspace;
  const extensions = queries.getQueryData(canvasListQuery(api).queryKey)?.extensions ?? [];
  return [
    { id: "canvases", title: "Show canvases", run: () => showPanel("canvases") },
    ...tabCommands(workspace),
    ...extensions.flatMap(({ id, running, problem }) => {
      const ref = { root: api.root, extension_id: id };
      const commands = [
        { title: `Canvas: open ${id}`, run: () => openCanvas(workspace, ref) },
        running && { title: `Canvas: reload ${id}`, run: () => reloadExtension(workspace, ref) },
        (running || problem !== null) && {
          title: `Canvas: show the logs of ${id}`,
          run: () => showLogs(workspace, ref),
        },
      ];
      return commands.filter((command) => command !== false);
    }),
  ];
}

function tabCommands(workspace: Workspace): Command[] {
  const { active } = workspace.tabs;
  if (active?.kind !== "canvas" || active.gone) return [];
  const { instance } = active;
  return [
    instance.linked_run_id === null
      ? { title: "Link this canvas to a run…", run: () => showLinkMenu(workspace, instance) }
      : {
          title: "Unlink this canvas from its run",
          run: () => link(workspace, instance.instance_id),
        },
  ];
}
