// Puts each state of the companion in plain words, with what the user can do about it.
import type { CompanionState } from "./state";

const CAPTURE_REASONS = new Map([
  ["capture-disabled", "Recording is off. Run `sidebench companion on` to start it."],
  ["capture-paused", "Recording is paused. Run `sidebench companion on` to resume."],
  ["capture-not-owned", "Another of your Sidebench daemons is the one that records."],
  ["collector-not-running", "The daemon is stopping, or cannot write to its home."],
]);
const SEE_STATUS = "See `sidebench companion status`.";

/** `editor` is the daemon's name for this product, if it has one. */
export function explain(state: CompanionState, editor: string | undefined): string {
  const howToConnect = editor
    ? `Run \`sidebench companion connect ${editor}\`.`
    : "Put the port and token from `sidebench companion pair` in your user settings, as " +
      "sidebench.port and sidebench.token.";
  switch (state.kind) {
    case "no-token":
      return `Not connected, so nothing is sent. ${howToConnect}`;
    case "unpaired":
      return `This editor is no longer paired, so nothing is reported. ${howToConnect}`;
    case "daemon-down":
      return (
        `The daemon does not answer on port ${state.port}. ` +
        "Run `sidebench status` to start it, or connect again if its port has changed."
      );
    case "connected":
      return "Connected. The next file that you open or save is reported.";
    case "recording":
      return "Recording file paths, saves and task results. Never their content.";
    case "not-capturing":
      return `Not stored: ${state.reason}. ${CAPTURE_REASONS.get(state.reason) ?? SEE_STATUS}`;
    case "dropped":
      return (
        `Not stored: the app ${state.appId} or this folder may not be allowed, ` +
        `or the file is protected. ${SEE_STATUS}`
      );
    case "rejected":
      return `Not stored: the daemon answered ${state.status}. ${state.error}`.trimEnd();
  }
}
