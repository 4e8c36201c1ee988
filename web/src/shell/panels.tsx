// The side panels, each with its title, icon and badge.
import {
  AppWindow,
  BookText,
  Bot,
  CalendarClock,
  ChartNoAxesGantt,
  Files,
  Footprints,
  GitBranch,
  History,
  Inbox,
  Search,
  type LucideIcon,
} from "lucide-react";
import type { ComponentType } from "react";
import { AttentionPanel } from "../features/attention/AttentionPanel";
import { useAttention } from "../features/attention/use-attention";
import { CanvasesPanel } from "../features/canvases/CanvasesPanel";
import { ChangesPanel } from "../features/changes/ChangesPanel";
import { CompanionPanel } from "../features/companion/CompanionPanel";
import { DefinitionsPanel } from "../features/definitions/DefinitionsPanel";
import { useDraftIds } from "../shared/lib/definition-drafts";
import { GitPanel } from "../features/git/GitPanel";
import { useGitStatus } from "../features/git/status";
import { TimelinePanel } from "../features/journal/TimelinePanel";
import { RunsPanel } from "../features/runs/RunsPanel";
import { SchedulesPanel } from "../features/schedules/SchedulesPanel";
import { SearchPanel } from "../features/search/SearchPanel";
import { TreePanel } from "../features/tree/TreePanel";
import { useWorkspace } from "../shared/workspace/context";
import type { PanelId } from "../shared/workspace/layout";

export interface Panel {
  title: string;
  icon: LucideIcon;
  Content: ComponentType;
  Badge?: ComponentType;
}

/** A panel marks the element that takes the focus with `data-panel-focus`. */
export const PANELS: Record<PanelId, Panel> = {
  files: { title: "Files", icon: Files, Content: TreePanel },
  search: { title: "Search", icon: Search, Content: SearchPanel },
  git: { title: "Git", icon: GitBranch, Content: GitPanel, Badge: ChangedFiles },
  changes: { title: "Recent changes", icon: History, Content: ChangesPanel },
  timeline: { title: "Timeline", icon: ChartNoAxesGantt, Content: TimelinePanel },
  runs: { title: "Runs", icon: Bot, Content: RunsPanel },
  attention: { title: "Attention", icon: Inbox, Content: AttentionPanel, Badge: OpenItems },
  definitions: { title: "Definitions", icon: BookText, Content: DefinitionsPanel, Badge: Unsaved },
  schedules: { title: "Schedules", icon: CalendarClock, Content: SchedulesPanel },
  canvases: { title: "Canvases", icon: AppWindow, Content: CanvasesPanel },
  companion: { title: "Companion", icon: Footprints, Content: CompanionPanel },
};

function ChangedFiles() {
  return <Count amount={useGitStatus().status?.entries.length} />;
}

function OpenItems() {
  return <Count amount={useAttention().data?.count} className="badge urgent" />;
}

function Unsaved() {
  return <Count amount={useDraftIds(useWorkspace().api.root).length} />;
}

function Count({ amount, className = "badge" }: { amount?: number; className?: string }) {
  return amount ? <span className={className}>{amount > 99 ? "99+" : amount}</span> : null;
}
