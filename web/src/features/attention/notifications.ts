// The browser's notifications for a run that has ended or needs the user. They are off until asked for.
import type { EventData } from "@sidebench/client";
import { readable } from "@sidebench/client/display/words";
import { baseName } from "../../shared/lib/paths";
import { readStored, useStored, writeStored } from "../../shared/lib/stored";
import { toast } from "../../shared/ui/Toasts";
import type { Workspace } from "../../shared/workspace/workspace";

const KEY = "notifications";

export const NOTIFY_TITLE = "Notify me when a run ends or needs me";

/** The user can take the permission back in the browser's settings. */
function isPermitted(): boolean {
  return "Notification" in window && Notification.permission === "granted";
}

export function notificationsAreOn(): boolean {
  return readStored(KEY) === true && isPermitted();
}

export function useNotificationsAreOn(): boolean {
  useStored(KEY);
  return notificationsAreOn();
}

export async function toggleNotifications(): Promise<void> {
  const wasOn = notificationsAreOn();
  writeStored(KEY, null);
  if (wasOn) return toast("Notifications are off.");
  if ("Notification" in window) await Notification.requestPermission();
  if (!isPermitted()) {
    return toast("The browser does not allow notifications here. See its site settings.", "error");
  }
  writeStored(KEY, true);
  toast("You will be notified when a run ends or needs you, while this page is open.");
}

export function notify({ api, tabs }: Workspace, news: EventData<"runs::notification">): void {
  const { title, run_id: runId, item_id: itemId } = news;
  const { active } = tabs;
  const isInSight = document.hasFocus() && active?.kind === "run" && active.runId === runId;
  if (isInSight || !notificationsAreOn()) return;
  const shown = new Notification(`${baseName(api.root)} · Sidebench`, {
    body: readable(title),
    // Each browser tab gets the event, and the browser shows one notification for a tag.
    tag: itemId ?? `${runId}:${Math.round(Date.now() / 10_000)}`,
  });
  shown.onclick = () => {
    shown.close();
    focus();
    if (runId !== null) tabs.show({ kind: "run", runId, atRequest: true });
    else if (itemId !== null) tabs.show({ kind: "attention", itemId });
  };
}
