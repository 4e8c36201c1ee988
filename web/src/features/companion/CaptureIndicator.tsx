// The status bar's indicator that recording is on or paused.
import { useCompanionStatus } from "../../shared/daemon/use-companion";
import { showPanel } from "../../shared/workspace/layout";
import { useHandOverNotices } from "./connecting";
import { captureWords } from "./wording";

export function CaptureIndicator() {
  const status = useCompanionStatus().data;
  // The notices are raised here, because the status bar is mounted whichever tab is showing.
  useHandOverNotices();
  if (!status || status.capture === "off") return null;
  const { label, tone } = captureWords(status);
  return (
    <button
      className={`capture ${tone}`}
      title="Show the companion"
      onClick={() => showPanel("companion")}
    >
      {status.reason === "capture-paused" ? "Recording paused" : label}
    </button>
  );
}
