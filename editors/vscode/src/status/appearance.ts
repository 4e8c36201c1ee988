// How each state of the companion looks in the status bar, and what it offers to do.
import type { CompanionState } from "../companion/state";

export interface Action {
  label: string;
  /** The command must be fixed text, because it is typed into a shell. */
  commandLine: string;
  /** Keeps the terminal open, so that the user can read the output. */
  prints?: true;
}

export interface Appearance {
  icon: string;
  label: string;
  actions: Action[];
}

export const START_DAEMON: Action = { label: "Start the daemon", commandLine: "sidebench status" };
export const OPEN_FOLDER: Action = {
  label: "Open the folder",
  commandLine: 'sidebench open --no-browser "$SIDEBENCH_FOLDER"',
};
export const TRUST: Action = { label: "Trust", commandLine: 'sidebench trust "$SIDEBENCH_FOLDER"' };
const PAUSE: Action = { label: "Pause recording", commandLine: "sidebench companion pause" };
const RESUME: Action = { label: "Resume recording", commandLine: "sidebench companion on" };
const SWITCH_ON: Action = { label: "Switch recording on", commandLine: "sidebench companion on" };
const INSPECT: Action = {
  label: "Show what is allowed and dropped",
  commandLine: "sidebench companion status",
  prints: true,
};
const NOT_RECORDED: Appearance = { icon: "eye-closed", label: "not recorded", actions: [INSPECT] };

export function connecting(editor: string | undefined): Action[] {
  return editor
    ? [{ label: "Connect this editor", commandLine: `sidebench companion connect ${editor}` }]
    : [];
}

export function appearance(state: CompanionState, editor: string | undefined): Appearance {
  const connect = connecting(editor);
  switch (state.kind) {
    case "no-token":
    case "unpaired":
      return { icon: "plug", label: "not connected", actions: connect };
    case "daemon-down":
      return {
        icon: "debug-disconnect",
        label: "daemon down",
        actions: [START_DAEMON, ...connect],
      };
    case "connected":
      return { icon: "check", label: "connected", actions: [INSPECT] };
    case "recording":
      return { icon: "record", label: "recording", actions: [PAUSE, INSPECT] };
    case "not-capturing":
      if (state.reason === "capture-paused") {
        return { icon: "debug-pause", label: "recording paused", actions: [RESUME] };
      }
      if (state.reason === "capture-disabled") {
        return { icon: "circle-slash", label: "recording off", actions: [SWITCH_ON] };
      }
      return NOT_RECORDED;
    case "dropped":
    case "rejected":
      return NOT_RECORDED;
  }
}
