// The column of buttons that choose a side panel.
import { CodeXml, SquareChevronRight, SunMoon } from "lucide-react";
import { showEditorMenu } from "../features/ide/actions";
import { withShortcut } from "../shared/lib/shortcuts";
import { IconButton } from "../shared/ui/IconButton";
import { pointBelow } from "../shared/ui/Menus";
import { reportFailure } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import {
  openPalette,
  showPanel,
  toggleSidebar,
  useLayout,
  type PanelId,
} from "../shared/workspace/layout";
import { toggleTheme } from "../shared/workspace/preferences";
import { PANELS, type Panel } from "./panels";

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
