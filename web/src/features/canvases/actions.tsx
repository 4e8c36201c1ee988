// Opens, reloads and links canvases.
import type { CanvasInstance } from "@sidebench/client";
import { LINK_RISK, withExtensionRisk } from "@sidebench/client/display/canvases";
import { RUN_STATES } from "@sidebench/client/display/runs";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { explain } from "@sidebench/client/display/words";
import { create } from "zustand";
import { refOf, type ExtensionRef } from "../../shared/daemon/canvas-list";
import { refetch } from "../../shared/daemon/queries";
import { showDialog } from "../../shared/ui/Dialogs";
import { openMenu, type Point } from "../../shared/ui/Menus";
import { toast } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";
import { withTrustPrompt } from "../launch/trust";
import { takesInput } from "./input";
import { OpenDialog } from "./OpenDialog";
import { runLabel, runsAcceptingPrompts } from "./recipients";

const MENU_RUNS = 8;

/** The ids of the extensions that are starting, which can take half a minute. */
const useStarting = create(() => ({ ids: [] as string[] }));

export function useIsStarting(extensionId: string): boolean {
  return useStarting(({ ids }) => ids.includes(extensionId));
}

/**
 * Starts an extension. Resolves to undefined if it is already starting, or the user refuses trust.
 */
async function start(
  workspace: Workspace,
  operation: "canvas::describe" | "canvas::reload",
  extension: ExtensionRef,
) {
  const { extension_id: id } = extension;
  if (useStarting.getState().ids.includes(id)) return undefined;
  async function attempt() {
    useStarting.setState(({ ids }) => ({ ids: [...ids, id] }));
    try {
      return await workspace.api.client.call(operation, refOf(extension));
    } finally {
      useStarting.setState(({ ids }) => ({ ids: ids.filter((other) => other !== id) }));
      refetch("canvas::list");
    }
  }
  return withTrustPrompt(workspace, attempt, withExtensionRisk);
}

/** Opens a canvas. A dialog comes first only if there is a canvas to choose, or input to give. */
export async function openCanvas(workspace: Workspace, extension: ExtensionRef, canvasId?: string) {
  const described = await start(workspace, "canvas::describe", extension);
  if (!described) return;
  const named = described.canvases.filter(({ id }) => id === canvasId);
  const [first, ...others] = named.length > 0 ? named : described.canvases;
  const ref = refOf(extension);
  if (!first) {
    toast(`${ref.extension_id} is running, and has no canvas to open.`);
  } else if (others.length === 0 && !takesInput(first)) {
    await workspace.canvases.open({ ...ref, canvas_id: first.id });
  } else {
    showDialog((close) => (
      <OpenDialog extension={ref} canvases={[first, ...others]} close={close} />
    ));
  }
}

export async function reloadExtension(workspace: Workspace, extension: ExtensionRef) {
  const { extension_id: id } = extension;
  try {
    if (await start(workspace, "canvas::reload", extension)) toast(`Reloaded ${id}.`);
  } catch (error) {
    toast(`Could not reload ${id}: ${withoutEscapes(explain(error))}`, "error");
  }
}

export function showLogs({ tabs }: Workspace, extension: ExtensionRef): void {
  tabs.show({ kind: "canvas-logs", extension: refOf(extension) });
}

/** Links a canvas to a run. Without a run it unlinks, so that prompts wait for the user again. */
export function link({ api }: Workspace, instanceId: string, runId?: string) {
  return api.call("canvas::link", { instance_id: instanceId, run_id: runId });
}

export async function showLinkMenu(workspace: Workspace, instance: CanvasInstance, at?: Point) {
  const { api } = workspace;
  const [{ runs }, opener] = await Promise.all([
    api.call("runs::list", {}),
    instance.run_id ? api.client.call("runs::get", { run_id: instance.run_id }) : undefined,
  ]);
  const items = runsAcceptingPrompts([opener, ...runs])
    .slice(0, MENU_RUNS)
    .map((run) => ({
      label: runLabel(run),
      keys: run.id === instance.run_id ? "opened it" : RUN_STATES[run.status],
      run: () => link(workspace, instance.instance_id, run.id),
    }));
  if (items.length === 0) {
    toast("Only a run that Sidebench launched takes prompts. Start one first.");
  } else {
    openMenu({ ...at, title: "Link this canvas to", items, note: LINK_RISK, width: 340 });
  }
}
