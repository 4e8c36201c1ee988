// Shows the chosen side panel, and lets the user resize it.
import { useEffect, useRef, type KeyboardEvent, type PointerEvent } from "react";
import { useWorkspace } from "../shared/workspace/context";
import { coversEditor, toggleSidebarByKey, useLayout } from "../shared/workspace/layout";
import { usePreferences } from "../shared/workspace/preferences";
import { PANELS } from "./panels";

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

const MIN_WIDTH = 200;
const MAX_WIDTH = 640;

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
