// Whether anything is being recorded, why not, and the buttons that change it.
import type { CompanionStatus } from "@sidebench/client";
import { sentence } from "@sidebench/client/display/words";
import { usePolicy } from "../../shared/daemon/use-companion";
import { reportFailure } from "../../shared/ui/Toasts";
import { useWorkspace } from "../../shared/workspace/context";
import { setCapture } from "./consent";
import { captureWords, portWords } from "./wording";

export function CaptureControl({ status }: { status: CompanionStatus }) {
  const { tabs } = useWorkspace();
  const { isKnown, isConfined, error: policyError } = usePolicy();
  const { capture, error } = status;
  const { label, tone, detail } = captureWords(status);
  const port = portWords(status);
  // Off leads through the consent again, also after "Not now".
  const [action, act] = (
    {
      off: ["Switch on…", () => tabs.show({ kind: "consent" })],
      on: ["Pause", () => reportFailure(setCapture("paused"))],
      paused: ["Resume", () => reportFailure(setCapture("on"))],
    } as const
  )[capture];
  return (
    <div className="capture-control">
      <div className="buttons">
        <span className={`capture grow ${tone}`} role="status" aria-label="Recording">
          {label}
        </span>
        {isKnown && !isConfined && (
          <div className="buttons">
            <button className="button" onClick={act}>
              {action}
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
