// The webview's only channel out: messages to the extension.
import type { FromWebview } from "../src/client/transcript/protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: FromWebview): void;
  /** Tells the extension after a reload which run this was. */
  setState(runId: string): void;
};

export const editor = acquireVsCodeApi();
