// Shows why an extension ended. The message may include a long part of its standard error.
import { adviceOf, type Problem } from "@sidebench/client";
import { asSentence } from "@sidebench/client/display/canvases";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import { WithCode } from "../../shared/ui/Text";

export function Fault({ reason }: { reason: Problem }) {
  const advice = adviceOf(reason);
  return (
    <div className="canvas-fault">
      <p className="error-text as-typed">{asSentence(withoutEscapes(reason.message))}</p>
      {advice && (
        <p className="muted">
          <WithCode text={advice} />
        </p>
      )}
    </div>
  );
}
