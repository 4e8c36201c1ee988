// The companion's commands in the palette.
import { cachedStatus } from "../../shared/daemon/use-companion";
import type { Command } from "../../shared/workspace/command";
import { showPanel } from "../../shared/workspace/layout";
import type { Workspace } from "../../shared/workspace/workspace";
import { continueWithAgent, showDay, showDeletion } from "../episodes/actions";
import { showConnect, showPairing } from "./actions";
import { setCapture } from "./consent";

export function companionCommands(workspace: Workspace): Command[] {
  const { tabs } = workspace;
  const capture = cachedStatus()?.capture ?? "off";
  const commands: (Command | false)[] = [
    { id: "companion", title: "show, or search episodes", run: () => showPanel("companion") },
    { id: "day", title: "show your day", run: () => showDay(tabs) },
    { id: "brief", title: "where you left off", run: () => tabs.show({ kind: "brief" }) },
    { title: "continue with an agent…", run: () => continueWithAgent(workspace) },
    {
      title: capture === "off" ? "switch recording on…" : "what is recorded",
      run: () => tabs.show({ kind: "consent" }),
    },
    capture === "on" && { title: "pause recording", run: () => setCapture("paused") },
    capture === "paused" && { title: "resume recording", run: () => setCapture("on") },
    capture !== "off" && { title: "switch recording off", run: () => setCapture("off") },
    { title: "install and connect an editor…", run: showConnect },
    { title: "pair an editor or a browser by hand…", run: showPairing },
    { title: "settings", run: () => tabs.show({ kind: "companion" }) },
    { title: "delete history…", run: () => showDeletion() },
  ];
  return commands
    .filter((command) => command !== false)
    .map((command) => ({ ...command, title: `Companion: ${command.title}` }));
}
