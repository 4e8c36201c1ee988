// What a run's agent has at work in the background, which goes on after its turn.
import type { Run } from "@sidebench/client";
import { isLive, STOP_BACKGROUND_EFFECT } from "@sidebench/client/display/runs";
import { escapeInvisible } from "@sidebench/client/display/terminal";
import { LoaderCircle } from "lucide-react";

interface Props {
  run: Run;
  /** It is absent if the user may only read. */
  onStop?: () => void;
}

export function BackgroundWork({ run, onStop }: Props) {
  if (run.background.length === 0) return null;
  return (
    <section className="background-work" aria-label="In the background">
      <LoaderCircle size={14} className="spinning" />
      <span className="muted">In the background</span>
      <ul className="grow">
        {run.background.map((task, index) => (
          <li key={index} className="clip" title={task}>
            {escapeInvisible(task)}
          </li>
        ))}
      </ul>
      {/* Stopping would end a live run's turn too, and that is what Cancel is for. */}
      {onStop && !isLive(run) && (
        <button className="button" title={STOP_BACKGROUND_EFFECT} onClick={onStop}>
          Stop
        </button>
      )}
    </section>
  );
}
