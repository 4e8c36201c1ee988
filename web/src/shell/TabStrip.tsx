// The row of tabs above the editor.
import { useEffect, useRef, type KeyboardEvent } from "react";
import { useStore } from "zustand";
import { reportFailure } from "../shared/ui/Toasts";
import { useWorkspace } from "../shared/workspace/context";
import { closeTab } from "./close-tab";
import { TabLabel } from "./TabLabel";

export function TabStrip() {
  const { tabs } = useWorkspace();
  const { tabs: all, activeId } = useStore(tabs.store);
  const strip = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const active = strip.current?.querySelector<HTMLElement>("[aria-selected=true]");
    if (!strip.current || !active) return;
    const reveal = () => active.scrollIntoView({ inline: "nearest", block: "nearest" });
    reveal();
    const hasFocus = strip.current.contains(document.activeElement);
    if (hasFocus && tabs.store.getState().focusId === null) active.focus();
    // The window or the side panel may narrow the strip, and a tab's name may load late.
    const observer = new ResizeObserver(reveal);
    for (const element of [strip.current, active]) observer.observe(element);
    return () => observer.disconnect();
  }, [tabs, activeId]);

  function onKeyDown({ key }: KeyboardEvent) {
    if (key === "ArrowRight") tabs.step(1, { focus: false });
    if (key === "ArrowLeft") tabs.step(-1, { focus: false });
    if (key === "Enter") tabs.activate(tabs.active);
    if (key === "Delete" && tabs.active) reportFailure(closeTab(tabs, tabs.active));
  }

  if (all.length === 0) return null;
  return (
    <div
      className="tabs"
      role="tablist"
      aria-label="Open tabs"
      ref={strip}
      onKeyDown={onKeyDown}
      onWheel={(event) => event.currentTarget.scrollBy(event.deltaY, 0)}
    >
      {all.map((tab) => (
        <TabLabel key={tab.id} tab={tab} />
      ))}
    </div>
  );
}
