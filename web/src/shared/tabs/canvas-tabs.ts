// Keeps a tab for each of the daemon's canvas instances, whoever opened it.
import type {
  CanvasInstance,
  CanvasList,
  Problem,
  RequestOf,
  WorkspaceClient,
} from "@sidebench/client";
import { QueryObserver } from "@tanstack/react-query";
import { canvasListQuery, type ExtensionRef } from "../daemon/canvas-list";
import { queries } from "../daemon/queries";
import { toastWithAction } from "../ui/Toasts";
import type { CanvasTab } from "./tab-kinds";
import type { Tabs } from "./tabs";

type OpenRequest = RequestOf<"canvas::open"> & ExtensionRef & { canvas_id: string };
type CanvasRef = Pick<OpenRequest, "root" | "extension_id" | "canvas_id">;

/** A `canvas::open` request in progress. The daemon lists its instance before it answers. */
interface Opening {
  canvas: CanvasRef;
  instanceId?: string;
}

export class CanvasTabs {
  /**
   * Each instance gets a tab once, so that a list from before a close cannot bring the tab back.
   */
  private readonly seenInstanceIds = new Set<string>();
  private readonly openings = new Set<Opening>();

  constructor(
    private readonly api: WorkspaceClient,
    private readonly tabs: Tabs,
  ) {}

  follow(): void {
    let last: CanvasList | undefined;
    new QueryObserver(queries, canvasListQuery(this.api)).subscribe(({ data }) => {
      if (!data || data === last) return;
      const isAfterFirstList = last !== undefined;
      last = data;
      this.syncWith(data, isAfterFirstList);
    });
  }

  show(instance: CanvasInstance): void {
    this.tabs.activate(this.ensureTab(instance));
  }

  /** Opens an instance for the user. It is no failure if they close its tab meanwhile. */
  async open(request: OpenRequest, signal?: AbortSignal): Promise<void> {
    const opening: Opening = { canvas: request };
    this.openings.add(opening);
    try {
      const opened = await this.api.client.call("canvas::open", request, signal);
      // The tab was already shown, and the user may have left it, so it is not activated again.
      if (opening.instanceId === opened.instance_id) return;
      // The tab is added by refetching the list. Added directly, an older list could mark it as
      // gone.
      await queries.refetchQueries({ queryKey: canvasListQuery(this.api).queryKey });
      const tab = this.tabOf(opened.instance_id);
      if (tab) this.tabs.activate(tab);
    } catch (error) {
      const tab = this.tabOf(opening.instanceId);
      if (opening.instanceId !== undefined && !tab) return;
      if (tab && (tab.gone || tab.instance.opening)) this.tabs.remove(tab);
      throw error;
    } finally {
      this.openings.delete(opening);
    }
  }

  private get all(): CanvasTab[] {
    return this.tabs.all.filter((tab) => tab.kind === "canvas");
  }

  private tabOf(instanceId: string | undefined): CanvasTab | undefined {
    return this.all.find(({ instance }) => instance.instance_id === instanceId);
  }

  private syncWith(list: CanvasList, isAfterFirstList: boolean): void {
    for (const tab of this.all) {
      const instance = list.instances.find((it) => it.instance_id === tab.instance.instance_id);
      if (instance) this.tabs.update({ ...tab, instance, gone: undefined });
      else if (!tab.gone) this.onInstanceGone(tab, list);
    }
    for (const instance of list.instances) {
      if (!this.seenInstanceIds.has(instance.instance_id)) {
        this.onInstanceAdded(instance, isAfterFirstList);
      }
    }
  }

  private onInstanceAdded(instance: CanvasInstance, isAfterFirstList: boolean): void {
    const { tabs } = this;
    const tab = this.ensureTab(instance);
    const awaited = [...this.openings].find(
      ({ canvas, instanceId }) => !instanceId && !instance.run_id && isSame(canvas, instance),
    );
    if (awaited) {
      awaited.instanceId = instance.instance_id;
      tabs.activate(tab);
    } else if (!tabs.active || (isAfterFirstList && !isKeyboardInUse())) {
      tabs.activate(tab, { focus: false });
    } else if (isAfterFirstList && tabs.active.id !== tab.id) {
      toastWithAction(`The canvas ${instance.title} was opened.`, {
        label: "Show it",
        run: () => tabs.activate(this.tabOf(instance.instance_id) ?? tabs.active),
      });
    }
  }

  /**
   * Finds or adds an instance's tab. It replaces the tab of a closed instance of the same canvas.
   */
  private ensureTab(instance: CanvasInstance): CanvasTab {
    this.seenInstanceIds.add(instance.instance_id);
    const known = this.tabOf(instance.instance_id);
    if (known) return known;
    const tab: CanvasTab = { id: `canvas-${instance.instance_id}`, kind: "canvas", instance };
    const goneTab = this.all.find((old) => old.gone && isSame(old.instance, instance));
    this.tabs.add(tab, goneTab);
    return tab;
  }

  private onInstanceGone(tab: CanvasTab, list: CanvasList): void {
    const { root, instance_id, extension_id } = tab.instance;
    this.tabs.update({ ...tab, gone: {} });
    if (root === this.api.root) return this.showCause(instance_id, faultOf(list, extension_id));
    // A worktree runs its own copy of the extension, and the worktree may be gone too.
    this.api.client.call("canvas::list", { root }).then(
      (own) => this.showCause(instance_id, faultOf(own, extension_id)),
      () => this.showCause(instance_id, undefined),
    );
  }

  private showCause(instanceId: string, fault: Problem | undefined): void {
    const tab = this.tabOf(instanceId);
    if (!tab?.gone) return;
    // An agent may open and close many instances, so a tab that the user never saw is just removed.
    if (!fault && !this.tabs.wasShown(tab)) this.tabs.remove(tab);
    else this.tabs.update({ ...tab, gone: { fault } });
  }
}

function isSame(a: CanvasRef, b: CanvasRef): boolean {
  return a.root === b.root && a.extension_id === b.extension_id && a.canvas_id === b.canvas_id;
}

function faultOf({ extensions }: CanvasList, id: string): Problem | undefined {
  const extension = extensions.find((each) => each.id === id);
  if (!extension || extension.running) return undefined;
  if (extension.problem) return extension.problem;
  return extension.untrusted_because ? { message: extension.untrusted_because } : undefined;
}

/** Whether the focus is in a field, a dialog or a pane, which a change of tab would interrupt. */
function isKeyboardInUse(): boolean {
  return Boolean(document.activeElement?.closest("input, textarea, dialog, .pane"));
}
