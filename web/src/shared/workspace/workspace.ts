// The state that all features share: the workspace's client, its tabs and its unsaved text.
import type { WorkspaceClient } from "@sidebench/client";
import { Drafts } from "../open-files/drafts";
import { CanvasTabs } from "../tabs/canvas-tabs";
import { Tabs } from "../tabs/tabs";

export class Workspace {
  readonly tabs: Tabs;
  readonly drafts: Drafts;
  readonly canvases: CanvasTabs;

  constructor(readonly api: WorkspaceClient) {
    this.drafts = new Drafts(api.root);
    this.tabs = new Tabs(api, this.drafts);
    this.canvases = new CanvasTabs(api, this.tabs);
  }
}
