// What the tab of an embedded editor holds.

/** What an editor is to show: a run's files or else the workspace's, and perhaps one line of them. */
export interface Target {
  runId?: string;
  path?: string;
  line?: number;
}

export interface Frame {
  state: "starting" | "running" | "stopped" | "failed";
  /** Where the frame was last sent. It outlives a stop or a failure, with any unsaved text in it. */
  navigation?: { url: string };
  error?: unknown;
}

/** A tab closes once its frame has arrived here. */
export const BLANK = "about:blank";
