// The rail of panel buttons, and the side panel that they choose.
import {
  AppWindow,
  BookText,
  Bot,
  CalendarClock,
  ChartNoAxesGantt,
  CodeXml,
  Files,
  Footprints,
  GitBranch,
  History,
  Inbox,
  Search,
  SquareChevronRight,
  SunMoon,
  type LucideIcon,
} from "lucide-react";
import {
  useEffect,
  useRef,
  type ComponentType,
  type KeyboardEvent,
  type PointerEvent,
} from "react";
import { AttentionPanel } from "../features/attention/AttentionPanel";
import { useAttention } from "../features/attention/use-attention";
import { CanvasesPanel } from "../features/canvases/CanvasesPanel";
import { ChangesPanel } from "../features/changes/ChangesPanel";
import { CompanionPanel } from "../features/companion/CompanionPanel";
import { DefinitionsPanel } from "../features/definitions/DefinitionsPanel";
import { useDraftIds } from "../features/definitions/drafts";
import { GitPanel } from "../features/git/GitPanel";
import { useGitStatus } from "../features/git/status";
import { showEditorMenu } from "../features/ide/actions";
import { TimelinePanel } from "../features/journal/TimelinePanel";
import { RunsPanel } from "../features/runs/RunsPanel";
import { SchedulesPanel } from "../features/schedules/SchedulesPanel";
import { SearchPanel } from "../features/search/SearchPanel";
import { TreePanel } from "../features/tree/TreePanel";
import { withShortcut } from "../shared/lib/shortcuts";
import { IconButton } from "../shared/ui/IconButton";
import { pointBelow } from "../shared/ui/Menus";
import { reportFailure } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import {
  coversEditor,
  openPalette,
  showPanel,
  toggleSidebar,
  toggleSidebarByKey,
  useLayout,
  type PanelId,
} from "../shared/workspace/layout";
import { toggleTheme, usePreferences } from "../shared/workspace/preferences";

interface Panel {
  title: string;
  icon: LucideIcon;
  Content: ComponentType;
  Badge?: ComponentType;
}

/** A panel marks the element that takes the keyboard with `data-panel-focus`. */
const PANELS: Record<PanelId, Panel> = {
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

export function Rail() {
  const workspace = useWorkspace();
  const shown = useLayout(({ panel, sidebarOpen }) => (sidebarOpen ? panel : null));
  return (
    <nav className="rail" aria-label="Panels">
      {(Object.entries(PANELS) as [PanelId, Panel][]).map(([id, { title, icon, Badge }]) => (
        <IconButton
          key={id}
          icon={icon}
          label={title}
          title={withShortcut(title, id)}
          aria-pressed={id === shown}
          onClick={() => (id === shown ? toggleSidebar() : showPanel(id))}
        >
          {Badge && <Badge />}
        </IconButton>
      ))}
      <span className="spacer" />
      <IconButton
        icon={CodeXml}
        label="Open the workspace in…"
        aria-haspopup="menu"
        onClick={(event) => reportFailure(showEditorMenu(workspace, {}, pointBelow(event)))}
      />
      <IconButton
        icon={SquareChevronRight}
        label="Commands"
        title={withShortcut("Commands", "commands")}
        onClick={() => openPalette(">")}
      />
      <IconButton icon={SunMoon} label="Switch between light and dark" onClick={toggleTheme} />
    </nav>
  );
}

export function Sidebar() {
  const workspace = useWorkspace();
  const { panel, sidebarOpen, panelFocus } = useLayout();
  const width = usePreferences((preferences) => preferences.sidebarWidth);
  const aside = useRef<HTMLElement>(null);

  useEffect(() => {
    if (panelFocus === 0) return;
    const target = aside.current?.querySelector<HTMLElement>("[data-panel-focus]");
    (target ?? aside.current)?.focus();
    if (target instanceof HTMLInputElement) target.select();
  }, [panelFocus]);

  function onKeyDown({ key, defaultPrevented }: KeyboardEvent) {
    if (key === "Escape" && !defaultPrevented && coversEditor()) toggleSidebarByKey(workspace);
  }

  if (!sidebarOpen) return null;
  const { title, Content } = PANELS[panel];
  return (
    <aside
      className="sidebar"
      aria-label={title}
      style={{ width }}
      tabIndex={-1}
      ref={aside}
      onKeyDown={onKeyDown}
    >
      <Content />
      <Resizer width={width} />
    </aside>
  );
}

const [MIN_WIDTH, MAX_WIDTH] = [200, 640];

function Resizer({ width }: { width: number }) {
  const resize = (to: number) =>
    usePreferences.setState({ sidebarWidth: Math.min(Math.max(to, MIN_WIDTH), MAX_WIDTH) });

  function drag({ currentTarget, pointerId, clientX }: PointerEvent<HTMLElement>) {
    const left = currentTarget.parentElement?.getBoundingClientRect().left ?? 0;
    if (currentTarget.hasPointerCapture(pointerId)) resize(clientX - left);
  }

  function step({ key }: KeyboardEvent) {
    if (key === "ArrowLeft") resize(width - 20);
    if (key === "ArrowRight") resize(width + 20);
  }

  return (
    <div
      className="resizer"
      role="separator"
      aria-label="Side panel width"
      aria-orientation="vertical"
      aria-valuemin={MIN_WIDTH}
      aria-valuemax={MAX_WIDTH}
      aria-valuenow={width}
      tabIndex={0}
      onPointerDown={(event) => event.currentTarget.setPointerCapture(event.pointerId)}
      onPointerMove={drag}
      onKeyDown={step}
    />
  );
}
