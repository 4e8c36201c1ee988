// A line across the top of a pane that reports a state and offers what to do about it.
import type { ReactNode } from "react";

interface Props {
  tone: "info" | "warning" | "error";
  /** Buttons, by their labels. */
  actions?: Record<string, () => void>;
  children: ReactNode;
}

export function Banner({ tone, actions = {}, children }: Props) {
  return (
    <div className={`banner ${tone}`} role={tone === "info" ? "note" : "alert"}>
      <p>{children}</p>
      <div className="buttons">
        {Object.entries(actions).map(([label, run]) => (
          <button key={label} className="button" onClick={run}>
            {label}
          </button>
        ))}
      </div>
    </div>
  );
}
