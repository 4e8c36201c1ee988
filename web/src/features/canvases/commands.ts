// The palette's commands for canvases.
import type { CanvasExtension } from "@sidebench/client";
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
    ...extensions.flatMap((extension) => extensionCommands(workspace, extension)),
  ];
}

function extensionCommands(
  workspace: Workspace,
  { id, running, problem }: CanvasExtension,
): Command[] {
  const ref = { root: workspace.api.root, extension_id: id };
  const commands: Command[] = [
    { title: `Canvas: open ${id}`, run: () => openCanvas(workspace, ref) },
  ];
  if (running) {
    commands.push({ title: `Canvas: reload ${id}`, run: () => reloadExtension(workspace, ref) });
  }
  if (running || problem !== null) {
    commands.push({ title: `Canvas: show the logs of ${id}`, run: () => showLogs(workspace, ref) });
  }
  return commands;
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
