// Brief notices in a corner. One with an error or a button stays until it is dismissed.
import { explain } from "@sidebench/client/display/words";
import { X } from "lucide-react";
import { create } from "zustand";
import { Explanation } from "./Explanation";
import { IconButton } from "./IconButton";
import { holdButtonUntil } from "./repeats";
import { WithCode } from "./Text";

interface Toast {
  text: string;
  tone: "info" | "error";
  error?: unknown;
  action?: { label: string; run: () => unknown };
}

const INFO_MS = 5_000;
const useToasts = create(() => ({ toasts: [] as Toast[] }));

function dismiss(gone: Toast): void {
  useToasts.setState(({ toasts }) => ({ toasts: toasts.filter((other) => other !== gone) }));
}

export function toast(text: string, tone: Toast["tone"] = "info", error?: unknown): void {
  const added = { text, tone, error };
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

/**
 * Shows an error notice if `work`, usually a promise, fails. The button that started the work takes
 * no click until it has ended.
 */
export function reportFailure(work: unknown): void {
  if (!(work instanceof Promise)) return;
  holdButtonUntil(work);
  work.catch((error: unknown) => toast(explain(error), "error", error));
}

export function Toasts() {
  const { toasts } = useToasts();
  return (
    <div className="toasts" role="log" aria-label="Notices">
      {toasts.map((shown) => (
        <div key={shown.text} className={`toast ${shown.tone}`}>
          <p>
            {shown.error ? <Explanation error={shown.error} /> : <WithCode text={shown.text} />}
          </p>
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
