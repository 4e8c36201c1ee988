// The companion's status in words.
import type { CompanionPolicy, CompanionStatus, Pairing } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { BROWSER_APP, covers, isSameApp } from "./policy";

type Reason = NonNullable<CompanionStatus["reason"]>;

interface CaptureWords {
  label: string;
  tone: "recording" | "quiet" | "troubled";
  detail?: string;
}

const REASONS: Record<Reason, CaptureWords> = {
  "capture-disabled": { label: "Off", tone: "quiet", detail: "Nothing is recorded." },
  "capture-paused": {
    label: "Paused",
    tone: "quiet",
    detail: "Nothing is recorded until you resume.",
  },
  "capture-not-owned": {
    label: "Not recording",
    tone: "troubled",
    detail:
      "Another Sidebench daemon of yours is the one that records. Switch recording off there, or stop it, and this one takes over.",
  },
  "collector-not-running": {
    label: "Not recording",
    tone: "troubled",
    detail: "The recorder is stopping, or cannot write.",
  },
};

export function captureWords(status: CompanionStatus): CaptureWords {
  const { reason, port, error } = status;
  if (reason !== null) return REASONS[reason];
  if (port === null || error !== null) return { label: "Not recording", tone: "troubled" };
  return { label: "Recording", tone: "recording" };
}

export function portWords({ port, port_note: note }: CompanionStatus): string | null {
  if (note === null) return null;
  const advice =
    port === null
      ? "No editor can report until the daemon is restarted with a free --companion-port."
      : "A companion that was set up for the usual port must be pointed at this one.";
  return `${sentence(note)} ${advice}`;
}

/** Why nothing from the workspace at `root` would be stored, although recording is on. */
export function whyNothingIsRecorded(
  status: CompanionStatus,
  policy: CompanionPolicy,
  root: string,
) {
  if (status.pairings.length === 0) return "No editor is connected yet.";
  if (policy.apps.length === 0) return "No app is allowed, so nothing is recorded.";
  return covers(policy, root) ? null : "This workspace is not among those that are recorded.";
}

const CAUSES: Record<keyof CompanionStatus["dropped"], string> = {
  app_not_allowed: "from an app that is not allowed",
  workspace_not_allowed: "from a workspace that is not selected",
  origin_not_allowed: "from a site that is not selected",
  denied: "from a path that you deny",
  protected: "from a secret file, a password manager or a path that you protect",
  unresolvable: "with a path whose links could not be followed",
  policy_unreadable: "sent while the policy could not be read",
  duplicate: "sent twice",
  future: "with a time in the future",
  too_old: "sent more than 24 hours late",
  deleted: "from history that you deleted",
};

/**
 * The counts of dropped reports, largest first. A cause from a later release is shown by its id.
 */
export function dropsOf(dropped: Record<string, number>): { amount: number; why: string }[] {
  const known: Partial<Record<string, string>> = CAUSES;
  return Object.entries(dropped)
    .map(([cause, amount]) => ({ amount, why: known[cause] ?? cause.replaceAll("_", " ") }))
    .sort((a, b) => b.amount - a.amount);
}

export function nameOfApp(id: string, { editors }: CompanionStatus): string | undefined {
  if (isSameApp(id, BROWSER_APP)) return "A paired browser";
  return editors.find(({ app_id }) => isSameApp(app_id, id))?.name;
}

/** The name to show for a pairing. One made by a hand-over is stored under its editor's command. */
export function nameOfPairing({ name, scopes }: Pairing, { editors }: CompanionStatus): string {
  return (scopes.length > 0 && editors.find(({ editor }) => editor === name)?.name) || name;
}

export function accessWords({ scopes, kind }: Pairing): string {
  if (scopes.includes("launch")) return "may launch runs";
  if (scopes.includes("steer")) return "may steer runs";
  return scopes.includes("read") ? "may read" : `${kind}, only reports`;
}

/**
 * The hand-overs that were claimed or expired between two lists. One that vanished early was
 * withdrawn.
 */
export function endedHandOvers(before: Pairing[], after: Pairing[], now: number) {
  const ended: { pairing: Pairing; claimed: boolean }[] = [];
  for (const pairing of before) {
    if (pairing.waiting_until === null) continue;
    const later = after.find(({ name }) => name === pairing.name);
    const hasEnded = later
      ? later.waiting_until === null
      : Date.parse(pairing.waiting_until) <= now;
    if (hasEnded) ended.push({ pairing, claimed: later !== undefined });
  }
  return ended;
}
