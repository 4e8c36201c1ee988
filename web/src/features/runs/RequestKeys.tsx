// The keys that reach a request or a question, and those that answer it once it has the focus.
import { modKeyLabel } from "@sidebench/components";
import { Fragment } from "react";
import { shortcutLabel } from "../../shared/lib/shortcuts";

/** `keys` says what each key does with Ctrl. */
export function RequestKeys({ keys }: { keys: Record<string, string> }) {
  return (
    <>
      <span className="spacer" />
      <span className="muted keys">
        <span className="away">
          <kbd>{shortcutLabel("request")}</kbd> to answer
        </span>
        <span className="here">
          {Object.entries(keys).map(([key, effect]) => (
            <Fragment key={key}>
              <kbd>{modKeyLabel(key)}</kbd> {effect}{" "}
            </Fragment>
          ))}
        </span>
      </span>
    </>
  );
}
