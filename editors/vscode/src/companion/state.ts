// What the companion knows of its connection, and of what became of its last report.

export type CompanionState =
  | { kind: "no-token" }
  | { kind: "unpaired" }
  | { kind: "daemon-down"; port: number }
  /** The daemon knows the token, and has been sent no report yet. */
  | { kind: "connected" }
  | { kind: "recording" }
  /** Capture is not running, for the daemon's `reason`. */
  | { kind: "not-capturing"; reason: string }
  /** The daemon dropped the report, and by design does not say why. */
  | { kind: "dropped"; appId: string }
  | { kind: "rejected"; status: number; error: string };
