// Shows why an extension ended. The message may include a long part of its standard error.
import { asSentence } from "@sidebench/client/display/canvases";
import { withoutEscapes } from "@sidebench/client/display/terminal";
import type { ExtensionFault } from "../../shared/tabs/tab-kinds";
import { WithCode } from "../../shared/ui/Text";

export function Fault({ reason: { message, hint } }: { reason: ExtensionFault }) {
  return (
    <div className="canvas-fault">
      <p className="error-text as-typed">{asSentence(withoutEscapes(message))}</p>
      {hint && (
        <p className="muted">
          <WithCode text={hint} />
        </p>
      )}
    </div>
  );
}
