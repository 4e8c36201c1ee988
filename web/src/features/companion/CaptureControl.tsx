// Whether anything is being recorded, why not, and the buttons that change it.
import type { CompanionStatus } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { usePolicy } from "../../shared/daemon/use-companion";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { setCapture } from "./consent";
import { captureWords, portWords } from "./wording";

const TOGGLE_LABELS = { off: "Switch on…", on: "Pause", paused: "Resume" };

export function CaptureControl({ status }: { status: CompanionStatus }) {
  const { tabs } = useWorkspace();
  const { isKnown, isConfined, error: policyError } = usePolicy();
  const { capture, error } = status;
  const { label, tone, detail } = captureWords(status);
  const port = portWords(status);

  function toggle() {
    // Switching on always goes through the consent screen, also after "Not now".
    if (capture === "off") tabs.show({ kind: "consent" });
    else reportFailure(setCapture(capture === "on" ? "paused" : "on"));
  }

  return (
    <div className="capture-control">
      <div className="buttons">
        <span className={`capture grow ${tone}`} role="status" aria-label="Recording">
          {label}
        </span>
        {isKnown && !isConfined && (
          <div className="buttons">
            <button className="button" onClick={toggle}>
              {TOGGLE_LABELS[capture]}
            </button>
            {capture !== "off" && (
              <button className="button" onClick={() => reportFailure(setCapture("off"))}>
                Switch off
              </button>
            )}
          </div>
        )}
      </div>
      {detail && <p className="muted">{detail}</p>}
      {error !== null && error !== policyError?.message && (
        <p className="error-text">{sentence(error)}</p>
      )}
      {port && <p className="warning-text">{port}</p>}
    </div>
  );
}
