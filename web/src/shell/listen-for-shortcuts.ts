// Runs commands when their keyboard shortcuts are pressed.
import { commandFor } from "../shared/lib/shortcuts";
import type { Workspace } from "../shared/workspace/workspace";
import { runCommand } from "./commands";

/** Runs commands from the keyboard. Returns a function that stops doing so. */
export function listenForShortcuts(workspace: Workspace): () => void {
  function onKeyDown(event: KeyboardEvent) {
    const id = commandFor(event);
    if (!id) return;
    // The default is prevented even if the command does not apply, so that Ctrl+S never saves the
    // page.
    event.preventDefault();
    event.stopPropagation();
    const switchesPalette = id === "open" || id === "commands";
    if (document.querySelector(switchesPalette ? "dialog:not(.palette)" : "dialog")) return;
    runCommand(workspace, id);
  }
  addEventListener("keydown", onKeyDown, { capture: true });
  return () => removeEventListener("keydown", onKeyDown, { capture: true });
}
