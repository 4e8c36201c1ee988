// Brief notices in a corner. One with an error or a button stays until it is dismissed.
import { explain } from "@sidebench/client/display/words";
import { X } from "lucide-react";
import { create } from "zustand";
import { IconButton } from "./IconButton";

interface Toast {
  text: string;
  tone: "info" | "error";
  action?: { label: string; run: () => unknown };
}

const INFO_MS = 5_000;
const useToasts = create(() => ({ toasts: [] as Toast[] }));

function dismiss(gone: Toast): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => other !== gone) }));
}

export function toast(text: string, tone: Toast["tone"] = "info"): void {
  const added = { text, tone };
  useToasts.setState(({ toasts }) => ({
    toasts: [...toasts.filter((other) => other.text !== text), added].slice(-4),
  }));
  if (tone === "info") setTimeout(() => dismiss(added), INFO_MS);
}

/** A notice with a button. It takes the place of the last such notice. */
export function toastWithAction(text: string, action: Toast["action"]): void {
  useToasts.setState(({ toasts }) => ({
    toasts: [
      ...toasts.filter((other) => !other.action && other.text !== text),
      { text, tone: "info", action },
    ],
  }));
}

/** Shows an error notice if `work`, usually a promise, fails. */
export function reportFailure(work: unknown): void {
  Promise.resolve(work).catch((error: unknown) => toast(explain(error), "error"));
}

export function Toasts() {
  const { toasts } = useToasts();
  return (
    <div className="toasts" role="log" aria-label="Notices">
      {toasts.map((shown) => (
        <div key={shown.text} className={`toast ${shown.tone}`}>
          <p>{shown.text}</p>
          {shown.action && (
            <button
              className="button"
              onClick={() => {
                dismiss(shown);
                reportFailure(shown.action?.run());
              }}
            >
              {shown.action.label}
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
