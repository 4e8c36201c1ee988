// Starts a transcript's webview. It gets all its data in messages from the extension.
import { withMessages, type Entry } from "@sidebench/components";
import { createRoot } from "react-dom/client";
import type { ToWebview, TranscriptState } from "../src/client/transcript/protocol";
import { editor } from "./editor";
import { RunView } from "./RunView";
import "./transcript.css";

const root = createRoot(document.getElementById("app") ?? document.body);
let state: TranscriptState = { canSteer: false };
let entries: Entry[] | undefined;

addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  if (data.type === "messages") entries = withMessages(entries ?? [], data.messages);
  else state = data.state;
  if (data.type === "state" && state.run) editor.setState(state.run.id);
  root.render(<RunView {...state} entries={entries} />);
});
editor.postMessage({ type: "ready" });
