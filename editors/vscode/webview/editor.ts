// The webview's only channel out: messages to the extension.
import type {
  Action,
  FromWebview,
  Replies,
  Request,
  ToWebview,
} from "../src/client/transcript/protocol";

declare function acquireVsCodeApi(): {
  postMessage(message: FromWebview): void;
  /** Tells the extension after a reload which run this was. */
  setState(runId: string): void;
};

export const editor = acquireVsCodeApi();

export function act(action: Action): void {
  editor.postMessage({ type: "action", action });
}

/** Rejects with a failure that is already worded for a person. */
export function ask<Asked extends Request>(request: Asked): Promise<Replies[Asked["type"]]> {
  const id = crypto.randomUUID();
  return new Promise((resolve, reject) => {
    addEventListener("message", function onReply({ data }: MessageEvent<ToWebview>) {
      if (data.type !== "reply" || data.id !== id) return;
      removeEventListener("message", onReply);
      if (data.failure === undefined) resolve(data.value as Replies[Asked["type"]]);
      else reject(new Error(data.failure));
    });
    editor.postMessage({ type: "request", id, request });
  });
}

export function findFiles(query: string): Promise<string[]> {
  return ask({ type: "find", query });
}
