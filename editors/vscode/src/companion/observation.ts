// Everything that the companion can say. No field can hold a document's text or a title.

export type VerifyEvent = `verify-${"build" | "test" | "other"}-${"success" | "failure"}`;

/** Something the user did. Without an `event`, it says where they are. */
export interface Activity {
  workspaceRoot: string;
  filePath?: string;
  languageId?: string;
  surfaceKind?: "editor" | "diff";
  event?: "save" | VerifyEvent;
}

/** An activity as the intake takes it. */
export interface Observation extends Activity {
  source: "editor";
  app: { bundleId: string; name: string };
  editorSession: string;
  seq: number;
  observedAtMs: number;
}
