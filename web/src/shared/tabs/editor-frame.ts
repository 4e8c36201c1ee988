// What the tab of an embedded editor holds.

/**
 * What an editor is to show: a run's files or else the workspace's, and perhaps one line of them.
 */
export interface Target {
  runId?: string;
  path?: string;
  line?: number;
}

export interface Frame {
  state: "starting" | "running" | "stopped" | "failed";
  /**
   * The frame's last navigation. It is kept after a stop or a failure, so that unsaved text stays
   * visible.
   */
  navigation?: { url: string };
  error?: unknown;
}

/** A closing tab navigates its frame here first, and closes once that has loaded. */
export const BLANK = "about:blank";
