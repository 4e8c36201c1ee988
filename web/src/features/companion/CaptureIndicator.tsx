// The status bar's sign that recording is on or paused.
import { useCompanionStatus } from "../../shared/daemon/use-companion";
import { showPanel } from "../../shared/workspace/layout";
import { useHandOverNotices } from "./connecting";
import { captureWords } from "./wording";

export function CaptureIndicator() {
  const status = useCompanionStatus().data;
  // Here, because the status bar is on screen whichever tab is.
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
