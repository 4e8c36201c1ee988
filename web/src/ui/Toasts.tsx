// Brief notices in a corner. An error stays until it is dismissed.
import { X } from "lucide-react";
import { create } from "zustand";
import { explain } from "../lib/words";
import { IconButton } from "./IconButton";

interface Toast {
  text: string;
  tone: "info" | "error";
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

/** Lets `work` run on, and tells the person if it fails. */
export function reporting(work: unknown): void {
  Promise.resolve(work).catch((error: unknown) => toast(explain(error), "error"));
}

export function Toasts() {
  const { toasts } = useToasts();
  return (
    <div className="toasts" role="log" aria-label="Notices">
      {toasts.map((shown) => (
        <div key={shown.text} className={`toast ${shown.tone}`}>
          <p>{shown.text}</p>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(shown)} />
        </div>
      ))}
    </div>
  );
}
