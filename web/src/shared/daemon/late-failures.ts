// Reports a failure that comes after the dialog or tab that would show it has been closed.
import { hasCode } from "@sidebench/client";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { explain } from "@sidebench/client/display/words";
import { toast } from "../ui/Toasts";
import { queries } from "./queries";

export function reportLateFailures(): void {
  const unwatched = new WeakSet<object>();
  queries.getMutationCache().subscribe((event) => {
    if (event.type === "observerRemoved") unwatched.add(event.mutation);
    if (event.type === "observerAdded") unwatched.delete(event.mutation);
    if (event.type !== "updated" || event.action.type !== "error") return;
    if (unwatched.has(event.mutation)) report(event.action.error);
  });
}

function report(error: unknown): void {
  // A hook's output stands alone, since advice would read as part of its last line.
  if (hasCode(error, "git_failed")) toast(withoutEscapes(error.message), "error");
  else toast(explain(error), "error", error);
}
