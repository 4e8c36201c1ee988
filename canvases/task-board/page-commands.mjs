// Sends the user's changes to the extension, and shows the result.
import { find } from "./page-dom.mjs";

const TOAST_MS = 10_000;
const toast = find(document, "#toast");
let timer = 0;

/**
 * Gives the reason if it failed, and otherwise null.
 * @type {(command: string, input?: object) => Promise<string | null>}
 */
export async function attempt(command, input = {}) {
  try {
    const response = await fetch(command, { method: "POST", body: JSON.stringify(input) });
    return response.ok ? null : await response.text();
  } catch {
    return "The board did not answer.";
  }
}

/**
 * Shows any failure, and says whether it worked.
 * @type {(command: string, input?: object) => Promise<boolean>}
 */
export async function run(command, input) {
  const failure = await attempt(command, input);
  if (failure !== null) tell(failure);
  return failure === null;
}

/** @type {(message: string, undo?: () => unknown) => void} */
export function tell(message, undo) {
  toast.replaceChildren(message);
  if (undo) {
    const button = toast.appendChild(document.createElement("button"));
    button.textContent = "Undo";
    button.onclick = () => {
      toast.replaceChildren();
      undo();
    };
  }
  window.clearTimeout(timer);
  timer = window.setTimeout(() => toast.replaceChildren(), TOAST_MS);
}
