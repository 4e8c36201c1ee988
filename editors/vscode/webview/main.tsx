// Starts the webview of a transcript or of the launch form. It gets all its data in messages from
// the extension.
import { withMessages, type Entry } from "@sidebench/components";
import { createRoot } from "react-dom/client";
import { withEdit, type ToWebview, type TranscriptState } from "../src/client/transcript/protocol";
import { editor } from "./editor";
import { enter, restoreEntered, updateDraft } from "./entered";
import { focusForm } from "./focus";
import { LaunchView } from "./LaunchView";
import { RunView } from "./RunView";
import "./transcript.css";

const root = createRoot(document.getElementById("app") ?? document.body);
let state: TranscriptState = { canSteer: false, isReadOnly: false, abilities: null };
let entries: Entry[] | undefined;
let isRestored = false;

function receive(message: ToWebview): void {
  switch (message.type) {
    case "entered":
      isRestored = true;
      return restoreEntered(message.entered);
    case "edit":
      // An earlier edit is already part of what is restored.
      if (isRestored) updateDraft((draft) => withEdit(draft, message.edit));
      return;
    case "answered":
      return enter({ answer: null });
    case "launch":
      return root.render(<LaunchView {...message.state} />);
    case "messages":
      entries = withMessages(entries ?? [], message.messages);
      return root.render(<RunView {...state} entries={entries} />);
    case "state":
      ({ state } = message);
      if (state.run) editor.setState(state.run.id);
      return root.render(<RunView {...state} entries={entries} />);
    case "reply":
  }
}

/** By the second click of a double click, another button may be under the pointer. */
function dropRepeatedClick(event: MouseEvent): void {
  const isOnButton = event.target instanceof Element && event.target.closest("button") !== null;
  if (event.detail > 1 && isOnButton) event.stopImmediatePropagation();
}

addEventListener("message", ({ data }: MessageEvent<ToWebview>) => receive(data));
addEventListener("focus", focusForm);
addEventListener("click", dropRepeatedClick, { capture: true });
editor.postMessage({ type: "ready" });
